/* cluster/recorded_entry.h: an entry of the journal that has one request's recorded rows, as the
 * caller wrote them. Each store reads them as a single service would, and keeps those that are its
 * own. */
#ifndef CUT_CLUSTER_RECORDED_ENTRY_H
#define CUT_CLUSTER_RECORDED_ENTRY_H

#include "base/wire.h"
#include "service/committer.h"

#include <jansson.h>

/* Rows with no date get now_us, unless an earlier entry has had that. */
void cut_recorded_entry_encode(const cut_node *node, const json_t *objects, int64_t now_us,
                               cut_buffer *out);
/* The wire is past the entry's kind. *next_date_us is the earliest date that is still free, and is
 * moved on. It commits nothing, and sets *has_rows if the store keeps the entry's node. */
cut_status cut_recorded_entry_apply(cut_committer *committer, cut_wire *wire, int64_t offset,
                                    int64_t *next_date_us, bool *has_rows, cut_error *err);

#endif
