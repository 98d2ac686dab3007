#include "ingest/arrow/plain_batch.h"

#include "ingest/decode/plain_records.h"

/* One column of the batch, on its way into `out`. */
typedef struct {
    const char *format;
    const cut_arrow_array *array;
    int64_t first; /* In the array's buffers. */
    size_t rows;
    cut_column out;
} reading;

static void read_nulls(const reading *at) {
    const uint8_t *bits = at->array->null_count != 0 ? at->array->buffers[0] : NULL;
    memset(at->out.nulls, 0, at->rows);
    for (size_t row = 0, bit = (size_t)at->first; bits && row < at->rows; row++, bit++)
        at->out.nulls[row] = !(bits[bit / 8] >> (bit % 8) & 1);
}

/* Of 32 bits, or else of 64. A NULL's cell becomes 0. */
static void read_cells(const reading *at, bool is_narrow) {
    const int32_t *narrow = at->array->buffers[1];
    const cut_cell *wide = at->array->buffers[1];
    cut_cell *cells = at->out.cells;
    if (!is_narrow) memcpy(cells, wide + at->first, at->rows * sizeof *cells);
    for (size_t row = 0; is_narrow && row < at->rows; row++)
        cells[row].integer = narrow[at->first + (int64_t)row];
    for (size_t row = 0; at->array->null_count != 0 && row < at->rows; row++)
        cells[row].integer = at->out.nulls[row] ? 0 : cells[row].integer;
}

static bool read_bools(const reading *at) {
    const uint8_t *bits = at->array->buffers[1];
    for (size_t row = 0, bit = (size_t)at->first; row < at->rows; row++, bit++)
        at->out.cells[row].integer = !at->out.nulls[row] && bits[bit / 8] >> (bit % 8) & 1;
    return true;
}

static bool read_floats(const reading *at) {
    read_cells(at, false);
    for (size_t row = 0; row < at->rows; row++) {
        if (!isnan(at->out.cells[row].real)) continue;
        at->out.cells[row].integer = 0;
        at->out.nulls[row] = 1;
    }
    return true;
}

/* An infinite time is past the years that fit, so it is not plain. */
static bool read_times(const reading *at, const cut_records *records) {
    cut_time_scale scale = cut_arrow_time_scale(at->format);
    if (scale.is_local && records->zone) return false;
    read_cells(at, at->format[2] == 'D');
    for (size_t row = 0; row < at->rows; row++) {
        int64_t *time = &at->out.cells[row].integer;
        if (scale.unit_us == 1 ? !cut_timestamp_fits(*time)
                               : *time >= INT64_MAX || *time <= -INT64_MAX ||
                                     !cut_scale_time(*time, scale.unit_us, time))
            return false;
    }
    return true;
}

static bool read_strings(const reading *at, cut_records *records) {
    for (size_t row = 0; row < at->rows; row++) {
        cut_cell *cell = &at->out.cells[row];
        *cell = (cut_cell){0};
        if (at->out.nulls[row]) continue;
        cut_bytes text = cut_arrow_text_at(at->format, at->array, at->first + (int64_t)row);
        cell->string = cut_string_pool_add_utf8(&records->string_pool, text);
        if (!cell->string) return false;
    }
    return true;
}

static bool is_one_of(const char *format, const char *first, const char *second) {
    return strcmp(format, first) == 0 || strcmp(format, second) == 0;
}

static bool read_column(const reading *at, cut_records *records) {
    if (at->array->n_buffers < 2) return false;
    read_nulls(at);
    cut_type type = at->out.type;
    if (type == CUT_BOOL) return read_bools(at);
    if (type == CUT_FLOAT) return strcmp(at->format, "g") == 0 && read_floats(at);
    if (type == CUT_TIMESTAMP) return read_times(at, records);
    if (type == CUT_STRING)
        return (is_one_of(at->format, "u", "U") || strcmp(at->format, "vu") == 0) &&
               read_strings(at, records);
    if (type != CUT_INT || !is_one_of(at->format, "i", "l")) return false;
    read_cells(at, at->format[0] == 'i');
    return true;
}

static bool read_field(const cut_arrow_table *table, const cut_arrow_fields *fields,
                       cut_records *records, size_t field, cut_arena *arena, cut_column *out) {
    size_t count = fields->starts[field + 1] - fields->starts[field];
    if (count != 1) return count == 0;
    const cut_arrow_column *column = &fields->columns.items[fields->starts[field]];
    const cut_arrow_schema *schema = table->schema.children[column->steps[0]];
    const cut_arrow_array *array = table->batch.children[column->steps[0]];
    if (column->depth > 1 || schema->dictionary || column->type != records->fields[field].type)
        return false;
    size_t rows = (size_t)table->batch.length;
    *out = cut_column_new(arena, CUT_NO_COLUMN, column->type, rows);
    out->nulls = cut_arena_alloc(arena, rows);
    return read_column(
        &(reading){schema->format, array, table->batch.offset + array->offset, rows, *out},
        records);
}

bool cut_arrow_add_plain_batch(const cut_arrow_table *table, const cut_arrow_fields *fields,
                               cut_records *records, size_t stream, int64_t first_position) {
    bool is_plain = cut_records_take_plain(records) && table->batch.null_count == 0 &&
                    table->batch.length > 0 && records->node->source.null_values.count == 0;
    cut_arena arena = {0};
    cut_column *columns = CUT_ZEROED(&arena, cut_column, records->field_count);
    for (size_t i = 0; is_plain && i < records->field_count; i++)
        is_plain = read_field(table, fields, records, i, &arena, &columns[i]);
    cut_plain_records plain = {.columns = columns,
                               .count = (size_t)table->batch.length,
                               .stream = stream,
                               .position = first_position};
    if (is_plain) cut_records_add_plain(records, &plain);
    cut_arena_free(&arena);
    return is_plain;
}
