/* graph/quoted_time.h: SQL works in UTC, which the user of a graph with a `timezone` may not
 * expect. */
#ifndef CUT_GRAPH_QUOTED_TIME_H
#define CUT_GRAPH_QUOTED_TIME_H

#include "graph/plan.h"

/* Refuses a time that would be another instant in the zone of the graph, or of one of its nodes,
 * than in UTC. */
cut_status cut_check_quoted_time(const cut_plan *plan, const cut_string *quoted, cut_error *err);

#endif
