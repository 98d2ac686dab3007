/* ingest/requests/json.h: requests and events as JSON objects. */
#ifndef CUT_INGEST_REQUESTS_JSON_H
#define CUT_INGEST_REQUESTS_JSON_H

#include "graph/admit.h"
#include "ingest/requests/rows.h"

#include <jansson.h>

/* Opens *out, which the caller closes even after a failure, and puts an array of objects in it.
 * With needs_all, each must have every column that is not optional, if only as null. Each failure
 * here and below is CUT_BAD_REQUEST, and names the row and the column. */
cut_status cut_requests_read_json(const cut_plan *plan, const cut_node *node, const json_t *objects,
                                  bool needs_all, cut_request_rows *out, cut_error *err);
/* The same rows with their annotations, in the node's stored columns. They live in arena. */
cut_status cut_requests_admit(const cut_request_rows *rows, cut_given_rows given, cut_arena *arena,
                              cut_admitted *out, cut_error *err);

#endif
