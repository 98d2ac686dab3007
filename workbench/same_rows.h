/* workbench/same_rows.h: whether an edit of a graph needs its sources to be read again. */
#ifndef CUT_WORKBENCH_SAME_ROWS_H
#define CUT_WORKBENCH_SAME_ROWS_H

#include "graph/plan.h"

/* Whether each node of `wanted` would get the very rows and watermark that an ingest of `ingested`
 * gave the node of its name. In doubt it says no, which costs only time. */
bool cut_has_same_rows(const cut_plan *ingested, const cut_plan *wanted);
/* The same, but for what each node's columns, annotations and filters make of a record. */
bool cut_has_same_records(const cut_plan *ingested, const cut_plan *wanted);

#endif
