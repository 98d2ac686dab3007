/* engine/inspect/report_cuts.h: the cuts that a report is of, and the one it takes by default. */
#ifndef CUT_ENGINE_INSPECT_REPORT_CUTS_H
#define CUT_ENGINE_INSPECT_REPORT_CUTS_H

#include "base/observer.h"
#include "engine/query/request.h"

#include <jansson.h>

/* Now says nothing of data that ended long ago, since all of its windows are empty. If that is the
 * request's default cut, this sets *out_us to one that suits the data, warns, and returns true. */
bool cut_choose_cut_in_data(const cut_snapshot_request *request, const cut_observer *observer,
                            int64_t *out_us);

/* An array, which is empty for an event graph. The caller owns it. */
json_t *cut_report_cuts(const cut_snapshot_request *request);
/* Appends " at the cut ..." for the report's `cuts`, if it has any. */
void cut_report_write_cuts(const json_t *report, cut_buffer *out);

#endif
