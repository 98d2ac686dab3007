/* Reads a CSV file's rows as a node's records. */
#include "ingest/decode/convert.h"
#include "ingest/decode/field_checks.h"
#include "ingest/files/csv_marks.h"
#include "ingest/files/format.h"
#include "ingest/survey.h"

typedef struct {
    size_t field, index; /* In the node, and in a row. */
    bool is_fallback;    /* It is for one of the field's later paths. */
} used_column;

typedef struct {
    cut_file_reader reader;
    cut_records *records;
    const cut_input *input;
    cut_csv *csv;
    CUT_LIST(used_column) columns;
    cut_record_layout layout;
    size_t width; /* The header's. */
    cut_csv_row row;
    bool doubts_marks; /* Semicolons go with decimal commas, but not always. */
    cut_csv_marks marks;
    cut_csv_shape shape;
    const size_t *plain_fields; /* For the shape; NULL unless fields and columns pair off. */
    cut_arena arena;
} csv_reader;

static cut_status next(cut_file_reader *reader, int64_t *position, cut_bytes *raw, cut_error *err) {
    csv_reader *self = (csv_reader *)reader;
    cut_status status = cut_csv_next(self->csv, &self->row, err);
    if (status == CUT_OK && self->doubts_marks)
        cut_csv_marks_note(&self->marks, self->csv, &self->row);
    *position = self->row.count > 0 ? self->row.line : 0;
    *raw = self->row.raw;
    return status;
}

static bool holds_numbers(const cut_field *field) { return cut_type_is_number(field->type); }

static void put_among_semicolons(csv_reader *self, size_t field, cut_bytes text) {
    cut_records *records = self->records;
    char mark = cut_csv_marks_choose(&self->marks, text);
    if (mark || cut_is_listed_null(records, text)) {
        cut_put_marked_number(records, field, text, mark);
    } else if (!records->refusal) {
        records->refusal = cut_arena_printf(
            &records->rows.strings,
            "%s:%ld: column %s: the mark in %s may part thousands or start a fraction. Add "
            "?decimal=comma to the source if the file writes 1.234,5, or ?decimal=point if it "
            "writes 1,234.5",
            cut_input_path(self->input), (long)self->row.line, records->fields[field].name,
            cut_quote(text).text);
    }
}

static void put_column(csv_reader *self, const used_column *column) {
    cut_records *records = self->records;
    cut_cell earlier;
    if (column->is_fallback && cut_records_get(records, column->field, &earlier)) return;
    if (column->index >= self->row.count) {
        if (!records->text.fills_short_rows)
            cut_records_fault(records,
                              "column %s: the row stops short of it, after %zu fields; if such "
                              "rows leave out NULLs, add ?short_rows=null to the source",
                              records->fields[column->field].name, self->row.count);
        return;
    }
    cut_bytes text = self->row.fields[column->index];
    if (!text.bytes) return;
    if (self->doubts_marks && holds_numbers(&records->fields[column->field])) {
        put_among_semicolons(self, column->field, text);
    } else {
        cut_put_csv_text(records, column->field, text);
    }
}

static void decode(cut_file_reader *reader) {
    csv_reader *self = (csv_reader *)reader;
    cut_records *records = self->records;
    cut_survey *survey = records->options->survey;
    records->is_dropped = survey != NULL;
    if (self->row.fault) {
        cut_records_fault(records, "%s", self->row.fault);
        return;
    }
    if (survey) {
        survey->has_semicolons = cut_csv_delimiter(self->csv) == ';';
        survey->has_short_rows |= self->row.count < self->width;
        return;
    }
    for (size_t i = 0; i < self->columns.count && !records->is_dropped; i++)
        put_column(self, &self->columns.items[i]);
    if (cut_source_fields_know(&records->source_fields, &self->layout)) return;
    cut_source_fields_note_layout(&records->source_fields, &self->layout);
    cut_records_check_row(records, &self->layout);
}

static const size_t *pair_fields(csv_reader *self) {
    cut_csv_describe_shape(self->csv, &self->shape);
    size_t *fields = CUT_ARRAY(&self->arena, size_t, self->shape.width);
    for (size_t i = 0; i < self->shape.width; i++) fields[i] = CUT_CSV_UNREAD;
    CUT_EACH(column, self->columns) {
        if (column->is_fallback || column->index >= self->shape.width ||
            fields[column->index] != CUT_CSV_UNREAD)
            return NULL;
        fields[column->index] = column->field;
    }
    return fields;
}

static bool describe_lines(cut_file_reader *reader, cut_line_format *out) {
    csv_reader *self = (csv_reader *)reader;
    const cut_records *records = self->records;
    if (!self->plain_fields || !cut_source_fields_know(&records->source_fields, &self->layout) ||
        !cut_csv_describe_shape(self->csv, &self->shape))
        return false;
    self->shape.fields = self->plain_fields;
    *out = (cut_line_format){cut_csv_decode_plain, &self->shape, self->layout.present,
                             self->shape.width,
                             self->doubts_marks || records->text.decimal_mark == ','};
    return true;
}

static int64_t pass_lines(cut_file_reader *reader, size_t count) {
    return cut_csv_pass_lines(((csv_reader *)reader)->csv, count);
}

static int count_values(void *context, const cut_csv_row *row) {
    const csv_reader *self = context;
    const cut_records *records = self->records;
    int values = 0;
    CUT_EACH(column, self->columns) {
        if (column->index >= row->count && !records->text.fills_short_rows) return -1;
        if (column->index >= row->count) continue;
        cut_text_fit fit = cut_text_fit_of(records, column->field, row->fields[column->index]);
        if (fit == CUT_FITS_NOT) return -1;
        values += fit == CUT_FITS_TYPE;
    }
    return values;
}

