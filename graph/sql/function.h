/* graph/sql/function.h: the inside of a bound expression, and what a scalar function provides.
 * A function is a row in one of the tables under functions/. */
#ifndef CUT_GRAPH_SQL_FUNCTION_H
#define CUT_GRAPH_SQL_FUNCTION_H

#include "graph/expression.h"

typedef struct cut_function cut_function;

struct cut_expression {
    cut_type type;
    cut_column_id id; /* A column's; else CUT_NO_COLUMN. */
    const char *name; /* A column's, for definitions; or the digits of a written float. */
    const cut_function *function; /* A call's; else NULL. */
    size_t count;
    const cut_expression **arguments;
    const void *prepared; /* What the function worked out from its constant arguments. */
    cut_cell value;       /* A constant's. */
    bool is_null;         /* The constant NULL, which takes whatever type is wanted of it. */
    bool is_local_time;   /* Its timestamps are what some zone's clocks show, and not instants. */
};

static inline bool cut_expression_is_constant(const cut_expression *expression) {
    return expression->id == CUT_NO_COLUMN && !expression->function;
}

/* An expression without its arguments: a call ('f') and its function's name, a column ('c') and its
 * name, a constant ('v') and its bytes, or NULL ('n'). */
typedef struct {
    char kind;
    cut_bytes name;
} cut_expression_root;
cut_expression_root cut_expression_root_of(const cut_expression *expression);

/* One expression being evaluated over one batch. */
typedef struct {
    const cut_batch *batch;
    cut_arena *arena;
    const char **reasons; /* NULL until a row fails. */
} cut_evaluation;

typedef struct {
    cut_evaluation *evaluation;
    const cut_expression *expression;
    size_t rows;
    cut_arena *arena;
    const uint8_t *idle;   /* NULL, or 1 for each row that does not take this branch. */
    cut_column *arguments; /* Not for a function that is lazy. */
    cut_column out;        /* It has a nulls array, and starts NULL where an argument is. */
    size_t row;            /* The one at hand, for each_row. */
} cut_call;

enum { CUT_MOST_ROW_ARGUMENTS = 4 };

struct cut_function {
    const char *name;
    /* A letter for each argument, and after ">" for the result: b, i, f, s and t for the types,
     * and `a` for any single type, which all its uses share. `d` is any decimal, and as a result is
     * set by `prepare`. `l` is any list or map, `k` its key, and `e` its items. A "*" repeats the
     * letter before it. */
    const char *types;
    /* One of these three. each_row never sees a NULL, and returns false to give one. */
    bool (*each_row)(cut_call *call, const cut_cell *in, cut_cell *out);
    void (*whole)(cut_call *call);
    void (*lazy)(cut_call *call); /* Evaluates its own arguments, and starts with no NULLs. */
    cut_status (*prepare)(cut_expression *call, cut_arena *arena, cut_error *err); /* Or NULL. */
    int variant; /* For functions that share an implementation. */
};

/* A comparison's variant is the outcomes for which it is true. */
enum { CUT_IF_LESS = 1, CUT_IF_EQUAL = 2, CUT_IF_GREATER = 4 };

/* Each ends with a row that has no name. Of the rows with one name, the first that fits is used. */
extern const cut_function cut_logic_functions[], cut_number_functions[], cut_text_functions[],
    cut_pattern_functions[], cut_time_functions[], cut_conversion_functions[],
    cut_geometry_functions[], cut_list_functions[], cut_zone_functions[], cut_decimal_functions[];
/* Visits the name of each row of the tables, so a name may come several times. */
void cut_visit_function_names(void (*visit)(void *context, const char *name), void *context);

/* These are in no table, so that no fragment can name them. */
extern const cut_function cut_pair_of_values, cut_pair_with_nulls, cut_from_local_time,
    cut_for_each_key, cut_where_known;

cut_column cut_evaluation_run(cut_evaluation *evaluation, const cut_expression *expression,
                              const uint8_t *idle);
/* Makes the row at hand NULL and, unless it is idle or NULL already, notes why it failed.
 * Returns false. */
bool cut_call_fail(cut_call *call, const char *format, ...) CUT_PRINTF(2, 3);

#endif
