#include "graph/cut_dependence.h"

#include "base/calendar.h"
#include "base/timestamp.h"
#include "graph/aggregates/function.h"
#include "graph/sql/function.h"
#include "graph/sql/time_unit.h"

typedef struct {
    cut_dependence *of_column;
    cut_time_steps steps;
    cut_arena *arena;
} tracing;

static bool is_call_of(const cut_expression *expression, const char *name) {
    return expression->function && strcmp(expression->function->name, name) == 0;
}

/* The parts of a date that are no units, such as dow, all go by the day. */
static bool counts_whole_days(const cut_expression *call) {
    if (!is_call_of(call, "datediff") && !is_call_of(call, "date_trunc") &&
        !is_call_of(call, "extract"))
        return false;
    const cut_calendar_unit *unit =
        cut_calendar_unit_find(cut_bytes_of_string(call->arguments[0]->value.string));
    return !unit || unit->months > 0 || unit->us >= CUT_DAY_US;
}

/* Whether it is the cut, or the cut and an interval. */
static bool is_shifted_cut(const cut_expression *time, int64_t *offset_us) {
    bool is_shifted = is_call_of(time, "+ interval");
    *offset_us = is_shifted ? time->arguments[2]->value.integer : 0;
    return (is_shifted ? time->arguments[0] : time)->id == CUT_COLUMN_CUT;
}

static cut_dependence trace(tracing *at, const cut_expression *expression) {
    if (expression->id != CUT_NO_COLUMN) return at->of_column[expression->id];
    bool is_by_day = counts_whole_days(expression);
    cut_dependence latest = CUT_INDEPENDENT;
    for (size_t i = 0; i < expression->count; i++) {
        int64_t offset_us = 0;
        bool is_daily = is_by_day && is_shifted_cut(expression->arguments[i], &offset_us);
        if (is_daily) CUT_ARENA_PUSH(at->arena, at->steps.offsets_us, offset_us);
        cut_dependence argument =
            is_daily ? CUT_CHANGES_DAILY : trace(at, expression->arguments[i]);
        latest = CUT_MAX(latest, argument);
    }
    return is_by_day || expression->type == CUT_BOOL ? CUT_MIN(latest, CUT_CHANGES_BY_CONDITION)
                                                     : latest;
}

static void trace_aggregate(tracing *at, const cut_aggregate *aggregate) {
    if (aggregate->argument) at->of_column[aggregate->id] = trace(at, aggregate->argument);
    if (cut_aggregate_ends_with_cut(aggregate))
        at->of_column[aggregate->id] = CUT_CHANGES_CONTINUALLY;
}

/* Returns the dependence of the filters, of the parent alone or of all the other nodes. */
static cut_dependence trace_filters(tracing *at, const cut_plan *plan, bool of_parent) {
    cut_dependence latest = CUT_INDEPENDENT;
    CUT_EACH(column, plan->columns) {
        if (column->kind == CUT_KIND_POST_JOIN_FILTER && of_parent == !column->node->above)
            latest = CUT_MAX(latest, at->of_column[column - plan->columns.items]);
    }
    return latest;
}

/* A key that changes with the cut brings other rows, as a filter does. */
static cut_dependence trace_keys(const tracing *at, const cut_plan *plan) {
    cut_dependence latest = CUT_INDEPENDENT;
    CUT_EACH(node, plan->nodes) {
        CUT_EACH(part, (*node)->above_key.parts) latest = CUT_MAX(latest, at->of_column[*part]);
    }
    return CUT_MIN(latest, CUT_CHANGES_BY_CONDITION);
}

cut_time_steps cut_find_time_steps(const cut_plan *plan, cut_arena *arena) {
    tracing at = {.of_column = CUT_ZEROED(arena, cut_dependence, plan->columns.count),
                  .arena = arena};
    at.of_column[CUT_COLUMN_CUT] = CUT_CHANGES_CONTINUALLY;
    /* A node's aggregates are in the order of their columns. */
    size_t *next_aggregates = CUT_ZEROED(arena, size_t, plan->nodes.count);
    /* A shift by months jumps at the cut's own midnight too. */
    CUT_ARENA_PUSH(arena, at.steps.offsets_us, 0);
    for (cut_column_id id = CUT_FIRST_PLAN_COLUMN; (size_t)id < plan->columns.count; id++) {
        const cut_plan_column *column = &plan->columns.items[id];
        if (column->expression && !column->is_label)
            at.of_column[id] = trace(&at, column->expression);
        if (column->kind != CUT_KIND_AGGREGATE) continue;
        const cut_node *node = column->node;
        size_t *next = &next_aggregates[node->index];
        if (*next < node->features.aggregates.count &&
            node->features.aggregates.items[*next].id == id)
            trace_aggregate(&at, &node->features.aggregates.items[(*next)++]);
    }
    /* A filter below the parent changes values whose own formulas never read the cut. */
    cut_dependence below = trace_filters(&at, plan, false);
    cut_dependence of_keys = trace_keys(&at, plan);
    below = CUT_MAX(below, of_keys);
    cut_dependence of_parent = trace_filters(&at, plan, true);
    at.steps.of_steps = CUT_MAX(below, of_parent);
    for (size_t i = 0; i < plan->outputs.count; i++) {
        cut_column_id id = plan->outputs.items[i];
        cut_dependence own = CUT_MAX(at.of_column[id], below);
        bool steps = own != CUT_INDEPENDENT && own != CUT_CHANGES_CONTINUALLY &&
                     !plan->columns.items[id].is_label;
        if (steps) at.steps.of_steps = CUT_MAX(at.steps.of_steps, own);
        if (steps || i <= cut_plan_parent(plan)->key.parts.count)
            CUT_ARENA_PUSH(arena, at.steps.stepping, id);
    }
    return at.steps;
}

bool cut_time_steps_between(const cut_time_steps *steps, int64_t earlier_us, int64_t later_us) {
    if (steps->of_steps == CUT_INDEPENDENT || earlier_us >= later_us) return false;
    CUT_EACH(offset_us, steps->offsets_us) {
        if (cut_floor_divide(earlier_us + *offset_us, CUT_DAY_US) !=
            cut_floor_divide(later_us + *offset_us, CUT_DAY_US))
            return true;
    }
    return steps->of_steps == CUT_CHANGES_BY_CONDITION;
}
