#include "engine/query/selection.h"

#include "base/suggest.h"
#include "engine/eval/failure.h"
#include "engine/query/ordering.h"
#include "graph/finality.h"
#include "graph/quoted_time.h"
#include "graph/sql/bind.h"

#include "engine/query/backend.h"
#include <strings.h>

typedef struct {
    cut_result result;
    cut_snapshot_request *request; /* The snapshot takes it. */
    cut_result *snapshot;
    cut_column_ids read;
    cut_filter_list terms; /* Those selected, and then those to order by. */
    const cut_expression *where;
    cut_ordering ordering;
    const cut_string *unclear_time; /* A quoted one that may not be meant in UTC; or NULL. */
    const cut_row_consumer *consumer;
    cut_arena arena;
} selection;

static bool is_available(const selection *self, cut_column_id id) {
    return cut_sees_column(self->request->audience,
                           &cut_request_plan(self->request)->columns.items[id]);
}

/* A column that the query itself made has no line, and no name that its author would know. */
static cut_status check_role(const selection *self, cut_column_id id, cut_error *err) {
    const cut_plan *plan = cut_request_plan(self->request);
    const cut_plan_column *column = &plan->columns.items[id];
    cut_status status = CUT_OK;
    CUT_EACH(input, column->inputs) {
        if (status == CUT_OK && column->line == 0) status = check_role(self, *input, err);
    }
    return status == CUT_OK ? cut_check_column_role(self->request->audience, column, err) : status;
}

static cut_status find_output(const selection *self, const char *name, cut_column_id *out,
                              cut_error *err) {
    const cut_plan *plan = cut_request_plan(self->request);
    cut_suggestion suggestion = {.typed = name};
    *out = CUT_NO_COLUMN;
    CUT_EACH(id, plan->outputs) {
        const char *own = cut_plan_name(plan, *id);
        if (strcmp(own, name) == 0 || (*out == CUT_NO_COLUMN && strcasecmp(own, name) == 0))
            *out = *id;
        if (is_available(self, *id)) cut_suggestion_consider(&suggestion, own);
    }
    cut_status status = *out == CUT_NO_COLUMN ? CUT_OK : check_role(self, *out, err);
    if (status != CUT_OK || (*out != CUT_NO_COLUMN && is_available(self, *out))) return status;
    cut_error_set(err, "features has no column \"%.200s\"", name);
    cut_suggestion_append(&suggestion, err);
    return CUT_BAD_REQUEST;
}

static const cut_expression *read_column(selection *self, cut_column_id id) {
    const cut_plan *plan = cut_request_plan(self->request);
    cut_ids_add(&self->read, id, &self->arena);
    return cut_expression_column(&self->arena, id, cut_plan_type(plan, id),
                                 cut_arena_printf(&self->arena, "%s", cut_plan_name(plan, id)),
                                 plan->columns.items[id].expression);
}

static cut_status find_column(void *context, const cut_syntax *column, bool in_aggregate,
                              const cut_expression **out, cut_error *err) {
    (void)in_aggregate;
    cut_column_id id = CUT_NO_COLUMN;
    cut_status status = find_output(context, column->name, &id, err);
    if (status == CUT_OK) *out = read_column(context, id);
    return status;
}

static cut_status add_selected(selection *self, const char *name, const cut_expression *expression,
                               cut_error *err) {
    CUT_EACH(heading, self->result.headings) {
        if (strcmp(heading->name, name) == 0)
            return CUT_FAIL(err, CUT_BAD_REQUEST,
                            "two columns would be called %s; name one with `as`", name);
    }
    CUT_ARENA_PUSH(&self->arena, self->result.headings,
                   (cut_heading){name, cut_expression_type(expression)});
    CUT_ARENA_PUSH(&self->arena, self->terms, expression);
    return CUT_OK;
}

/* A list can be selected, though no expression can read one. */
static cut_status bind_term(selection *self, const cut_scope *scope, const cut_term *term,
                            cut_error *err) {
    const cut_plan *plan = cut_request_plan(self->request);
    cut_status status = CUT_OK;
    if (term->value->kind == CUT_SYNTAX_STAR) {
        CUT_EACH(id, plan->outputs) {
            if (status == CUT_OK && is_available(self, *id))
                status = add_selected(self, cut_plan_name(plan, *id), read_column(self, *id), err);
        }
        return status;
    }
    const cut_expression *expression = NULL;
    status = cut_bind(scope, term->value, &expression, err);
    return status == CUT_OK ? add_selected(self, term->alias, expression, err) : status;
}

