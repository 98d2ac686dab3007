/* engine/query/rejects.h: a store's quarantined records, as a table. */
#ifndef CUT_ENGINE_QUERY_REJECTS_H
#define CUT_ENGINE_QUERY_REJECTS_H

#include "engine/output/result.h"
#include "state/view.h"

/* The result holds the view. */
cut_status cut_rejects_open(cut_view *view, cut_result **out, cut_error *err);

#endif
