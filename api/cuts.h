/* api/cuts.h: the instants that a call's options name. A time with no offset is in the
 * graph's zone, so it becomes an instant only once the plan is known. */
#ifndef CUT_API_CUTS_H
#define CUT_API_CUTS_H

#include "api/options.h"

/* Of an option that is a time; the first, if it is repeated. *out_us stays if it is not given. */
cut_status cut_options_time(const cutline_options *options, cut_option option, const cut_plan *plan,
                            int64_t *out_us, cut_error *err);
/* --from and --to, where they bound dates and are no range of cuts. */
cut_status cut_options_dates(const cutline_options *options, const cut_plan *plan,
                             cut_asked_events *out, cut_error *err);
/* Gives a request the cuts that are given, if any, and the time up to which the data is whole. */
cut_status cut_options_times(const cutline_options *options, const cut_plan *plan,
                             cut_snapshot_request *request, cut_error *err);

#endif
