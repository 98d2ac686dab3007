/* graph/rules/violations.h: all that is wrong with a graph, to be reported together. */
#ifndef CUT_GRAPH_RULES_VIOLATIONS_H
#define CUT_GRAPH_RULES_VIOLATIONS_H

#include "base/arena.h"
#include "base/memory.h"

typedef struct {
    int line;         /* 0 for none. */
    const char *text; /* With its rule's name. */
} cut_violation;

typedef struct {
    CUT_LIST(cut_violation) list;
    cut_arena *arena;
} cut_violations;

/* Copies the message. rule is NULL for a fault that no rule looks for. */
void cut_violations_add(cut_violations *violations, int line, const char *rule,
                        const char *message);
/* CUT_OK if there is none. Else the message has a line for each, in the order of the file. */
cut_status cut_violations_report(cut_violations *violations, const char *path, cut_error *err);

#endif
