/* ingest/files/request_spine.c: the spine of an event graph in a CSV file. */
#include "ingest/files/csv_marks.h"
#include "ingest/files/entity_file.h"
#include "ingest/requests/rows.h"

enum { BATCH_ROWS = 2048 };

typedef struct {
    cut_spine_reader reader;
    cut_entity_file *file;
    cut_request_rows rows;
    int *fields; /* For each column of the file: the parent's field that it gives; or -1. */
    size_t width;
    bool doubts_marks;
    cut_csv_marks marks;
} request_spine;

static void put_field(request_spine *self, size_t field, cut_bytes text) {
    cut_records *records = &self->rows.records;
    cut_type type = records->fields[field].type;
    if (!self->doubts_marks || !cut_type_is_number(type)) {
        cut_put_csv_text(records, field, text);
        return;
    }
    char mark = cut_csv_marks_choose(&self->marks, text);
    if (mark || cut_is_listed_null(records, text)) {
        cut_put_marked_number(records, field, text, mark);
    } else {
        cut_records_fault(records,
                          "column %s: the mark in %s may part thousands or start a fraction; add "
                          "?decimal=comma or ?decimal=point to the file's name",
                          records->fields[field].name, cut_quote(text).text);
    }
}

static cut_status read_row(request_spine *self, cut_batch *passed, cut_error *err) {
    cut_entity_file *file = self->file;
    if (file->row.fault) return CUT_FAIL(err, CUT_BAD_DATA, "%s", file->row.fault);
    if (self->doubts_marks) cut_csv_marks_note(&self->marks, file->csv, &file->row);
    for (size_t i = 0; i < self->width; i++) {
        if (self->fields[i] < 0) continue;
        if (i >= file->row.count)
            return CUT_FAIL(err, CUT_BAD_DATA,
                            "column %s: the row stops short of it, after %zu fields",
                            self->rows.records.fields[self->fields[i]].name, file->row.count);
        if (file->row.fields[i].bytes)
            put_field(self, (size_t)self->fields[i], file->row.fields[i]);
    }
    for (size_t i = 0; i < passed->width; i++) {
        size_t index = file->passed_indexes.items[i];
        if (index >= file->row.count || !file->row.fields[index].bytes) continue;
        cut_bytes text = file->row.fields[index];
        if (cut_entity_file_check_text(text, err) != CUT_OK) return CUT_BAD_DATA;
        passed->columns[i].cells[passed->rows].string =
            cut_string_new(&file->scratch, text.bytes, text.size);
        passed->columns[i].nulls[passed->rows] = 0;
    }
    passed->rows++;
    return cut_request_rows_end(&self->rows, file->row.line, err);
}

static cut_status read_rows(cut_spine_reader *reader, cut_batch *out, cut_error *err) {
    enum { BATCH_BYTES = 4 << 20 };
    request_spine *self = (request_spine *)reader;
    cut_entity_file *file = self->file;
    cut_arena *arena = &file->scratch;
    cut_arena_reset(arena);
    cut_records_clear(&self->rows.records);
    cut_batch passed = {0, reader->passed.count,
                        CUT_ARRAY(arena, cut_column, reader->passed.count)};
    for (size_t i = 0; i < passed.width; i++)
        passed.columns[i] = cut_column_of_nulls(arena, CUT_NO_COLUMN, CUT_STRING, BATCH_ROWS);
    for (size_t start = arena->used_bytes;
         !cut_records_are_full(&self->rows.records) && arena->used_bytes - start < BATCH_BYTES;) {
        cut_status status = cut_csv_next(file->csv, &file->row, err);
        if (status != CUT_OK) return status;
        if (file->row.count == 0) break;
        status = read_row(self, &passed, err);
        if (status != CUT_OK) return cut_entity_file_at_row(file, status, err);
    }
    cut_status status =
        cut_request_rows_as_spine(&self->rows, &passed, arena, out, &file->row.line, err);
    return cut_entity_file_at_row(file, status, err);
}

static void free_reader(cut_spine_reader *reader) {
    request_spine *self = (request_spine *)reader;
    cut_request_rows_close(&self->rows);
    cut_csv_marks_free(&self->marks);
    cut_entity_file_free(self->file);
    free(self);
}

static cut_status match_header(request_spine *self, cut_error *err) {
    cut_entity_file *file = self->file;
    cut_names names = {0};
    for (size_t i = 0; i < file->row.count; i++) {
        cut_bytes name = cut_bytes_trim(file->row.fields[i]);
        if (cut_entity_file_check_text(name, err) != CUT_OK) return CUT_BAD_DATA;
        CUT_ARENA_PUSH(&file->arena, names, cut_arena_copy(&file->arena, name.bytes, name.size));
    }
    self->width = names.count;
    self->fields = CUT_ARRAY(&file->arena, int, names.count);
    cut_status status =
        cut_request_match_spine(&self->rows, &names, self->fields, &self->reader, err);
    for (size_t i = 0; status == CUT_OK && i < names.count; i++) {
        int field = self->fields[i];
        cut_type type = field < 0 ? CUT_STRING : self->rows.records.fields[field].type;
        if (cut_type_is_number(type)) CUT_PUSH(self->marks.columns, i);
        if (field >= 0 || !*names.items[i]) continue;
        CUT_ARENA_PUSH(&file->arena, self->reader.passed,
                       (cut_heading){names.items[i], CUT_STRING});
        CUT_ARENA_PUSH(&file->arena, file->passed_indexes, i);
    }
    return status;
}

static cut_status start(request_spine *self, cut_error *err) {
    cut_entity_file *file = self->file;
    cut_records *records = &self->rows.records;
    cut_status status = cut_request_rows_open(&self->rows, file->plan, cut_plan_parent(file->plan),
                                              BATCH_ROWS, err);
    if (status == CUT_OK) status = cut_csv_guess_header(file->csv, &file->row, err);
    if (status != CUT_OK) return status;
    if (file->row.count == 0)
        return CUT_FAIL(err, CUT_BAD_DATA,
                        "%s is empty; a spine needs a header with the columns of %s",
                        cut_input_path(file->input), self->rows.node->name);
    records->text = file->text;
    if (file->text.keeps_key_text) memset(records->is_key, 0, records->field_count * sizeof(bool));
    if (file->date_format && records->date_field >= 0) {
        records->fields[records->date_field].format = file->date_format;
        records->fields[records->date_field].unit = CUT_UNIT_NONE;
    }
    self->doubts_marks = !file->text.decimal_mark && cut_csv_delimiter(file->csv) == ';';
    status = cut_entity_file_at_row(file, match_header(self, err), err);
    cut_csv_follow_padding(file->csv, &file->row);
    return status;
}

cut_status cut_request_spine_start(cut_entity_file *file, cut_status status, cut_spine_reader **out,
                                   cut_error *err) {
    request_spine *self = cut_alloc(1, sizeof *self);
    *self = (request_spine){.reader = {.read = read_rows, .free = free_reader}, .file = file};
    *out = &self->reader;
    return status == CUT_OK ? start(self, err) : status;
}
