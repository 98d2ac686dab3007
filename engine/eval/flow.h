/* engine/eval/flow.h: the pieces that a program is built from. A flow is the open end of the
 * stage that is being built. Nothing here knows what a graph means; build.c does. */
#ifndef CUT_ENGINE_EVAL_FLOW_H
#define CUT_ENGINE_EVAL_FLOW_H

#include "engine/eval/program.h"

typedef struct {
    cut_program *program;
    cut_stage_plan *stage;
    cut_column_id key; /* What its rows are in order of; or CUT_NO_COLUMN. */
    cut_form form;
    bool has_ties;
    bool was_shuffled;
    bool was_split;     /* Some step has cut up the intervals that its rows began with. */
    cut_step *grouping; /* If it began by grouping a spine's cuts; else NULL. */
} cut_flow;

cut_side *cut_side_of_table(cut_program *program, const cut_node *node, cut_table_kind kind,
                            cut_timing timing);
cut_side *cut_side_of_scratch(cut_program *program, cut_scratch *scratch);

cut_flow cut_flow_of_rows(cut_program *program, cut_side *side);
cut_flow cut_flow_of_keys(cut_program *program, cut_side *side, cut_column_id key);
cut_flow cut_flow_of_given(cut_program *program, cut_column_id key);
cut_flow cut_flow_of_first_side(cut_program *program, cut_column_id key);

cut_step *cut_flow_add(cut_flow *flow, cut_step_kind kind);
/* A join or a reduction with a side, whose key matches `key`. */
cut_step *cut_flow_add_match(cut_flow *flow, cut_step_kind kind, cut_column_id key, cut_side *side);
/* Notes that a step may narrow or cut up its rows' intervals. */
void cut_flow_let_split(cut_flow *flow, cut_step *step);
/* Gives the flow the key that leads to a node. */
cut_column_id cut_flow_add_key_to(cut_flow *flow, const cut_node *node);
/* Gives each row one cut, if it may have more. */
void cut_flow_explode(cut_flow *flow);

/* Each ends the stage. scratch is NULL for the output. */
void cut_flow_end(cut_flow *flow, cut_scratch *scratch);
void cut_flow_end_in_table(cut_flow *flow, cut_reduced_table *table);
/* Goes on in a new stage, with the rows in order of a key, and then of position and ties. */
cut_scratch *cut_flow_shuffle(cut_flow *flow, cut_column_id key);
/* The same, unless they are in that order already. */
void cut_flow_order_by(cut_flow *flow, cut_column_id key);

#endif
