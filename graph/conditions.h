/* graph/conditions.h: the tests that a lake or a warehouse may make itself, to send fewer rows.
 * The engine still makes them all, so a source may ignore any. */
#ifndef CUT_GRAPH_CONDITIONS_H
#define CUT_GRAPH_CONDITIONS_H

#include "graph/plan.h"

typedef struct {
    const cut_field *field;
    const char *test;          /* =, <>, <, <=, >, >=, in, or is not null */
    CUT_LIST(cut_cell) values; /* Of the field's type. */
    bool keeps_null;           /* A record with a NULL there must be seen all the same. */
} cut_condition;
typedef CUT_LIST(cut_condition) cut_conditions;

/* A record that fails one of these changes no result, whatever its other fields hold. */
cut_conditions cut_source_conditions(const cut_plan *plan, const cut_node *node,
                                     const cut_source_address *address, cut_arena *arena);
void cut_condition_describe(const cut_condition *condition, cut_buffer *out);
/* Whether the sources of two plans' nodes are asked for the same rows. */
bool cut_conditions_agree(const cut_plan *plan, const cut_node *node, const cut_plan *other_plan,
                          const cut_node *other);

#endif
