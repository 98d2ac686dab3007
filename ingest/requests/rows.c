#include "ingest/requests/rows.h"

#include "base/suggest.h"
#include "graph/admit.h"
#include "ingest/decode/float_key.h"

#include <ctype.h>
#include <strings.h>

cut_status cut_request_rows_open(cut_request_rows *rows, const cut_plan *plan, const cut_node *node,
                                 size_t most_rows, cut_error *err) {
    *rows = (cut_request_rows){.plan = plan,
                               .node = node,
                               .options = {.batch_rows = most_rows, .memory_bytes = 64 << 20},
                               .now_us = cut_now_us()};
    cut_status status = cut_records_init(&rows->records, node, &rows->options, false, err);
    if (status == CUT_OK && node->source.unnest)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "%s has `unnest`, so its rows come only from its source; send the record "
                        "there",
                        node->name);
    size_t sources = node->source.addresses.count;
    if (sources > 0 && cut_source_keeps_key_text(&node->source.addresses.items[sources - 1]))
        memset(rows->records.is_key, 0, rows->records.field_count * sizeof(bool));
    return status;
}

void cut_request_rows_close(cut_request_rows *rows) { cut_records_free(&rows->records); }

bool cut_request_rows_may_lack_dates(const cut_request_rows *rows) {
    if (rows->records.date_field < 0) return cut_node_stored_date(rows->node) != CUT_NO_COLUMN;
    const cut_batch *values = &rows->records.rows.batch;
    return memchr(values->columns[rows->records.date_field].nulls, 1, values->rows) != NULL;
}

int cut_request_name_fit(const cut_request_rows *rows, size_t field, const char *name) {
    enum { NOT_AT_ALL, IN_ANOTHER_CASE, BY_PATH, WITH_PREFIX, BY_NAME };
    const cut_field *declared = &rows->records.fields[field];
    const char *prefixed = cut_plan_name(rows->plan, declared->id);
    if (strcmp(name, declared->name) == 0) return BY_NAME;
    /* It cannot also stand for a field whose prefixed name or path it is. */
    for (size_t i = 0; i < rows->records.field_count; i++) {
        if (strcmp(name, rows->records.fields[i].name) == 0) return NOT_AT_ALL;
    }
    if (strcmp(name, prefixed) == 0) return WITH_PREFIX;
    bool is_alike = strcasecmp(name, declared->name) == 0 || strcasecmp(name, prefixed) == 0;
    for (size_t i = 0; declared->origin == CUT_FROM_VALUE && i < cut_field_path_count(declared);
         i++) {
        if (strcmp(name, cut_field_path_at(declared, i)) == 0) return BY_PATH;
        is_alike |= strcasecmp(name, cut_field_path_at(declared, i)) == 0;
    }
    return is_alike ? IN_ANOTHER_CASE : NOT_AT_ALL;
}

/* As `amt` does `amount`, and `ts` does `timestamp`. */
static bool abbreviates(const char *brief, const char *whole) {
    if (tolower((unsigned char)*brief) != tolower((unsigned char)*whole)) return false;
    for (; *brief && *whole; whole++)
        brief += tolower((unsigned char)*brief) == tolower((unsigned char)*whole);
    return !*brief;
}

static bool are_alike(const char *typed, const char *name) {
    cut_suggestion suggestion = {.typed = typed};
    cut_suggestion_consider(&suggestion, name);
    return cut_suggestion_is_near(&suggestion) || abbreviates(typed, name) ||
           abbreviates(name, typed);
}

cut_status cut_request_check_spelling(const cut_request_rows *rows, const bool *is_given,
                                      const char *name, cut_error *err) {
    for (size_t i = 0; i < rows->records.field_count; i++) {
        const cut_field *field = &rows->records.fields[i];
        if (is_given[i] || field->is_optional || rows->plan->columns.items[field->id].is_label ||
            !are_alike(name, field->name))
            continue;
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "column %s: %s has no such column; did you mean \"%s\"? If not, give that "
                        "one too, even if it is empty",
                        cut_quote(cut_bytes_of_text(name)).text, rows->node->name, field->name);
    }
    return CUT_OK;
}

cut_status cut_request_rows_end(cut_request_rows *rows, int64_t number, cut_error *err) {
    if (rows->records.fault) return CUT_FAIL(err, CUT_BAD_DATA, "%s", rows->records.fault);
    cut_records_end(&rows->records, 0, number, (cut_raw_record){0});
    return CUT_OK;
}

/* A spine of an entity graph has its time under that name, so it stands for a date that is missing.
 */
