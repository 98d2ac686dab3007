/* graph/facts/compare.h: how the facts of two plannings differ. */
#ifndef CUT_GRAPH_FACTS_COMPARE_H
#define CUT_GRAPH_FACTS_COMPARE_H

#include "graph/facts/database.h"

/* Adds a line for each of the first few rows of a table that only one of them has. */
void cut_facts_compare(cut_facts *saved, cut_bytes fresh, cut_arena *arena, cut_names *out);

#endif
