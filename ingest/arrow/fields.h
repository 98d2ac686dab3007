/* ingest/arrow/fields.h: the columns of a table that a node's fields are read from. A field has
 * one for each of its paths that the table has, and takes the first that is not NULL in a row. */
#ifndef CUT_INGEST_ARROW_FIELDS_H
#define CUT_INGEST_ARROW_FIELDS_H

#include "ingest/arrow/json_text.h"
#include "ingest/arrow/table.h"

/* Zeroed, it has none. */
typedef struct {
    CUT_LIST(cut_arrow_column) columns;
    size_t *starts; /* Where each field's columns start, and then where the last one's end. */
    /* With `unnest`, where the table has lists: those are given as JSON. Else NULL. */
    cut_arrow_json *array;
} cut_arrow_fields;

/* Refuses a table that lacks a field which is not optional. Free *out whether this fails or not. */
cut_status cut_arrow_fields_find(const cut_arrow_table *table, cut_records *records,
                                 cut_arrow_fields *out, cut_error *err);
void cut_arrow_fields_free(cut_arrow_fields *fields);

/* A field's value in the current row. An array's text lasts until the next is read. */
void cut_arrow_fields_read(const cut_arrow_table *table, const cut_arrow_fields *fields,
                           size_t field, cut_arrow_value *out);

/* Reads that value, and puts it. */
static inline void cut_arrow_fields_copy(const cut_arrow_table *table,
                                         const cut_arrow_fields *fields, cut_records *records,
                                         size_t field) {
    size_t start = fields->starts[field];
    if (fields->starts[field + 1] == start + 1 && !fields->array) {
        cut_arrow_copy(table, &fields->columns.items[start], records, field);
        return;
    }
    cut_arrow_value value;
    cut_arrow_fields_read(table, fields, field, &value);
    cut_arrow_put(records, field, &value);
}

#endif
