/* engine/inspect/reads.h: what one of the evaluator's rows must hold for a value to be worked out
 * from it. Such a row is one of the parent's or a reduced node's, with its lookups and expansions
 * joined to it. What lies further down comes to it through other aggregates. */
#ifndef CUT_ENGINE_INSPECT_READS_H
#define CUT_ENGINE_INSPECT_READS_H

#include "engine/eval/trace.h"

typedef struct {
    const cut_node *top;              /* Whose row it is. */
    CUT_LIST(const cut_node *) nodes; /* Whose rows are read. The parent's need not be. */
    cut_column_ids columns;           /* With those that tell a row apart, and with places. */
    CUT_LIST(const cut_aggregate *) aggregates; /* Whose results are read. */
} cut_reads;

/* These live in arena. The first is for one of the plan's outputs. */
cut_reads cut_reads_of_output(const cut_trace *trace, cut_column_id id, cut_arena *arena);
cut_reads cut_reads_of_aggregate(const cut_trace *trace, const cut_aggregate *aggregate,
                                 cut_arena *arena);

bool cut_is_of_label(const cut_plan *plan, const cut_aggregate *aggregate);

/* The column with the STREAM of a node's part in such a row. The next has its POSITION. */
static inline cut_column_id cut_reads_place(const cut_trace *trace, const cut_reads *reads,
                                            const cut_node *node) {
    bool has_its_own = node == reads->top && (node->above || node->holds_events);
    return has_its_own ? CUT_COLUMN_STREAM : cut_trace_place(trace, node, CUT_JOINED_ROW);
}

#endif
