/* cluster/shard_request.h: a request for one shard's part of an export or a query, as bytes. */
#ifndef CUT_CLUSTER_SHARD_REQUEST_H
#define CUT_CLUSTER_SHARD_REQUEST_H

#include "engine/query/snapshot.h"

typedef struct {
    uint32_t shard;
    int64_t last_final_us;
    const cut_slice *slice; /* Within the shard. */
    /* Or NULL. Keys, cuts and the rows' numbers, which come back after the other columns. */
    const cut_batch *spine;
} cut_shard_request;

void cut_shard_request_encode(const cut_snapshot_request *request, const cut_shard_request *part,
                              cut_buffer *out);

/* What a worker must know before it opens a part. */
typedef struct {
    uint32_t shard;
    cut_freshness_need need;
} cut_shard_request_head;

/* Checks that the asker runs the same plan. */
cut_status cut_shard_request_read_head(cut_bytes question, const cut_plan *plan,
                                       cut_shard_request_head *out, cut_error *err);
/* Takes the caller's hold on the shard's view, and borrows the question. The caller frees *out,
 * which may be set even when this fails. */
cut_status cut_shard_request_open(cut_bytes question, cut_view *view, cut_result **out,
                                  cut_error *err);

#endif
