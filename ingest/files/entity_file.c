#include "ingest/files/entity_file.h"

#include "base/number_text.h"
#include "base/time_format.h"
#include "base/timestamp.h"
#include "ingest/connectors/address.h"
#include "ingest/decode/float_key.h"
#include "ingest/decode/time_spelling.h"

enum { BATCH_ROWS = 2048, BATCH_BYTES = 4 << 20 };

cut_entity_file *cut_entity_file_new(const cut_plan *plan, const cut_key *key) {
    cut_entity_file *file = cut_alloc(1, sizeof *file);
    const cut_node *parent = cut_plan_parent(plan);
    *file = (cut_entity_file){.plan = plan, .key = key};
    size_t count = file->key->parts.count;
    file->columns = CUT_ZEROED(&file->arena, cut_csv_column, count + 1);
    for (size_t i = 0; i < count; i++) {
        file->columns[i].name = cut_plan_name(plan, file->key->parts.items[i]);
        file->columns[i].other_name = file->columns[i].name + strlen(parent->prefix) + 1;
    }
    file->columns[count].name = "cut_date";
    return file;
}

/* A line is told from text by the ints of its key. */
static int count_values(void *context, const cut_csv_row *row) {
    const cut_entity_file *file = context;
    int values = 0;
    for (size_t i = 0; i < file->key->parts.count; i++) {
        cut_cell value;
        size_t index = file->columns[i].index;
        if (index >= row->count) return -1;
        if (cut_plan_type(file->plan, file->key->parts.items[i]) != CUT_INT ||
            !row->fields[index].bytes)
            continue;
        if (!cut_value_parse(CUT_INT, row->fields[index], &value)) return -1;
        values++;
    }
    return values;
}

cut_status cut_entity_file_open_input(cut_entity_file *file, const char *path, const char *name,
                                      const cut_settings *options, cut_error *err) {
    const char *format = cut_settings_find(options, "date_format");
    if (format) file->date_format = cut_arena_copy(&file->arena, format, strlen(format));
    cut_status status = format ? cut_time_format_check(format, err) : CUT_OK;
    if (status == CUT_OK)
        status = cut_text_options_read(&(cut_uri){.options = *options}, &file->text, err);
    if (status == CUT_OK)
        status = cut_input_open(path, cut_settings_find(options, "encoding"), &file->input, err);
    const char *zone = cut_key_zone(file->plan, file->key);
    if (status == CUT_OK && zone) status = cut_zone_open(zone, &file->key_zone, err);
    if (status != CUT_OK) return status;
    cut_input_rename(file->input, name);
    file->csv = cut_csv_new(file->input, (cut_csv_reading){.quoting = file->text.quoting,
                                                           .count_values = count_values,
                                                           .context = file});
    return cut_input_start_text(file->input, err);
}

cut_status cut_entity_file_open(cut_entity_file *file, const char *path, const char *const *options,
                                cut_error *err) {
    cut_uri uri;
    cut_status status = cut_uri_parse(path, &file->arena, &uri, err);
    if (status == CUT_OK && !cut_uri_is_path(&uri))
        status = CUT_FAIL(err, CUT_BAD_REQUEST, "%s:// is not read here; give a file's path",
                          uri.scheme);
    if (status == CUT_OK) status = cut_uri_allow(&uri, options, err);
    return status == CUT_OK
               ? cut_entity_file_open_input(file, uri.path, uri.path, &uri.options, err)
               : status;
}

void cut_entity_file_free(cut_entity_file *file) {
    if (!file) return;
    cut_csv_free(file->csv);
    cut_input_free(file->input);
    cut_zone_free(file->zone);
    cut_zone_free(file->key_zone);
    cut_arena_free(&file->arena);
    cut_arena_free(&file->scratch);
    free(file);
}

cut_status cut_entity_file_at_row(const cut_entity_file *file, cut_status status, cut_error *err) {
    if (status != CUT_OK)
        cut_error_prefix(err, "%s:%ld", cut_input_path(file->input), (long)file->row.line);
    return status;
}

cut_status cut_entity_file_check_text(cut_bytes text, cut_error *err) {
    if (cut_bytes_are_utf8(text)) return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_DATA,
                    "%s is not UTF-8; add ?encoding=NAME, such as windows-1252, to the file's name",
                    cut_quote(text).text);
}

static cut_status read_cut(const cut_entity_file *file, cut_bytes text, int64_t *out_us,
                           cut_error *err) {
    text = cut_bytes_trim(text);
    if (file->date_format
            ? cut_timestamp_parse_as(text.bytes, text.size, file->date_format, file->zone, out_us)
            : cut_timestamp_parse_written(text.bytes, text.size, file->zone, out_us))
        return CUT_OK;
    if (file->date_format)
        return CUT_FAIL(err, CUT_BAD_DATA,
                        "column cut_date: %s is not a timestamp in the date_format, where %%Y is "
                        "four digits and %%y two",
                        cut_quote(text).text);
    int spelling = cut_spelling_find(text);
    return CUT_FAIL(err, CUT_BAD_DATA,
                    "column cut_date: %s is not a timestamp such as 2025-01-31 or "
                    "2025-01-31T12:00:00Z; for another spelling "
                    "add a strptime pattern to the file's name, such as ?date_format=%s",
                    cut_quote(text).text,
                    spelling < 0 ? "%d/%m/%Y" : cut_spelling_format(spelling).text);
}

