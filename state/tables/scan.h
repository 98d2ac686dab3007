/* state/tables/scan.h: a bucket's rows, a batch at a time in table order, for work that does not
 * care whether a key is long. */
#ifndef CUT_STATE_TABLES_SCAN_H
#define CUT_STATE_TABLES_SCAN_H

#include "state/tables/reader.h"

typedef struct {
    const cut_limits *limits;
    cut_column_ids columns; /* The layout's key may be among them. */
    void *context;
    /* Borrows rows, which have at least those columns. is_first marks the row that starts a key. */
    cut_status (*visit)(void *context, const cut_batch *rows, const uint8_t *is_first,
                        cut_error *err);
} cut_scan;

/* keys is NULL for all of the bucket's. */
cut_status cut_scan_bucket(const cut_scan *scan, cut_bucket bucket, const cut_keys *keys,
                           cut_error *err);

#endif