static int find_column(const cut_request_rows *rows, size_t field, const cut_names *columns,
                       const int *fields) {
    int best = -1;
    int cut = -1;
    for (int i = 0, best_fit = 0; (size_t)i < columns->count; i++) {
        int fit = fields[i] < 0 ? cut_request_name_fit(rows, field, columns->items[i]) : 0;
        if (fields[i] < 0 && strcasecmp(columns->items[i], "cut_date") == 0) cut = i;
        if (fit <= best_fit) continue;
        best = i;
        best_fit = fit;
    }
    return best < 0 && (int)field == rows->records.date_field ? cut : best;
}

/* Which kinds of the parent's fields a spine has. */
typedef struct {
    size_t key_parts, others;
    bool has_cut_date;
} spine_shape;

static cut_status judge_spine(const cut_node *parent, spine_shape shape, cut_spine_reader *reader,
                              cut_error *err) {
    bool has_only_keys = cut_node_has_source(parent) && shape.others == 0 &&
                         shape.key_parts == parent->key.parts.count;
    reader->has_requests = !has_only_keys;
    if (shape.key_parts + shape.others == 0)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "the spine has none of the columns of %s; give each row as a request, or "
                        "just the primary_key of a stored event",
                        parent->name);
    if (!has_only_keys || !shape.has_cut_date) return CUT_OK;
    return CUT_FAIL(
        err, CUT_BAD_REQUEST,
        "a stored event is cut at its own date; remove cut_date from the spine, or give "
        "it the other columns of %s too",
        parent->name);
}

/* Rows that were cut now by mistake would see their own future. A date may be written in too many
 * ways to tell by the values, so any other column raises the doubt. */
static cut_status check_dates_are_not_elsewhere(const cut_request_rows *rows, const bool *is_given,
                                                const cut_names *columns, const int *fields,
                                                cut_error *err) {
    int date = rows->records.date_field;
    if (date < 0 || is_given[date]) return CUT_OK;
    const char *name = rows->records.fields[date].name;
    for (size_t i = 0; i < columns->count; i++) {
        if (fields[i] >= 0 || !*columns->items[i]) continue;
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "the spine has no %s, but has other columns, such as %s; call the one with "
                        "the dates %s, or add an empty %s to cut each row now",
                        name, cut_quote(cut_bytes_of_text(columns->items[i])).text, name, name);
    }
    return CUT_OK;
}

cut_status cut_request_match_spine(const cut_request_rows *rows, const cut_names *columns,
                                   int *fields, cut_spine_reader *reader, cut_error *err) {
    for (size_t i = 0; i < columns->count; i++) fields[i] = -1;
    bool *is_given = cut_alloc(rows->records.field_count, sizeof(bool));
    spine_shape shape = {0};
    for (size_t field = 0; field < rows->records.field_count; field++) {
        int column = find_column(rows, field, columns, fields);
        if (column < 0) continue;
        fields[column] = (int)field;
        is_given[field] = true;
        if (!cut_request_name_fit(rows, field, columns->items[column])) {
            shape.has_cut_date = true;
        } else if (cut_ids_hold(&rows->node->key.parts, rows->records.fields[field].id)) {
            shape.key_parts++;
        } else {
            shape.others += !rows->plan->columns.items[rows->records.fields[field].id].is_label;
        }
    }
    cut_status status = judge_spine(rows->node, shape, reader, err);
    for (size_t i = 0; status == CUT_OK && reader->has_requests && i < columns->count; i++) {
        if (fields[i] < 0)
            status = cut_request_check_spelling(rows, is_given, columns->items[i], err);
    }
    if (status == CUT_OK && reader->has_requests)
        status = check_dates_are_not_elsewhere(rows, is_given, columns, fields, err);
    free(is_given);
    return status;
}

cut_status cut_request_rows_as_spine(const cut_request_rows *rows, const cut_batch *passed,
                                     cut_arena *arena, cut_batch *out, int64_t *number,
                                     cut_error *err) {
    const cut_node *parent = rows->node;
    cut_batch records = cut_builder_view(&rows->records.rows, arena);
    cut_admitted admitted;
    cut_admit_given(rows->plan, parent, (cut_given_rows){.now_us = rows->now_us}, &records, arena,
                    &admitted);
    if (admitted.bad_count > 0) {
        *number =
            cut_batch_column(&records, CUT_COLUMN_POSITION)->cells[admitted.bad->record].integer;
        return CUT_FAIL(err, CUT_BAD_DATA, "%s", admitted.bad->reason);
    }
    const cut_batch *own = &admitted.records;
    *out = (cut_batch){own->rows, 0, CUT_ARRAY(arena, cut_column, 2 + passed->width + own->width)};
    out->columns[out->width++] = *cut_batch_column(own, parent->key.id);
    out->columns[out->width++] = *cut_batch_column(own, parent->date_key);
    for (size_t i = 0; i < passed->width; i++) out->columns[out->width++] = passed->columns[i];
    for (size_t i = 0; i < own->width; i++) {
        if (own->columns[i].id != parent->key.id) out->columns[out->width++] = own->columns[i];
    }
    return CUT_OK;
}
