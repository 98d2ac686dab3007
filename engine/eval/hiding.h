/* engine/eval/hiding.h: plans the step that hides a node's delayed values (graph/plan.h) from
 * features. A row is split at the cuts where one of its values becomes known. */
#ifndef CUT_ENGINE_EVAL_HIDING_H
#define CUT_ENGINE_EVAL_HIDING_H

#include "engine/eval/flow.h"

/* Whether rows that are read for the flagged columns need that step. */
bool cut_needs_hiding(const cut_node *node, const bool *is_read);
/* Flags what the step reads besides. */
void cut_hiding_mark_inputs(const cut_plan *plan, const cut_node *node, bool *is_read);
/* Adds the step, if it is needed, to a flow that has the node's columns. Labels hide nothing, and
 * only apply the filters. marker is as in cut_hiding. */
void cut_flow_hide(cut_flow *flow, const cut_node *node, cut_timing timing, const bool *is_read,
                   cut_column_id marker);

#endif
