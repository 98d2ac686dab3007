/* ingest/files/key_list.c: a slice's keys in a file, one a line or under a header. */
#include "ingest/files/entity_file.h"

enum { MOST_LISTED_BYTES = 256 << 20 };

typedef struct {
    CUT_LIST(cut_cell) cells;
    cut_arena arena;
    size_t budget_bytes;
} key_list;

static bool has_string_key(const cut_entity_file *file) {
    return cut_plan_type(file->plan, file->key->id) == CUT_STRING;
}

/* A key that matches nothing is no error, so a slip would only make the result smaller. */
static cut_status check_spaces(const cut_entity_file *file, cut_cell key, cut_error *err) {
    if (!has_string_key(file) || file->text.keeps_key_text) return CUT_OK;
    cut_bytes text = cut_bytes_of_string(key.string);
    if (cut_bytes_trim(text).size == text.size) return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_REQUEST,
                    "%s: the key %s has spaces at an end; remove them or, if they are part of it, "
                    "add ?keys=text to the file's name",
                    cut_input_path(file->input), cut_quote(text).text);
}

static cut_status add_key(const cut_entity_file *file, key_list *keys, cut_cell key,
                          cut_error *err) {
    if (keys->cells.count == CUT_MOST_SLICE_KEYS || keys->arena.used_bytes > MOST_LISTED_BYTES)
        return CUT_FAIL(
            err, CUT_BAD_REQUEST,
            "%s lists over %d keys or %d MiB of them, the limit; use a percent or a spine",
            cut_input_path(file->input), CUT_MOST_SLICE_KEYS, MOST_LISTED_BYTES >> 20);
    CUT_PUSH(keys->cells, key);
    return cut_slice_check_size(keys->cells.count, keys->arena.used_bytes, keys->budget_bytes, err);
}

static cut_status read_key_table(cut_entity_file *file, key_list *keys, cut_error *err) {
    cut_status status = CUT_OK;
    for (cut_batch rows = {.rows = 1}; status == CUT_OK && rows.rows > 0;) {
        status = cut_entity_file_read(file, file->key->parts.count, &rows, err);
        for (size_t row = 0; status == CUT_OK && row < rows.rows; row++) {
            if (cut_is_null(rows.columns, row)) continue;
            cut_cell key =
                cut_cell_copy(rows.columns->type, rows.columns->cells[row], &keys->arena);
            status = check_spaces(file, key, err);
            if (status == CUT_OK) status = add_key(file, keys, key, err);
        }
    }
    return status;
}

/* Quotes show that a comma, a tab or a semicolon is part of the key. */
static bool is_one_key(const cut_entity_file *file) {
    const cut_csv_row *row = &file->row;
    if (row->fault || !row->fields[0].bytes) return false;
    for (size_t i = 1; i < row->count; i++) {
        if (row->fields[i].size > 0) return false;
    }
    cut_bytes key = cut_bytes_trim(row->fields[0]);
    return file->text.keeps_key_text || memchr(row->raw.bytes, '"', row->raw.size) ||
           !(memchr(key.bytes, '\t', key.size) || memchr(key.bytes, ';', key.size));
}

static cut_status parse_key_line(cut_entity_file *file, key_list *keys, cut_cell *out,
                                 cut_error *err) {
    cut_bytes text = file->row.fields[0];
    cut_status status = is_one_key(file)
                            ? cut_entity_file_check_text(text, err)
                            : CUT_FAIL(err, CUT_BAD_REQUEST,
                                       "the line is not one key, since a key with a comma, a tab "
                                       "or a semicolon needs quotes around it");
    if (status == CUT_BAD_DATA) return status;
    cut_type type = cut_plan_type(file->plan, file->key->id);
    if (status == CUT_OK && file->key->parts.count == 1 &&
        (type == CUT_STRING || cut_value_parse(type, text, out)))
        return cut_entity_file_read_key(file, type, text, &keys->arena, out, err);
    if (status == CUT_OK)
        status = cut_key_parse(file->plan, file->key, text, &keys->arena, out, err);
    if (status == CUT_OK) return CUT_OK;
    cut_error reason = *err;
    return CUT_FAIL(err, status,
                    "%s; a table, or a list with a title, needs a header that names %s",
                    reason.message, file->columns[0].name);
}

static cut_status read_key_lines(cut_entity_file *file, key_list *keys, cut_error *err) {
    cut_csv_rewind(file->csv);
    cut_status status = CUT_OK;
    while (status == CUT_OK && (status = cut_csv_next(file->csv, &file->row, err)) == CUT_OK &&
           file->row.count > 0) {
        cut_cell key = {0};
        status = cut_entity_file_at_row(file, parse_key_line(file, keys, &key, err), err);
        if (status == CUT_OK) status = add_key(file, keys, key, err);
    }
    return status;
}

static cut_status read_keys(cut_entity_file *file, key_list *keys, cut_error *err) {
    const cut_csv_row *header = &file->row;
    const char *name = file->columns[0].name;
    if (cut_csv_find_header(file->csv, file->columns, file->key->parts.count, &file->row, err) !=
        CUT_OK)
        return read_key_lines(file, keys, err);
    /* In a plain list of strings, a word such as ID may be one of the keys. */
    if (header->count == 1 && cut_csv_has_title(file->csv) && has_string_key(file) &&
        !cut_bytes_equal(header->fields[0], cut_bytes_of_text(name)))
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "%s:%ld: %s may be a key, or a header under a title; if it is a key, put "
                        "%s on the first line, and if not, write it as %s",
                        cut_input_path(file->input), (long)header->line,
                        cut_quote(header->fields[0]).text, name, name);
    cut_status status = cut_csv_check_titles(file->csv, err);
    return status == CUT_OK ? read_key_table(file, keys, err) : status;
}

cut_status cut_key_list_read(const cut_plan *plan, const char *path, size_t budget_bytes,
                             const cut_observer *observer, cut_slice **out, bool *has_float_keys,
                             cut_error *err) {
    static const char *const options[] = {"encoding", "quote", "keys", NULL};
    *out = NULL;
    cut_entity_file *file = cut_entity_file_new(plan, cut_plan_entity(plan));
    key_list keys = {.budget_bytes = budget_bytes};
    cut_status status = cut_entity_file_open(file, path, options, err);
    if (status == CUT_OK) status = read_keys(file, &keys, err);
    if (status == CUT_OK && keys.cells.count == 0)
        cut_warn(observer, "%s lists no key, so the slice is empty", cut_input_path(file->input));
    if (status == CUT_OK)
        status = cut_slice_of_keys(cut_plan_type(plan, file->key->id), keys.cells.items,
                                   keys.cells.count, out, err);
    *has_float_keys = file->reader.has_float_keys;
    free(keys.cells.items);
    cut_arena_free(&keys.arena);
    cut_entity_file_free(file);
    return status;
}
