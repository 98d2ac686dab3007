/* engine/eval/event_flow.h: the start of an event graph's flow: rows of the parent, each at the one
 * cut that is its date. They are stored events, a spine's requests, or one row that will be given.
 */
#ifndef CUT_ENGINE_EVAL_EVENT_FLOW_H
#define CUT_ENGINE_EVAL_EVENT_FLOW_H

#include "engine/eval/flow.h"
#include "engine/eval/wanted.h"

/* Which of an event's own effects on the nodes that share the parent's rows are asked for. */
typedef struct {
    bool history; /* Some output reads such a node. */
    bool itself;  /* Some window there holds the event's own instant. */
} cut_event_reach;
cut_event_reach cut_find_event_reach(const cut_plan *plan, const cut_wanted *wanted);

/* *requests is a step that needs the scratch table of a spine's results; or NULL. */
cut_flow cut_flow_of_events(cut_program *program, cut_event_reach reach, cut_step **requests);

/* Sorting whole rows by each key in turn would carry every feature through every later sort. So an
 * export of stored events reduces each node on a branch, whose results are joined to the flow. */
typedef struct {
    cut_flow flow;
    const cut_key *event; /* The primary key, as the branch's rows have it. */
    /* Its rows are the node's own, already in the order of that node's key. Else they are the
     * parent's. */
    bool is_of_index;
} cut_branch;

bool cut_should_branch(const cut_flow *flow, const cut_node *node);
/* is_plain says that the node's stored rows are all that its reduction reads. */
cut_branch cut_branch_for(cut_program *program, const cut_node *node, bool is_plain);
void cut_join_branch(cut_flow *flow, cut_branch *branch, const cut_computed_list *results);

#endif
