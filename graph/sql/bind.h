/* graph/sql/bind.h: gives a syntax tree its columns, types and functions. */
#ifndef CUT_GRAPH_SQL_BIND_H
#define CUT_GRAPH_SQL_BIND_H

#include "base/suggest.h"
#include "graph/aggregate.h"
#include "graph/sql/function.h"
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
    const cut_syntax *date;  /* The rows' date key, or NULL. */
    const cut_syntax *by;    /* Or NULL. Each aggregate gives a map, with its values as keys. */
    bool has_no_decimals;    /* As cut_plan has it. */
    bool looks_ahead;        /* Its rows come after the cut. */
    const cut_syntax *where; /* Or NULL: a filter on every aggregate. */
    bool *is_mistyped;       /* Or NULL. Set when the fault is a value of the wrong type. */
} cut_scope;

/* name stands for the column in definitions, and must outlive the expression. formula is what the
 * column's values are taken from, or NULL. */
const cut_expression *cut_expression_column(cut_arena *arena, cut_column_id id, cut_type type,
                                            const char *name, const cut_expression *formula);

/* A call of a function that is in no table. second may be NULL. */
const cut_expression *cut_expression_call(cut_arena *arena, const cut_function *function,
                                          cut_type type, const cut_expression *first,
                                          const cut_expression *second);
bool cut_is_aggregate_name(const char *name);

/* Faults are CUT_BAD_REQUEST. */
cut_status cut_bind(const cut_scope *scope, const cut_syntax *syntax, const cut_expression **out,
                    cut_error *err);
cut_status cut_bind_condition(const cut_scope *scope, const cut_syntax *syntax,
                              const cut_expression **out, cut_error *err);

/* The rest is shared by bind.c, overload.c and bind_aggregate.c. A function that returns an
 * expression returns NULL on a fault, and has then filled in the error. */

typedef struct {
    const cut_scope *scope;
    bool in_aggregate;
    /* The parts bound so far. A tree may share branches, so it can be far larger than its text. */
    size_t parts;
    const cut_expression *by; /* The scope's, once an aggregate has bound it. */
    cut_error *err;
} cut_binder;

#define CUT_BIND_FAIL(binder, ...) (cut_error_set((binder)->err, __VA_ARGS__), NULL)

static inline void cut_binder_blame_types(const cut_binder *binder) {
    if (binder->scope->is_mistyped) *binder->scope->is_mistyped = true;
}

const cut_expression *cut_binder_bind(cut_binder *binder, const cut_syntax *syntax);

/* overload.c */
bool cut_is_function_name(const char *name);
const cut_expression *cut_binder_constant(cut_binder *binder, cut_type type, const cut_cell *value);
const cut_expression *cut_binder_cast(cut_binder *binder, const cut_expression *value,
                                      cut_type type);
const cut_expression *cut_binder_literal(cut_binder *binder, const cut_syntax *literal);
/* Keeps arguments, which live in the scope's arena, converting them as the function needs. */
const cut_expression *cut_binder_call(cut_binder *binder, const char *name,
                                      const cut_expression **arguments, size_t count);

/* bind_aggregate.c */
void cut_suggest_aggregates(cut_suggestion *suggestion);
const cut_expression *cut_binder_aggregate(cut_binder *binder, const cut_syntax *syntax);

#endif
