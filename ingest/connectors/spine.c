/* ingest/connectors/spine.c: a spine at any address. A connector's pieces are each read as a table,
 * and its copies of CSV files as files. */
#include "ingest/spine.h"
#include "ingest/connectors/reading.h"

enum { PIECE_ROWS = 16384, MEMORY_BYTES = 32 << 20 };

typedef struct {
    cut_spine_reader reader;
    const cut_plan *plan;
    cut_address address;
    cut_settings options; /* As given. The address keeps those that are the connector's. */
    cut_connector_job *job;
    cut_connector_answer answer;
    cut_spine_reader *part; /* The answer's; NULL at the end. */
    int64_t row_count;
    cut_arena arena;
} connector_spine;

static void close_part(connector_spine *self) {
    if (self->part) self->part->free(self->part);
    self->part = NULL;
}

static cut_status open_part(connector_spine *self, const cut_observer *observer, cut_error *err) {
    cut_connector_answer *answer = &self->answer;
    close_part(self);
    for (;;) {
        cut_status status = cut_connector_job_next(self->job, observer, answer, err);
        if (status != CUT_OK || !answer->note) return status;
        if (answer->rows.release && cut_settings_find(&self->options, "date_format"))
            return CUT_FAIL(err, CUT_BAD_REQUEST,
                            "%s is not CSV, so it takes no date_format; remove it",
                            self->address.shown);
        if (answer->rows.release)
            return cut_spine_open_table(self->plan, &answer->rows, self->row_count, &self->part,
                                        err);
        if (*cut_connector_answer_text(answer, "file"))
            return cut_spine_open_copy(self->plan, cut_connector_answer_text(answer, "file"),
                                       cut_connector_answer_text(answer, "name"), &self->options,
                                       &self->part, err);
    }
}

static cut_status check_part(const connector_spine *self, cut_error *err) {
    const cut_headings *first = &self->reader.passed;
    const cut_headings *other = &self->part->passed;
    bool agrees =
        first->count == other->count && self->reader.has_requests == self->part->has_requests;
    for (size_t i = 0; agrees && i < first->count; i++)
        agrees = first->items[i].type == other->items[i].type &&
                 strcmp(first->items[i].name, other->items[i].name) == 0;
    if (agrees) return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_DATA,
                    "%s has other columns than the spine's first file; give them all the same",
                    cut_connector_answer_text(&self->answer, "name"));
}

static cut_status read_rows(cut_spine_reader *reader, cut_batch *out, cut_error *err) {
    connector_spine *self = (connector_spine *)reader;
    *out = (cut_batch){0};
    while (self->part) {
        cut_status status = self->part->read(self->part, out, err);
        if (status != CUT_OK) return status;
        self->row_count += (int64_t)out->rows;
        reader->has_float_keys |= self->part->has_float_keys;
        if (out->rows > 0) break;
        status = open_part(self, &(cut_observer){0}, err);
        if (status == CUT_OK && self->part) status = check_part(self, err);
        if (status != CUT_OK) return status;
    }
    return CUT_OK;
}

static void free_reader(cut_spine_reader *reader) {
    connector_spine *self = (connector_spine *)reader;
    close_part(self);
    cut_connector_answer_free(&self->answer);
    cut_connector_job_free(self->job);
    cut_arena_free(&self->arena);
    free(self);
}

static void part_options(connector_spine *self) {
    cut_settings *kept = &self->address.uri.options;
    self->options = *kept;
    *kept = (cut_settings){0};
    CUT_EACH(option, self->options) {
        if (strcmp(option->name, "date_format") != 0 && strcmp(option->name, "keys") != 0)
            CUT_ARENA_PUSH(&self->arena, *kept, *option);
    }
}

static cut_status start(connector_spine *self, const cut_observer *observer, cut_error *err) {
    part_options(self);
    cut_status status = cut_connector_job_start(
        &self->address, cut_reading_of_all(PIECE_ROWS, MEMORY_BYTES), NULL, &self->job, err);
    if (status == CUT_OK) status = open_part(self, observer, err);
    if (status != CUT_OK) return status;
    if (!self->part)
        return CUT_FAIL(err, CUT_BAD_DATA, "%s is empty; a spine needs the key and cut_date",
                        self->address.shown);
    self->reader.has_requests = self->part->has_requests;
    CUT_EACH(heading, self->part->passed)
        CUT_ARENA_PUSH(
            &self->arena, self->reader.passed,
            (cut_heading){cut_arena_printf(&self->arena, "%s", heading->name), heading->type});
    return CUT_OK;
}

cut_status cut_spine_open(const cut_plan *plan, const char *address, const cut_observer *observer,
                          cut_spine_reader **out, cut_error *err) {
    connector_spine *self = cut_alloc(1, sizeof *self);
    *self = (connector_spine){.reader = {.read = read_rows, .free = free_reader}, .plan = plan};
    *out = &self->reader;
    cut_status status = cut_address_parse(cut_arena_printf(&self->arena, "%s", address), ".",
                                          &self->arena, &self->address, err);
    if (status != CUT_OK) return status;
    if (self->address.kind) return start(self, observer, err);
    free_reader(*out);
    return cut_spine_open_path(plan, address, out, err);
}
