/* ingest/arrow/spine.c: a spine that the caller gives as a table. Its other columns keep their
 * types. */
#include "ingest/spine.h"
#include "base/key_text.h"
#include "ingest/arrow/table.h"
#include "ingest/local_cuts.h"
#include "ingest/requests/rows.h"

#include <fnmatch.h>
#include <strings.h>

typedef struct {
    size_t field;
    cut_arrow_column column;
} request_column;

typedef struct {
    cut_spine_reader reader;
    const cut_plan *plan;
    cut_zone *zone; /* Of the cuts. The other columns pass through as they are. */
    cut_zone *key_zone;
    size_t parts;
    cut_arrow_table table;
    CUT_LIST(cut_arrow_column) columns; /* The key's parts, the cut, and the others. */
    /* Values convert as a source's do, through a node that has those columns. */
    cut_node node;
    cut_source_options options;
    cut_records records;
    /* In an event graph, `columns` has only those that are passed. */
    cut_request_rows requests;
    CUT_LIST(request_column) request_columns;
    int64_t row_count;
    bool is_at_end;
    cut_arena arena, scratch;
} arrow_spine;

static cut_status read_rows(cut_spine_reader *reader, cut_batch *out, cut_error *err) {
    arrow_spine *self = (arrow_spine *)reader;
    cut_records *records = &self->records;
    cut_records_clear(records);
    while (!self->is_at_end && !cut_records_are_full(records)) {
        bool has_row = false;
        cut_status status = cut_arrow_table_next(&self->table, &has_row, err);
        self->is_at_end = !has_row;
        if (status != CUT_OK) return status;
        if (!has_row) break;
        for (size_t i = 0; i < self->columns.count; i++) {
            cut_arrow_value value;
            cut_arrow_read(&self->table, &self->columns.items[i], &value);
            records->zone = i < self->parts ? self->key_zone : i == self->parts ? self->zone : NULL;
            cut_arrow_put(records, i, &value);
        }
        records->zone = NULL;
        cut_cell cut;
        if (!cut_records_get(records, self->parts, &cut))
            cut_records_fault(records, "it has no cut_date; give it one");
        self->row_count++;
        if (records->fault)
            return CUT_FAIL(err, CUT_BAD_DATA, "row %ld of the spine: %s", (long)self->row_count,
                            records->fault);
        cut_records_end(records, 0, 0, (cut_raw_record){0});
    }
    cut_arena_reset(&self->scratch);
    *out = cut_builder_view(&records->rows, &self->scratch);
    out->width = self->columns.count;
    cut_spine_join_key(out, self->parts, &self->scratch);
    cut_status status = cut_local_cuts_check(self->plan, self->zone, err);
    if (status != CUT_OK) cut_error_prefix(err, "the spine's cut_date");
    return status;
}

static cut_status read_request(arrow_spine *self, cut_error *err) {
    CUT_EACH(own, self->request_columns)
        cut_arrow_copy(&self->table, &own->column, &self->requests.records, own->field);
    for (size_t i = 0; i < self->columns.count; i++)
        cut_arrow_copy(&self->table, &self->columns.items[i], &self->records, i);
    if (self->records.fault) return CUT_FAIL(err, CUT_BAD_DATA, "%s", self->records.fault);
    cut_records_end(&self->records, 0, 0, (cut_raw_record){0});
    return cut_request_rows_end(&self->requests, self->row_count, err);
}

static cut_status read_requests(cut_spine_reader *reader, cut_batch *out, cut_error *err) {
    arrow_spine *self = (arrow_spine *)reader;
    cut_records_clear(&self->records);
    cut_records_clear(&self->requests.records);
    cut_status status = CUT_OK;
    while (status == CUT_OK && !self->is_at_end && !cut_records_are_full(&self->records) &&
           !cut_records_are_full(&self->requests.records)) {
        bool has_row = false;
        status = cut_arrow_table_next(&self->table, &has_row, err);
        if (status != CUT_OK) return status;
        self->is_at_end = !has_row;
        self->row_count += has_row;
        if (has_row) status = read_request(self, err);
    }
    cut_arena_reset(&self->scratch);
    cut_batch passed = cut_builder_view(&self->records.rows, &self->scratch);
    passed.width = self->columns.count;
    int64_t number = self->row_count;
    if (status == CUT_OK)
        status =
            cut_request_rows_as_spine(&self->requests, &passed, &self->scratch, out, &number, err);
    if (status != CUT_OK) cut_error_prefix(err, "row %ld of the spine", (long)number);
    return status;
}

static void free_reader(cut_spine_reader *reader) {
    arrow_spine *self = (arrow_spine *)reader;
    cut_arrow_table_close(&self->table);
    cut_records_free(&self->records);
    cut_request_rows_close(&self->requests);
    cut_zone_free(self->zone);
    cut_zone_free(self->key_zone);
    cut_arena_free(&self->arena);
    cut_arena_free(&self->scratch);
    free(self);
}

