/* cluster/shard_request.h: a request for one store's part of an export or a query, as bytes. */
#ifndef CUT_CLUSTER_SHARD_REQUEST_H
#define CUT_CLUSTER_SHARD_REQUEST_H

#include "base/wire.h"
#include "engine/query/snapshot.h"

typedef struct {
    int64_t last_final_us;
    const cut_slice *slice; /* Within the store; or NULL, for all of it. */
    /* Or NULL. Keys, cuts, the rows' numbers, which come back after the other columns, and then the
     * columns of any requests. */
    const cut_batch *spine;
} cut_shard_request;

void cut_wire_add_request(cut_buffer *out, const cut_snapshot_request *request,
                          const cut_shard_request *part);
/* It holds the view, and borrows the wire's bytes. The caller frees it and query->sql even if the
 * wire is damaged. */
cut_snapshot_request *cut_wire_request(cut_wire *wire, cut_view *view, cut_query *query);
/* Reads and opens it. The caller frees *out, which may be set even when this fails. */
cut_status cut_shard_request_open(cut_wire *wire, cut_view *view, cut_result **out, cut_error *err);

#endif
