/* service/snapshot_rows.h: the rows of one scheduled snapshot: all of them, or all but those
 * of the entities whose values cannot be computed. */
#ifndef CUT_SERVICE_SNAPSHOT_ROWS_H
#define CUT_SERVICE_SNAPSHOT_ROWS_H

#include "engine/query/snapshot.h"
#include "ingest/connectors/address.h"

#include <jansson.h>

enum { CUT_MOST_NAMED_ENTITIES = 100 };

typedef struct {
    const cut_address *folder; /* The schedule's. It has a kind unless it is a local path. */
    cut_view *view;
    int64_t cut_us, watermark_us;
    bool labels;
    const cut_observer *observer;
} cut_snapshot_order;

typedef struct {
    int64_t count;
    json_t *named; /* An array of the first of them, each an object with a key and a reason. */
} cut_skipped_entities;

/* For all of the view's entities. The caller owns it. */
cut_snapshot_request *cut_request_of_order(const cut_snapshot_order *order);
/* Computes every row once, to add the entities that fail to *skipped. *out borrows the order, and
 * has the other entities' rows. The caller frees it even after a failure. */
cut_status cut_open_computable_rows(const cut_snapshot_order *order, cut_skipped_entities *skipped,
                                    cut_result **out, cut_error *err);

#endif
