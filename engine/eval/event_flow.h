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

#endif
