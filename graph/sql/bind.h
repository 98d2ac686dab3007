/* graph/sql/bind.h: gives a syntax tree its columns, types and functions. */
#ifndef CUT_GRAPH_SQL_BIND_H
#define CUT_GRAPH_SQL_BIND_H

#include "graph/aggregate.h"
#include "graph/sql/syntax.h"

/* What a fragment may read. */
typedef struct {
    cut_arena *arena; /* Where expressions are made. */
    void *context;
    /* Makes *out with cut_expression_column, or says why the name cannot be read here. */
    cut_status (*find_column)(void *context, const cut_syntax *column, bool in_aggregate,
                              const cut_expression **out, cut_error *err);
    /* Gives an aggregate a column for its result. NULL where there may be no aggregate. */
    cut_column_id (*add_aggregate)(void *context, const char *function, cut_aggregate aggregate);
    /* Or NULL. Is told of each quoted text that is read as a timestamp. */
    void (*read_as_time)(void *context, const cut_string *text);
    const char *date_key;    /* The name of the rows' date key, or NULL. */
    const cut_syntax *where; /* Or NULL: a filter on every aggregate. */
    bool *is_mistyped;       /* Or NULL. Set when the fault is a value of the wrong type. */
} cut_scope;

/* name stands for the column in definitions, and must outlive the expression. */
const cut_expression *cut_expression_column(cut_arena *arena, cut_column_id id, cut_type type,
                                            const char *name);

bool cut_is_aggregate_name(const char *name);

/* Faults are CUT_BAD_REQUEST. */
cut_status cut_bind(const cut_scope *scope, const cut_syntax *syntax, const cut_expression **out,
                    cut_error *err);
cut_status cut_bind_condition(const cut_scope *scope, const cut_syntax *syntax,
                              const cut_expression **out, cut_error *err);

#endif