static cut_status bind_order(selection *self, const cut_scope *scope, const cut_term *term,
                             cut_error *err) {
    const cut_syntax *value = term->value;
    const cut_expression *expression = NULL;
    size_t width = self->result.headings.count;
    if (value->kind == CUT_SYNTAX_LITERAL) {
        if (value->type != CUT_INT || (uint64_t)value->value.integer - 1 >= width)
            return CUT_FAIL(err, CUT_BAD_REQUEST,
                            "order by takes a column, an expression, or a position from 1 to %zu",
                            width);
        expression = self->terms.items[value->value.integer - 1];
    }
    for (size_t i = 0; value->kind == CUT_SYNTAX_COLUMN && i < width; i++) {
        if (strcasecmp(self->result.headings.items[i].name, value->name) == 0)
            expression = self->terms.items[i];
    }
    cut_status status = expression ? CUT_OK : cut_bind(scope, value, &expression, err);
    if (status != CUT_OK) return status;
    if (cut_type_is_nested(cut_expression_type(expression)))
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "a list or a map has no order; order by another column");
    CUT_ARENA_PUSH(&self->arena, self->terms, expression);
    return CUT_OK;
}

static void note_quoted_time(void *context, const cut_string *quoted) {
    selection *self = context;
    if (cut_check_quoted_time(cut_request_plan(self->request), quoted, &(cut_error){0}) != CUT_OK)
        self->unclear_time = quoted;
}

static cut_status bind_statement(selection *self, const cut_statement *statement, cut_error *err) {
    cut_scope scope = {.arena = &self->arena,
                       .context = self,
                       .find_column = find_column,
                       .read_as_time = note_quoted_time};
    cut_status status =
        statement->where ? cut_bind_condition(&scope, statement->where, &self->where, err) : CUT_OK;
    CUT_EACH(term, statement->select) {
        if (status == CUT_OK) status = bind_term(self, &scope, term, err);
    }
    CUT_EACH(term, statement->order_by) {
        if (status == CUT_OK) status = bind_order(self, &scope, term, err);
    }
    if (status != CUT_OK || !self->unclear_time) return status;
    return cut_check_quoted_time(cut_request_plan(self->request), self->unclear_time, err);
}

static cut_status fail(const selection *self, cut_batch rows, size_t row, const char *reason,
                       cut_arena *arena, cut_error *err) {
    const cut_plan *plan = cut_request_plan(self->request);
    cut_key_add_column(&cut_plan_parent(plan)->key, &rows, arena);
    cut_error_set(err, "cannot compute the query: %s", reason);
    cut_error_name_row(plan, &rows, row, CUT_NO_COLUMN,
                       cut_batch_column(&rows, CUT_COLUMN_CUT)->cells[row].integer, err);
    return CUT_BAD_DATA;
}

/* It is NULL at the cuts after last_final_us. */
static cut_status evaluate(const selection *self, const cut_expression *expression,
                           int64_t last_final_us, const cut_batch *rows, cut_arena *arena,
                           cut_column *out, cut_error *err) {
    const char *const *reasons = cut_expression_try(expression, rows, arena, out);
    const cut_cell *cuts = cut_batch_column(rows, CUT_COLUMN_CUT)->cells;
    for (size_t row = 0; reasons && row < rows->rows; row++) {
        if (reasons[row] && cuts[row].integer <= last_final_us)
            return fail(self, *rows, row, reasons[row], arena, err);
    }
    *out = cut_column_while_final(*out, rows, last_final_us, arena);
    return CUT_OK;
}

static cut_status keep_where(const selection *self, cut_batch *rows, cut_arena *arena,
                             cut_error *err) {
    const cut_expression *where =
        cut_condition_while_final(self->where, cut_snapshot_final_cuts(self->snapshot), arena);
    cut_column truth;
    cut_status status = evaluate(self, where, INT64_MAX, rows, arena, &truth, err);
    uint32_t *kept = CUT_ARRAY(arena, uint32_t, rows->rows);
    size_t count = 0;
    for (uint32_t row = 0; row < rows->rows; row++) {
        if (truth.cells[row].integer) kept[count++] = row;
    }
    if (count < rows->rows) *rows = cut_batch_gather(rows, kept, count, arena);
    return status;
}

