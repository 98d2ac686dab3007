/* graph/expression.h: a typed scalar expression, evaluated a batch at a time.
 * An expression never changes once bound, so any number of threads may evaluate it. */
#ifndef CUT_GRAPH_EXPRESSION_H
#define CUT_GRAPH_EXPRESSION_H

#include "base/batch.h"
#include "base/buffer.h"

typedef struct cut_expression cut_expression;

cut_type cut_expression_type(const cut_expression *expression);
/* Whether `at time zone` has made it what a zone's clocks show. NULL is not. */
bool cut_expression_is_local_time(const cut_expression *expression);
/* Sets read[id] for each column that it reads. read has an entry for every column of the plan. */
void cut_expression_mark_inputs(const cut_expression *expression, bool *read);
/* Calls visit for each mention of a column. */
void cut_expression_visit_inputs(const cut_expression *expression,
                                 void (*visit)(void *context, cut_column_id id), void *context);
bool cut_expression_reads(const cut_expression *expression, cut_column_id id);
/* For expressions of one plan. Either may be NULL. */
bool cut_expression_equal(const cut_expression *a, const cut_expression *b);
/* Adds bytes that say what it computes, by columns' names and not their ids. They are the same in
 * every release, and no definition is the start of another. */
void cut_expression_define(const cut_expression *expression, cut_buffer *out);

/* rows holds every column that it reads. *out (whose id is CUT_NO_COLUMN) lives in arena, or is one
 * of rows' own columns, so it must not be written to. A branch that a row does not take (case,
 * coalesce, and, or) cannot fail for that row; any other overflow or bad cast is CUT_BAD_DATA. */
cut_status cut_expression_evaluate(const cut_expression *expression, const cut_batch *rows,
                                   cut_arena *arena, cut_column *out, cut_error *err);
/* The same, but a row that fails is NULL. Returns NULL, or each row's reason: NULL if it has none.
 */
const char *const *cut_expression_try(const cut_expression *expression, const cut_batch *rows,
                                      cut_arena *arena, cut_column *out);

/* Appends a number's digits and one more byte to a definition. Every plan and query writes
 * thousands of these, which printf would be slow at. */
void cut_define_number(cut_buffer *out, int64_t number, char after);

#endif
