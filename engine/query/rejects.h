/* engine/query/rejects.h: a store's quarantined records, as a table. */
#ifndef CUT_ENGINE_QUERY_REJECTS_H
#define CUT_ENGINE_QUERY_REJECTS_H

#include "engine/output/result.h"
#include "state/view.h"

#include <jansson.h>

/* The result holds the view. */
cut_status cut_rejects_open(cut_view *view, cut_result **out, cut_error *err);
/* A hundred of one node's, after the first `skip`, as `rejects` beside their `total`. It has only
 * the start of a long record. The caller owns *out; it is NULL on failure. */
cut_status cut_rejects_page(const cut_view *view, const cut_node *node, int64_t skip,
                            const cut_observer *observer, json_t **out, cut_error *err);

#endif