static cut_status read_time_in_key(const cut_entity_file *file, cut_bytes text, int64_t *out_us,
                                   cut_error *err) {
    text = cut_bytes_trim(text);
    if (cut_timestamp_parse_written(text.bytes, text.size, file->key_zone, out_us) ||
        (file->date_format &&
         cut_timestamp_parse_as(text.bytes, text.size, file->date_format, file->key_zone, out_us)))
        return CUT_OK;
    return CUT_FAIL(
        err, CUT_BAD_DATA,
        "%s is not a timestamp such as 2025-01-31, as the key is; fix or remove the row",
        cut_quote(text).text);
}

cut_status cut_entity_file_read_key(cut_entity_file *file, cut_type type, cut_bytes text,
                                    cut_arena *arena, cut_cell *out, cut_error *err) {
    if (type == CUT_TIMESTAMP) return read_time_in_key(file, text, &out->integer, err);
    if (type == CUT_INT && !cut_value_parse(CUT_INT, text, out))
        return CUT_FAIL(err, CUT_BAD_DATA, "%s is not an int, as the key is; fix or remove the row",
                        cut_quote(text).text);
    cut_bytes key = text;
    if (type == CUT_INT ? cut_int_text_is_rounded(text.bytes, text.size, out->integer)
                        : !file->text.keeps_key_text && !cut_key_from_text(text, &key))
        return CUT_FAIL(err, CUT_BAD_DATA, "%s " CUT_ROUNDED_FLOAT_ADVICE, cut_quote(text).text);
    if (type == CUT_INT) return CUT_OK;
    file->reader.has_float_keys |= key.size != text.size;
    out->string = cut_string_new(arena, key.bytes, key.size);
    return cut_entity_file_check_text(key, err);
}

/* The columns of rows are the key's parts, the cut, and those that are passed on. */
static cut_status read_cell(cut_entity_file *file, cut_batch *rows, size_t at, cut_error *err) {
    size_t parts = file->key->parts.count;
    size_t index =
        at <= parts ? file->columns[at].index : file->passed_indexes.items[at - parts - 1];
    cut_column *column = &rows->columns[at];
    cut_cell *cell = &column->cells[rows->rows];
    cut_bytes text = index < file->row.count ? file->row.fields[index] : (cut_bytes){0};
    if (!text.bytes || (column->type != CUT_STRING && cut_bytes_trim(text).size == 0))
        return CUT_OK;
    column->nulls[rows->rows] = 0;
    if (at == parts) return read_cut(file, text, &cell->integer, err);
    if (at > parts) {
        cell->string = cut_string_new(&file->scratch, text.bytes, text.size);
        return cut_entity_file_check_text(text, err);
    }
    cut_status status =
        cut_entity_file_read_key(file, column->type, text, &file->scratch, cell, err);
    if (status != CUT_OK) cut_error_prefix(err, "column %s", file->columns[at].name);
    return status;
}

static cut_status check_row(const cut_entity_file *file, cut_error *err) {
    if (file->row.fault) return CUT_FAIL(err, CUT_BAD_DATA, "%s", file->row.fault);
    for (size_t i = 0; i < file->key->parts.count; i++) {
        if (file->columns[i].index >= file->row.count)
            return CUT_FAIL(err, CUT_BAD_DATA,
                            "column %s: the row stops short of it, after %zu fields",
                            file->columns[i].name, file->row.count);
    }
    return CUT_OK;
}

static cut_batch blank_rows(cut_entity_file *file, size_t width) {
    size_t parts = file->key->parts.count;
    cut_batch rows = {0, width, CUT_ARRAY(&file->scratch, cut_column, width)};
    for (size_t i = 0; i < width; i++) {
        cut_type type = i < parts    ? cut_plan_type(file->plan, file->key->parts.items[i])
                        : i == parts ? CUT_TIMESTAMP
                                     : CUT_STRING;
        rows.columns[i] = cut_column_of_nulls(&file->scratch, CUT_NO_COLUMN, type, BATCH_ROWS);
    }
    return rows;
}

cut_status cut_entity_file_read(cut_entity_file *file, size_t width, cut_batch *out,
                                cut_error *err) {
    cut_arena_reset(&file->scratch);
    size_t parts = file->key->parts.count;
    cut_batch rows = blank_rows(file, width);
    for (size_t start = file->scratch.used_bytes;
         rows.rows < BATCH_ROWS && file->scratch.used_bytes - start < BATCH_BYTES; rows.rows++) {
        cut_status status = cut_csv_next(file->csv, &file->row, err);
        if (status != CUT_OK) return status;
        if (file->row.count == 0) break;
        status = check_row(file, err);
        for (size_t i = 0; status == CUT_OK && i < width; i++)
            status = read_cell(file, &rows, i, err);
        if (status == CUT_OK && width > parts && rows.columns[parts].nulls[rows.rows])
            status = CUT_FAIL(err, CUT_BAD_DATA, "the row has no cut_date; give it one");
        if (status != CUT_OK) return cut_entity_file_at_row(file, status, err);
    }
    cut_spine_join_key(&rows, parts, &file->scratch);
    *out = rows;
    return CUT_OK;
}
