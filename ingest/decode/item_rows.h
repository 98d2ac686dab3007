/* ingest/decode/item_rows.h: the items of `unnest`, kept beside their records until the batch is
 * whole. */
#ifndef CUT_INGEST_DECODE_ITEM_ROWS_H
#define CUT_INGEST_DECODE_ITEM_ROWS_H

#include "base/builder.h"
#include "graph/plan.h"

typedef struct {
    /* For each item: the fields that are read from it, and then its number. Strings are the
     * records'. */
    cut_builder rows;
    CUT_LIST(uint32_t) record_rows; /* For each item: the record that it is from. */
    size_t first_row;               /* Of the record at hand. */
} cut_item_rows;

/* The last field is the array. */
cut_item_rows *cut_item_rows_new(const cut_field *fields, size_t count);
void cut_item_rows_free(cut_item_rows *items); /* Accepts NULL. */
void cut_item_rows_clear(cut_item_rows *items);

/* Adds an item whose fields are NULL, and returns its row. */
size_t cut_item_rows_add(cut_item_rows *items, size_t record);
void cut_item_rows_end_record(cut_item_rows *items, bool is_kept);

/* A row for each item, with the values of its record beside its own. */
cut_batch cut_item_rows_expand(const cut_item_rows *items, const cut_batch *records,
                               cut_arena *arena);

#endif
