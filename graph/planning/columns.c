/* The plan's columns as they are added, each with its lineage; and what goes wrong meanwhile. */
#include "graph/planning/planner.h"

#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>

/* Each costs a search for the nearest spelling. */
enum { MOST_FAULTS = 200 };

static void count_fault(cut_planner *planner) {
    planner->has_doubts = true;
    planner->has_given_up |= planner->misfits.count + planner->violations.list.count >= MOST_FAULTS;
}

void cut_planner_object(cut_planner *planner, int line, const char *format, ...) {
    if (planner->has_given_up) return;
    cut_error reason;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(reason.message, sizeof reason.message, format, arguments);
    va_end(arguments);
    cut_violations_add(&planner->violations, line, NULL, reason.message);
    count_fault(planner);
}

void cut_planner_add_misfit(cut_planner *planner, cut_misfit misfit) {
    misfit.remark = cut_arena_printf(planner->arena, "%s", misfit.remark);
    CUT_ARENA_PUSH(planner->arena, planner->misfits, misfit);
    count_fault(planner);
}

static cut_column_id take_name(cut_planner *planner, const char *name, cut_column_id id) {
    const json_t *latest = json_object_get(planner->latest_by_name, name);
    cut_column_id namesake = latest ? (cut_column_id)json_integer_value(latest) : CUT_NO_COLUMN;
    json_object_set_new_nocheck(planner->latest_by_name, name, json_integer(id));
    return namesake;
}

cut_column_id cut_planner_add_column(cut_planner *planner, const cut_node *node,
                                     cut_plan_column column) {
    cut_plan *plan = planner->plan;
    cut_column_id id = (cut_column_id)plan->columns.count;
    if (id == CUT_MOST_COLUMNS) {
        cut_planner_object(planner, node->line,
                           "the graph makes over %d columns; exclude some, or list the reductions "
                           "of %s instead of the automatic ones",
                           CUT_MOST_COLUMNS, node->name);
        planner->has_given_up = true;
    }
    column.node = node;
    column.readers = CUT_EVERY_NAME;
    column.is_label = column.kind == CUT_KIND_LABEL;
    bool is_reduced = column.is_label || column.kind == CUT_KIND_FEATURE;
    CUT_EACH(input, column.inputs) {
        column.tags |= plan->columns.items[*input].tags;
        column.is_label |= plan->columns.items[*input].is_label;
        if (!column.copied_label && !is_reduced)
            column.copied_label = plan->columns.items[*input].copied_label;
    }
    CUT_ARENA_PUSH(planner->arena, plan->columns, column);
    bool may_be_listed = column.kind != CUT_KIND_AGGREGATE;
    cut_column_note note = {.namesake = may_be_listed ? take_name(planner, column.name, id)
                                                      : CUT_NO_COLUMN};
    CUT_ARENA_PUSH(planner->arena, planner->notes, note);
    return id;
}

cut_column_id cut_planner_add_stand_in(cut_planner *planner, const cut_node *node, cut_word name) {
    cut_plan_column column = {.name = name.text, .type = CUT_INT, .line = name.line};
    cut_column_id id = cut_planner_add_column(planner, node, column);
    planner->notes.items[id].is_stand_in = true;
    return id;
}

typedef struct {
    cut_planner *planner;
    cut_plan_column *column;
    size_t aggregates;
} tracing;

static void add_input(void *context, cut_column_id id) {
    tracing *at = context;
    cut_plan_column *column = at->column;
    const cut_plan_column *input = &at->planner->plan->columns.items[id];
    if (input->kind != CUT_KIND_AGGREGATE) {
        cut_ids_add(&column->inputs, id, at->planner->arena);
        return;
    }
    CUT_EACH(inner, input->inputs) cut_ids_add(&column->inputs, *inner, at->planner->arena);
    bool has_one_window = at->aggregates++ == 0 || column->window_us == input->window_us;
    column->window_us = has_one_window ? input->window_us : 0;
}

void cut_planner_trace(cut_planner *planner, const cut_expression *expression,
                       cut_plan_column *column) {
    cut_expression_visit_inputs(expression, add_input, &(tracing){planner, column, 0});
}

void cut_planner_list(cut_planner *planner, cut_column_ids *columns, cut_column_id id) {
    if (planner->has_given_up) return;
    const cut_plan_column *all = planner->plan->columns.items;
    cut_column_id other =
        (cut_column_id)json_integer_value(json_object_get(planner->latest_by_name, all[id].name));
    while (other != CUT_NO_COLUMN && (other == id || !cut_ids_hold(columns, other)))
        other = planner->notes.items[other].namesake;
    if (other == CUT_NO_COLUMN) {
        CUT_ARENA_PUSH(planner->arena, *columns, id);
    } else {
        cut_planner_object(planner, CUT_MAX(all[id].line, all[other].line),
                           "two columns would be called %s; rename one", all[id].name);
    }
}
