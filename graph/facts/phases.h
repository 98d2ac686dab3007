/* graph/facts/phases.h: writes each phase of a plan as rows. */
#ifndef CUT_GRAPH_FACTS_PHASES_H
#define CUT_GRAPH_FACTS_PHASES_H

#include "graph/facts/database.h"
#include "graph/planning/planner.h"

void cut_add_schema_facts(cut_facts *facts, const cut_draft *draft, const cut_plan *settings);
void cut_add_logical_facts(cut_facts *facts, const cut_planner *planner);
void cut_add_physical_facts(cut_facts *facts, const cut_plan *plan);

#endif
