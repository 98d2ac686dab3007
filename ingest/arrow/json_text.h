/* ingest/arrow/json_text.h: reads a column of lists as JSON text, for `unnest`. */
#ifndef CUT_INGEST_ARROW_JSON_TEXT_H
#define CUT_INGEST_ARROW_JSON_TEXT_H

#include "ingest/arrow/table.h"

typedef struct {
    cut_records *records; /* A value that has no such text is a fault in its record. */
    cut_arrow_column column;
    cut_buffer text;
} cut_arrow_json;

cut_arrow_json *cut_arrow_json_new(cut_records *records, cut_arrow_column column);
void cut_arrow_json_free(cut_arrow_json *json); /* Accepts NULL. */
/* Of the current row. */
void cut_arrow_json_read(cut_arrow_json *json, const cut_arrow_table *table, cut_arrow_value *out);

#endif
