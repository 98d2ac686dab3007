/* graph/sql/binder.h: what the parts of binding share. Each function that gives an expression gives
 * NULL on a fault, and has then filled in the error. */
#ifndef CUT_GRAPH_SQL_BINDER_H
#define CUT_GRAPH_SQL_BINDER_H

#include "base/suggest.h"
#include "graph/sql/bind.h"
#include "graph/sql/function.h"

typedef struct {
    const cut_scope *scope;
    bool in_aggregate;
    size_t
        parts; /* Bound so far. A tree may share branches, so it can be far larger than its text. */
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
/* Keeps arguments, which live in the scope's arena, converting them as the function needs. */
const cut_expression *cut_binder_call(cut_binder *binder, const char *name,
                                      const cut_expression **arguments, size_t count);

/* bind_aggregate.c */
void cut_suggest_aggregates(cut_suggestion *suggestion);
const cut_expression *cut_binder_aggregate(cut_binder *binder, const cut_syntax *syntax);

#endif
