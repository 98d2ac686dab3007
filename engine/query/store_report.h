/* engine/query/store_report.h: what a store holds, and how far its sources were read, as JSON. */
#ifndef CUT_ENGINE_QUERY_STORE_REPORT_H
#define CUT_ENGINE_QUERY_STORE_REPORT_H

#include "state/view.h"

#include <jansson.h>

/* The caller owns each result. */
json_t *cut_view_report(const cut_view *view);
json_t *cut_streams_report(const cut_store *store, const cut_node *node);
json_t *cut_json_time(int64_t time_us);  /* null for INT64_MIN. */
json_t *cut_json_text(const char *text); /* For a path or a message, which may be any bytes. */

#endif
