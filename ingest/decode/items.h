/* ingest/decode/items.h: `unnest`. Every format gives the array as JSON text, in the node's last
 * field. Its items are decoded from that. */
#ifndef CUT_INGEST_DECODE_ITEMS_H
#define CUT_INGEST_DECODE_ITEMS_H

#include "ingest/decode/records.h"

enum { CUT_MOST_ITEMS = 100000 }; /* In one record. */

/* Decodes the items of the record at hand, and notes their fields. Returns whether it has any. */
bool cut_items_decode(cut_records *records);

#endif
