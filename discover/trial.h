/* discover/trial.h: runs a graph on the sample, to find the columns that say nothing. It ingests up
 * to a million records of each node into a temporary store, which it removes, and evaluates up to a
 * few thousand entities at about two dozen cuts. */
#ifndef CUT_DISCOVER_TRIAL_H
#define CUT_DISCOVER_TRIAL_H

#include "discover/tree.h"
#include "graph/plan.h"

/* Lists the tree's redundant outputs. `plan` is the tree's. A trial that fails becomes a doubt, so
 * the only failure is CUT_CANCELLED. */
cut_status cut_try_graph(cut_found_schema *schema, cut_tree *tree, const cut_plan *plan,
                         cut_error *err);

#endif
