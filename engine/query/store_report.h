/* engine/query/store_report.h: what a store holds, as the JSON of `cutline status`. */
#ifndef CUT_ENGINE_QUERY_STORE_REPORT_H
#define CUT_ENGINE_QUERY_STORE_REPORT_H

#include "state/view.h"

#include <jansson.h>

/* The caller owns it. */
json_t *cut_view_report(const cut_view *view);

#endif
