/* ingest/decode/plain_value.h: values that are written as programs write them. Reading one changes
 * no state and finds no fault, so any thread may do it ahead of time. Each gives just what
 * convert.h would; whatever needs judgement is not plain, and is left to that. */
#ifndef CUT_INGEST_DECODE_PLAIN_VALUE_H
#define CUT_INGEST_DECODE_PLAIN_VALUE_H

#include "ingest/decode/records.h"

/* One thread's place to put values: a row of a column for each of the node's fields. */
typedef struct {
    const cut_records *records;
    bool doubts_points; /* A point in a number may part its thousands. */
    cut_column *columns;
    size_t row;
    cut_string_pool *strings;
} cut_plain_row;

static inline bool cut_plain_put_null(const cut_plain_row *row, size_t field) {
    row->columns[field].cells[row->row].integer = 0;
    row->columns[field].nulls[row->row] = 1;
    return true;
}

/* Returns whether the text is plain. */
bool cut_plain_put_text(const cut_plain_row *row, size_t field, cut_bytes text);

#endif
