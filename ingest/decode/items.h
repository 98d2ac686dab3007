/* ingest/decode/items.h: `unnest`. Every format gives the array as JSON text, in the node's last
 * field. Its items are decoded from that, and kept beside the records until the batch is whole. */
#ifndef CUT_INGEST_DECODE_ITEMS_H
#define CUT_INGEST_DECODE_ITEMS_H

#include "ingest/decode/records.h"

enum { CUT_MOST_ITEMS = 100000 }; /* In one record. */

/* Borrows records. */
cut_items *cut_items_new(cut_records *records);
void cut_items_free(cut_items *items); /* Accepts NULL. */
void cut_items_clear(cut_items *items);
size_t cut_items_count(const cut_items *items);

/* Decodes the items of the record at hand, and notes their fields. Returns whether it has any. */
bool cut_items_decode(cut_items *items);
void cut_items_end_record(cut_items *items, bool is_kept);

/* A row for each item, with the values of its record beside its own. */
cut_batch cut_items_expand(const cut_items *items, const cut_batch *records, cut_arena *arena);
/* The record that one of those rows is from. */
size_t cut_items_record_of(const cut_items *items, size_t row);

#endif