static cut_status add_column(arrow_spine *self, cut_arrow_column column, const char *name,
                             cut_type type, cut_error *err) {
    CUT_ARENA_PUSH(&self->arena, self->node.source.fields,
                   (cut_field){.id = CUT_FIRST_PLAN_COLUMN + (cut_column_id)self->columns.count,
                               .name = name,
                               .type = type});
    CUT_ARENA_PUSH(&self->arena, self->columns, column);
    return cut_arrow_check(&self->table, &column, name, err);
}

/* pandas adds such a column for the row numbers of a frame that was filtered or sorted. */
static bool is_unnamed_index(const char *name) {
    return fnmatch("__index_level_[0-9]*__", name, 0) == 0;
}

static cut_status add_passed(arrow_spine *self, int64_t index, cut_error *err) {
    const char *name = self->table.schema.children[index]->name;
    if (name && is_unnamed_index(name)) return CUT_OK;
    cut_arrow_column column = cut_arrow_column_at(&self->table, index);
    CUT_ARENA_PUSH(&self->arena, self->reader.passed, (cut_heading){name ? name : "", column.type});
    return add_column(self, column, name ? name : "", column.type, err);
}

/* Case matters only where it must. */
static cut_arrow_column find_column(const cut_arrow_table *table, const char *name) {
    cut_arrow_column column = cut_arrow_find(table, name);
    for (int64_t i = 0; column.depth == 0 && i < table->schema.n_children; i++) {
        const char *own = table->schema.children[i]->name;
        if (own && strcasecmp(own, name) == 0) column = cut_arrow_column_at(table, i);
    }
    return column;
}

static cut_status find_request_columns(arrow_spine *self, cut_error *err) {
    self->reader.read = read_requests;
    cut_names names = {0};
    for (int64_t i = 0; i < self->table.schema.n_children; i++) {
        const char *name = self->table.schema.children[i]->name;
        CUT_ARENA_PUSH(&self->arena, names, name ? name : "");
    }
    int *fields = CUT_ARRAY(&self->arena, int, names.count);
    cut_status status = cut_request_rows_open(
        &self->requests, self->plan, cut_plan_parent(self->plan), self->options.batch_rows, err);
    if (status == CUT_OK)
        status = cut_request_match_spine(&self->requests, &names, fields, &self->reader, err);
    for (size_t i = 0; status == CUT_OK && i < names.count; i++) {
        request_column own = {(size_t)fields[i], cut_arrow_column_at(&self->table, (int64_t)i)};
        if (fields[i] >= 0) CUT_ARENA_PUSH(&self->arena, self->request_columns, own);
        status = fields[i] < 0 ? add_passed(self, (int64_t)i, err)
                               : cut_arrow_check(&self->table, &own.column, names.items[i], err);
    }
    return status;
}

static bool is_key_or_cut(const arrow_spine *self, int64_t index) {
    for (size_t i = 0; i <= self->parts; i++) {
        if (self->columns.items[i].steps[0] == index) return true;
    }
    return false;
}

static cut_status find_key_and_cut(arrow_spine *self, cut_error *err) {
    const cut_plan *plan = self->plan;
    const cut_node *parent = cut_plan_parent(plan);
    cut_status status = CUT_OK;
    self->parts = parent->key.parts.count;
    for (size_t i = 0; status == CUT_OK && i < self->parts; i++) {
        cut_column_id id = parent->key.parts.items[i];
        const char *name = cut_plan_name(plan, id);
        cut_arrow_column column = find_column(&self->table, name);
        if (column.depth == 0)
            column = find_column(&self->table, name + strlen(parent->prefix) + 1);
        status = add_column(self, column, name, cut_plan_type(plan, id), err);
        self->reader.has_float_keys |=
            column.type == CUT_FLOAT && cut_plan_type(plan, id) == CUT_STRING;
    }
    if (status == CUT_OK)
        status =
            add_column(self, find_column(&self->table, "cut_date"), "cut_date", CUT_TIMESTAMP, err);
    for (int64_t i = 0; status == CUT_OK && i < self->table.schema.n_children; i++) {
        if (!is_key_or_cut(self, i)) status = add_passed(self, i, err);
    }
    const char *key_zone = cut_key_zone(plan, &parent->key);
    if (status == CUT_OK && key_zone) status = cut_zone_open(key_zone, &self->key_zone, err);
    return status == CUT_OK ? cut_local_cuts_open(plan, &self->zone, err) : status;
}

cut_status cut_spine_open_table(const cut_plan *plan, cut_arrow_stream *stream, int64_t rows_before,
                                cut_spine_reader **out, cut_error *err) {
    arrow_spine *self = cut_alloc(1, sizeof *self);
    *self = (arrow_spine){.reader = {.read = read_rows, .free = free_reader},
                          .plan = plan,
                          .row_count = rows_before,
                          .node.date_key = CUT_NO_COLUMN,
                          .options = {.batch_rows = 2048, .memory_bytes = 64 << 20}};
    *out = &self->reader;
    cut_status status = cut_arrow_table_open(stream, &self->table, err);
    if (status == CUT_OK)
        status = (cut_plan_has_events(plan) ? find_request_columns : find_key_and_cut)(self, err);
    if (status == CUT_OK)
        status = cut_records_init(&self->records, &self->node, &self->options, false, err);
    for (size_t i = 0; status == CUT_OK && i < self->parts; i++) self->records.is_key[i] = true;
    return status;
}
