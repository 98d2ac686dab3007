/* api/requests.h: what a call's options ask of the engine: a slice, cuts, a spine, an
 * ingest. */
#ifndef CUT_API_REQUESTS_H
#define CUT_API_REQUESTS_H

#include "api/options.h"

/* The caller owns *out. If none is given, it is the one saved with the plan, or else NULL. limits
 * is NULL for a call that has no budget. */
cut_status cut_options_slice(const cutline_options *options, const cut_plan *plan,
                             const cut_limits *limits, cut_slice **out, cut_error *err);
/* The same, and it refuses a list that spells its keys otherwise than the view does. */
cut_status cut_options_slice_of_view(const cutline_options *options, const cut_view *view,
                                     cut_slice **out, cut_error *err);
/* If a shard is given, it replaces *slice with that part of it or, if it is NULL, of usual. */
void cut_options_narrow(const cutline_options *options, const cut_slice *usual, cut_slice **slice);
/* Refuses a role that may not see even the plan's parent. */
cut_status cut_options_audience(const cutline_options *options, const cut_plan *plan,
                                cut_audience *out, cut_error *err);
/* Gives a request, which has its cuts by now, the spine if there is one. */
cut_status cut_options_spine(cutline_options *options, const cut_plan *plan,
                             cut_snapshot_request *request, cut_error *err);
cut_status cut_options_limits(const cutline_options *options, cut_limits *out, cut_error *err);
/* Refuses an address where a store's folder is needed, since mkdir would take s3://a for a path. */
cut_status cut_check_is_folder(const char *store, cut_error *err);
/* Refuses to run a saved plan that was changed. */
cut_status cut_check_replay(const cut_plan *plan, const cut_observer *observer, cut_error *err);
/* All but the tables. Whether it fails or not, free *out with cut_options_free_request. */
cut_status cut_options_ingest_request(const cutline_options *options, const cut_plan *plan,
                                      const char *store, cut_ingest_request *out, cut_error *err);
void cut_options_free_request(cut_ingest_request *request);

#endif
