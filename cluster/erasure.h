/* cluster/erasure.h: `forget` and `rejects --clear` for a whole group.
 *
 * Any worker takes the order. It asks the shards what that leads to, puts both in the journal, and
 * waits until no checkpoint and no running worker has the rows. Once it is in the journal, the
 * erasure goes on even if this worker stops. */
#ifndef CUT_CLUSTER_ERASURE_H
#define CUT_CLUSTER_ERASURE_H

#include "cluster/worker.h"

/* As cut_forget. For any thread of a worker. */
cut_status cut_erase_from_group(const cut_worker *worker, cut_bytes order,
                                const cut_observer *observer, cut_buffer *report, cut_error *err);
/* For a client: has the worker at url do that. Either file may be NULL. */
cut_status cut_ask_group_to_erase(const char *url, const char *token_file, const char *ca_file,
                                  cut_bytes order, const cut_observer *observer, cut_buffer *report,
                                  cut_error *err);

#endif