static cut_status encode(void *context, const cut_batch *given, cut_buffer *out, cut_error *err) {
    const selection *self = context;
    const int64_t *final_cuts_us = cut_snapshot_final_cuts(self->snapshot);
    cut_arena arena = {0};
    cut_batch rows = *given;
    cut_status status = self->where ? keep_where(self, &rows, &arena, err) : CUT_OK;
    cut_batch selected = {rows.rows, self->terms.count,
                          CUT_ARRAY(&arena, cut_column, self->terms.count)};
    for (size_t i = 0; status == CUT_OK && i < selected.width; i++) {
        const cut_expression *term = self->terms.items[i];
        status = evaluate(self, term, cut_expression_last_final_cut(term, final_cuts_us), &rows,
                          &arena, &selected.columns[i], err);
    }
    if (status == CUT_OK && selected.rows > 0)
        status = self->consumer->encode(self->consumer->context, &selected, out, err);
    cut_arena_free(&arena);
    return status;
}

static cut_status pass_on(void *context, cut_buffer *bytes, cut_error *err) {
    const cut_row_consumer *consumer = ((const selection *)context)->consumer;
    return consumer->write(consumer->context, bytes, err);
}

static cut_status run_unordered(void *context, const cut_row_consumer *consumer,
                                const cut_observer *observer, cut_error *err) {
    selection *self = context;
    self->consumer = consumer;
    bool is_selected = cut_backend_of(self->request->view)->applies_queries;
    cut_row_consumer selecting = {self, encode, pass_on};
    return self->snapshot->run(self->snapshot, is_selected ? consumer : &selecting, observer, err);
}

static cut_status run(cut_result *result, const cut_row_consumer *consumer,
                      const cut_observer *observer, cut_error *err) {
    selection *self = (selection *)result;
    if (self->ordering.by.count == 0 && self->ordering.limit < 0)
        return run_unordered(self, consumer, observer, err);
    return cut_run_ordered(&self->ordering, run_unordered, self, consumer, observer, err);
}

static void free_result(cut_result *result) {
    selection *self = (selection *)result;
    self->snapshot ? self->snapshot->free(self->snapshot)
                   : cut_snapshot_request_free(self->request);
    cut_arena_free(&self->arena);
    free(self);
}

static cut_headings headings_of_terms(selection *self) {
    cut_headings headings = {0};
    CUT_EACH(term, self->terms)
        CUT_ARENA_PUSH(&self->arena, headings, (cut_heading){"", cut_expression_type(*term)});
    return headings;
}

/* A shard also gives the terms to order by, since its rows are sorted among the others'. It sorts
 * them itself only to send no more than the limit. */
static void make_part(selection *self) {
    size_t shown = self->result.headings.count;
    self->result.headings = headings_of_terms(self);
    if (self->ordering.limit < 0) self->ordering.by.count = 0;
    for (size_t i = 0; i < self->ordering.by.count; i++) {
        const cut_expression *term = self->terms.items[shown + i];
        CUT_ARENA_PUSH(&self->arena, self->terms, term);
    }
}

cut_status cut_selection_open(cut_snapshot_request *request, const cut_statement *statement,
                              cut_arena arena, cut_result **out, cut_error *err) {
    selection *self = cut_alloc(1, sizeof *self);
    *self = (selection){
        .result = {.run = run, .free = free_result}, .request = request, .arena = arena};
    self->ordering = (cut_ordering){&self->result.headings, statement->order_by, statement->limit,
                                    cut_store_limits(request->view->store)};
    *out = &self->result;
    cut_ids_add(&self->read, CUT_COLUMN_CUT, &self->arena);
    CUT_EACH(part, cut_plan_parent(cut_request_plan(request))->key.parts)
        cut_ids_add(&self->read, *part, &self->arena);
    cut_status status = bind_statement(self, statement, err);
    if (status == CUT_OK) status = cut_snapshot_open(request, &self->read, &self->snapshot, err);
    if (status != CUT_OK || !self->snapshot) return status;
    if (cut_backend_of(request->view)->applies_queries)
        self->snapshot->headings = headings_of_terms(self);
    if (request->is_part) make_part(self);
    return CUT_OK;
}
