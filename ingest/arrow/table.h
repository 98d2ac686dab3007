/* ingest/arrow/table.h: reads an Arrow stream a row at a time. */
#ifndef CUT_INGEST_ARROW_TABLE_H
#define CUT_INGEST_ARROW_TABLE_H

#include "base/arrow.h"
#include "ingest/decode/convert.h"

#include <math.h>

typedef struct {
    cut_arrow_stream *stream;
    cut_arrow_schema schema;
    cut_arrow_array batch;
    int64_t row; /* In the batch. */
} cut_arrow_table;

/* Borrows the stream. Close the table whether this fails or not. */
cut_status cut_arrow_table_open(cut_arrow_stream *stream, cut_arrow_table *table, cut_error *err);
cut_status cut_arrow_table_next(cut_arrow_table *table, bool *has_row, cut_error *err);
void cut_arrow_table_close(cut_arrow_table *table);

enum { CUT_ARROW_DEPTH = 8 };

typedef struct {
    size_t depth; /* 0 if the table has no such column. */
    int64_t steps[CUT_ARROW_DEPTH];
    cut_type type; /* The nearest of ours. */
    bool is_supported;
    bool is_plain; /* Its values are cells as they are: 64-bit numbers, or UTC microseconds. */
    bool is_decimal_text; /* Its text has a decimal's digits, which no float has rounded. */
} cut_arrow_column;

/* Only its type is set. */
cut_arrow_column cut_arrow_column_of(const cut_arrow_schema *schema);
/* path is a column's name, or is dotted to reach into structs. */
cut_arrow_column cut_arrow_find(const cut_arrow_table *table, const char *path);
cut_arrow_column cut_arrow_column_at(const cut_arrow_table *table, int64_t index);
/* Refuses a column that is absent, or of a type that has no counterpart. */
cut_status cut_arrow_check(const cut_arrow_table *table, const cut_arrow_column *column,
                           const char *path, cut_error *err);

typedef struct {
    bool is_null;
    bool is_float32, is_decimal;
    cut_type type;
    cut_cell cell; /* A timestamp's is in the units of scale. */
    cut_time_scale scale;
    cut_bytes text; /* A string's; a decimal is given as one, in digits. */
    char digits[CUT_DECIMAL_TEXT_BYTES];
} cut_arrow_value;

/* Of the current row. */
void cut_arrow_read(const cut_arrow_table *table, const cut_arrow_column *column,
                    cut_arrow_value *out);
void cut_arrow_put(cut_records *records, size_t field, const cut_arrow_value *value);

cut_time_scale cut_arrow_time_scale(const char *format);
/* Of an array of strings or bytes. The index has the array's own offset. */
cut_bytes cut_arrow_text_at(const char *format, const cut_arrow_array *array, int64_t index);

/* One value, at any depth. The index is without the array's own offset. */
typedef struct {
    const cut_arrow_schema *schema;
    const cut_arrow_array *array;
    int64_t index;
} cut_arrow_place;

static inline cut_arrow_place cut_arrow_member_at(cut_arrow_place whole, int64_t member) {
    return (cut_arrow_place){whole.schema->children[member], whole.array->children[member],
                             whole.index + whole.array->offset};
}
bool cut_arrow_has_value_at(cut_arrow_place place);
void cut_arrow_read_at(cut_arrow_place place, cut_arrow_value *out); /* Of a supported type. */
void cut_arrow_items_at(cut_arrow_place list, int64_t *first, int64_t *end);

/* A column of lists, whose type is that of their items. */
cut_arrow_column cut_arrow_list_at(const cut_arrow_table *table, int64_t index);
/* Which items the current row's list has; false if it is NULL. */
bool cut_arrow_list_span(const cut_arrow_table *table, const cut_arrow_column *column,
                         int64_t *first, int64_t *end);
void cut_arrow_read_item(const cut_arrow_table *table, const cut_arrow_column *column,
                         int64_t index, cut_arrow_value *out);

/* Reads a value of the current row, and puts it. */
static inline void cut_arrow_copy(const cut_arrow_table *table, const cut_arrow_column *column,
                                  cut_records *records, size_t field) {
    const cut_arrow_array *array = table->batch.children[column->steps[0]];
    if (column->is_plain && array->null_count == 0 && table->batch.null_count == 0 &&
        column->type == records->fields[field].type &&
        records->node->source.null_values.count == 0) {
        cut_cell cell;
        int64_t index = table->row + table->batch.offset + array->offset;
        memcpy(&cell, (const char *)array->buffers[1] + index * sizeof cell, sizeof cell);
        if (column->type == CUT_FLOAT
                ? !isnan(cell.real)
                : column->type == CUT_INT || cut_timestamp_fits(cell.integer)) {
            cut_records_set(records, field, cell);
            return;
        }
    }
    cut_arrow_value value;
    cut_arrow_read(table, column, &value);
    cut_arrow_put(records, field, &value);
}

#endif
