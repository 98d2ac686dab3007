/* engine/query/snapshot.h: a result that the evaluator computes: at some cuts, or along a spine. */
#ifndef CUT_ENGINE_QUERY_SNAPSHOT_H
#define CUT_ENGINE_QUERY_SNAPSHOT_H

#include "engine/eval/evaluator.h"
#include "engine/output/result.h"
#include "engine/query/request.h"

/* Takes the request, which is from malloc. columns is as for cut_evaluator_new. It sets *out even
 * when it fails, for the caller to free. */
cut_status cut_snapshot_open(cut_snapshot_request *request, const cut_column_ids *columns,
                             cut_result **out, cut_error *err);

/* Lends the last cut at which each column of the request's plan is final. */
const int64_t *cut_snapshot_final_cuts(const cut_result *result);

/* Adds a spine's other columns to those of the snapshot, and refuses a name that is taken. */
cut_status cut_add_passed_headings(const cut_headings *passed, cut_headings *headings,
                                   cut_arena *arena, cut_error *err);
void cut_warn_if_role_changes_rows(cut_audience audience, const cut_plan *plan,
                                   const cut_observer *observer);

#endif
