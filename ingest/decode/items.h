/* ingest/decode/items.h: `unnest`. A format gives the array as JSON text, in the node's last field,
 * and its items are decoded from that. Or else it leaves that NULL, and adds the items itself. */
#ifndef CUT_INGEST_DECODE_ITEMS_H
#define CUT_INGEST_DECODE_ITEMS_H

#include "ingest/decode/path.h"
#include "ingest/decode/records.h"

enum { CUT_MOST_ITEMS = 100000 }; /* In one record. */

/* Decodes the items of the record at hand, and notes their fields. Returns whether it has any. */
bool cut_items_decode(cut_records *records);

/* For a format that adds the items itself. For each it adds a row. Then for each tree of paths
 * within an item, it decodes the item into the record at hand, and has the values taken from there.
 * The trees are numbered from 0, and there is NULL after the last. */
const cut_path *cut_items_paths(cut_records *records, size_t number);
size_t cut_items_add(cut_records *records);
void cut_items_take_values(cut_records *records, size_t row);

#endif