static void free_reader(cut_file_reader *reader) {
    csv_reader *self = (csv_reader *)reader;
    cut_csv_free(self->csv);
    cut_csv_marks_free(&self->marks);
    cut_arena_free(&self->arena);
    free(self);
}

static cut_status survey_header(csv_reader *self, cut_survey *survey, cut_error *err) {
    if (self->records->text.has_no_header) {
        survey->has_no_header = true;
        self->width = cut_csv_guess_width(self->csv);
        for (size_t i = 1; i <= self->width; i++)
            cut_survey_add_heading(
                survey, cut_bytes_of_text(cut_arena_printf(&self->arena, "column_%zu", i)));
        return CUT_OK;
    }
    cut_status status = cut_csv_guess_header(self->csv, &self->row, err);
    self->width = self->row.count;
    for (size_t i = 0; status == CUT_OK && i < self->row.count; i++)
        cut_survey_add_heading(survey, self->row.fields[i]);
    return status;
}

static void use_column(csv_reader *self, size_t field, size_t index) {
    bool is_fallback = cut_field_set_has(self->layout.present, field);
    cut_field_set_add(self->layout.present, field);
    CUT_ARENA_PUSH(&self->arena, self->columns, (used_column){field, index, is_fallback});
    if (holds_numbers(&self->records->fields[field])) CUT_PUSH(self->marks.columns, index);
}

static void note_unread_columns(csv_reader *self) {
    bool *is_read = CUT_ZEROED(&self->arena, bool, self->row.count + 1);
    CUT_EACH(column, self->columns) is_read[column->index] = true;
    for (size_t i = 0; i < self->row.count; i++) {
        cut_unread_field *unread =
            is_read[i] ? NULL
                       : cut_source_fields_member(&self->records->source_fields, "",
                                                  cut_bytes_trim(self->row.fields[i]));
        if (unread) CUT_ARENA_PUSH(&self->arena, self->layout.unread, unread);
    }
}

static cut_status find_columns_by_name(csv_reader *self, cut_error *err) {
    const cut_records *records = self->records;
    CUT_LIST(cut_csv_column) wanted = {0};
    CUT_LIST(size_t) fields = {0};
    for (size_t i = 0; i < records->field_count; i++) {
        const cut_field *field = &records->fields[i];
        if (field->origin == CUT_FROM_ITEM) continue;
        CUT_ARENA_PUSH(&self->arena, fields, i);
        for (size_t k = 0; k < cut_field_path_count(field); k++)
            CUT_ARENA_PUSH(
                &self->arena, wanted,
                (cut_csv_column){.name = cut_field_path_at(field, k),
                                 .is_optional = field->is_optional || records->is_given[i],
                                 .is_alternative = k > 0});
    }
    cut_status status = cut_csv_find_header(self->csv, wanted.items, wanted.count, &self->row, err);
    if (status != CUT_OK || self->row.count == 0) return status;
    size_t count = 0;
    CUT_EACH(column, wanted) {
        count += !column->is_alternative;
        if (column->index != CUT_CSV_ABSENT)
            use_column(self, fields.items[count - 1], column->index);
    }
    note_unread_columns(self);
    return cut_csv_check_titles(self->csv, err);
}

/* Fields with the same path share a column. */
static cut_status take_columns_in_order(csv_reader *self, cut_error *err) {
    const cut_records *records = self->records;
    CUT_LIST(cut_csv_column) wanted = {0};
    if (records->items)
        return CUT_FAIL(err, CUT_BAD_REQUEST, "%s: `unnest` needs a header, to find %s by",
                        cut_input_path(self->input), records->node->source.unnest);
    for (size_t i = 0; i < records->field_count; i++) {
        if (records->is_given[i]) continue;
        const char *path = records->fields[i].path;
        size_t index = 0;
        while (index < wanted.count && strcmp(wanted.items[index].name, path) != 0) index++;
        if (index == wanted.count)
            CUT_ARENA_PUSH(&self->arena, wanted, (cut_csv_column){.name = path});
        use_column(self, i, index);
    }
    return cut_csv_start_without_header(self->csv, wanted.items, wanted.count, err);
}

cut_status cut_csv_reader_open(cut_input *input, cut_records *records, bool is_tsv,
                               cut_file_reader **out, cut_error *err) {
    csv_reader *self = cut_alloc(1, sizeof *self);
    cut_csv_reading reading = {.quoting = records->text.quoting,
                               .is_source = true,
                               .is_tsv = is_tsv,
                               .keeps_empty_rows =
                                   memchr(records->is_given, true, records->field_count) != NULL,
                               .allows_short_rows = records->text.fills_short_rows,
                               .count_values = count_values,
                               .context = self};
    *self = (csv_reader){.reader = {next, decode, free_reader, describe_lines, pass_lines},
                         .records = records,
                         .input = input,
                         .csv = cut_csv_new(input, reading)};
    *out = &self->reader;
    if (records->node->source.debezium)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "%s: a CSV file holds no envelope; use JSON Lines or Avro",
                        cut_input_path(input));
    self->layout.present = cut_source_fields_new_set(&records->source_fields, &self->arena);
    cut_status status = cut_input_start_text(input, err);
    if (status != CUT_OK) return status;
    if (records->options->survey) return survey_header(self, records->options->survey, err);
    status = records->text.has_no_header ? take_columns_in_order(self, err)
                                         : find_columns_by_name(self, err);
    self->doubts_marks = !records->text.decimal_mark && cut_csv_delimiter(self->csv) == ';';
    self->plain_fields = pair_fields(self);
    return status;
}
