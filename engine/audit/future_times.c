/* engine/audit/future_times.c: finds timestamps that lie after the cut in rows which count at it,
 * and follows each to the features that read it. */
#include "engine/audit/auditor.h"
#include "engine/profile/variants.h"
#include "graph/sql/function.h"

#define REMEDY                                                                                     \
    "If it was filled in later, give it and the columns that came with it a `known_at`, or give "  \
    "its node a `version_key`. If it was known in advance, as a due date is, make its row's date " \
    "its `known_at`."

typedef struct {
    const cut_plan *plan;
    /* By id. A column depends on the timestamp if it reads that at all. It is exposed to it unless
     * some step on the way compares it with the cut, which is taken to be a guard. */
    bool *depends, *is_exposed;
} trace;

static bool reads_any(const cut_expression *expression, const bool *flags) {
    for (size_t i = 0; i < expression->count; i++) {
        if (reads_any(expression->arguments[i], flags)) return true;
    }
    return expression->id != CUT_NO_COLUMN && flags[expression->id];
}

static bool compares_with_cut(const cut_expression *expression, const bool *depends) {
    for (size_t i = 0; i < expression->count; i++) {
        if (compares_with_cut(expression->arguments[i], depends)) return true;
    }
    return expression->type == CUT_BOOL && expression->count >= 2 &&
           expression->arguments[0]->type == CUT_TIMESTAMP &&
           cut_expression_reads(expression, CUT_COLUMN_CUT) && reads_any(expression, depends);
}

static void follow(const trace *at, cut_column_id id, const cut_expression *expression) {
    if (!expression) return;
    at->depends[id] = reads_any(expression, at->depends);
    at->is_exposed[id] =
        reads_any(expression, at->is_exposed) && !compares_with_cut(expression, at->depends);
}

static const cut_expression *expression_of(const cut_plan_column *column, cut_column_id id) {
    if (column->kind != CUT_KIND_AGGREGATE) return column->expression;
    const cut_reductions *lists[] = {&column->node->features, &column->node->labels};
    for (size_t i = 0; i < CUT_COUNT_OF(lists); i++) {
        CUT_EACH(aggregate, lists[i]->aggregates) {
            if (aggregate->id == id) return aggregate->argument;
        }
    }
    return NULL;
}

static trace trace_time(const cut_plan *plan, cut_column_id time, cut_arena *arena) {
    trace at = {plan, CUT_ZEROED(arena, bool, plan->columns.count),
                CUT_ZEROED(arena, bool, plan->columns.count)};
    at.depends[time] = at.is_exposed[time] = true;
    for (cut_column_id id = time + 1; (size_t)id < plan->columns.count; id++) {
        const cut_plan_column *column = &plan->columns.items[id];
        follow(&at, id, expression_of(column, id));
        /* The cut itself keeps back the rows whose date is later. */
        if (id == column->node->date_key) at.is_exposed[id] = false;
    }
    return at;
}

/* Returns whether there was any. */
static bool report_future_features(cut_auditor *at, const trace *found, cut_column_id time) {
    bool has_any = false;
    CUT_EACH(id, at->features) {
        cut_audited_column *column = &at->columns[*id];
        if (column->after_cut == 0 || !found->is_exposed[*id]) continue;
        has_any = true;
        if (column->is_reported) continue;
        column->is_reported = true;
        cut_auditor_report(
            at, CUT_LEAKS, "future_timestamp", *id,
            "%s is after the cut in %ld of %ld rows, so %s shows the future. " REMEDY,
            cut_plan_name(at->plan, *id), (long)column->after_cut, (long)at->rows,
            *id == time ? "it" : cut_plan_name(at->plan, time));
    }
    return has_any;
}

/* A feature or a filter that is exposed to the timestamp; or NULL. */
static const char *find_reader(const cut_auditor *at, const trace *found) {
    CUT_EACH(id, at->features) {
        if (found->is_exposed[*id]) return cut_plan_name(at->plan, *id);
    }
    CUT_EACH(column, at->plan->columns) {
        bool is_filter =
            column->kind == CUT_KIND_FILTER || column->kind == CUT_KIND_POST_JOIN_FILTER;
        if (is_filter && !column->is_label && found->is_exposed[column - at->plan->columns.items])
            return "a filter";
    }
    return NULL;
}

static bool is_read(const trace *found, cut_column_id time) {
    for (size_t id = (size_t)time + 1; id < found->plan->columns.count; id++) {
        if (found->depends[id]) return true;
    }
    return false;
}

static void report_time(cut_auditor *at, cut_column_id time, int64_t rows) {
    cut_arena arena = {0};
    trace found = trace_time(at->plan, time, &arena);
    const char *name = cut_plan_name(at->plan, time);
    const char *node = at->plan->columns.items[time].node->name;
    const char *reader = find_reader(at, &found);
    if (reader && !report_future_features(at, &found, time)) {
        cut_auditor_report(at, CUT_LEAKS, "future_timestamp", time,
                           "%s is after the cut in %ld rows of %s that count at it, and %s reads "
                           "it. " REMEDY,
                           name, (long)rows, node, reader);
    } else if (!reader && !is_read(&found, time)) {
        cut_auditor_report(
            at, CUT_MAY_MISLEAD, "future_timestamp", time,
            "%s is after the cut in %ld rows of %s that count at it. No feature reads "
            "it, but if it says when a row arrived or last changed, the other "
            "columns leak. Make it the node's `known_key` or `version_key` then, "
            "and otherwise remove it.",
            name, (long)rows, node);
    }
    cut_arena_free(&arena);
}

cut_status cut_check_future_times(cut_auditor *auditor, cut_error *err) {
    cut_column_ids times =
        cut_unvouched_times(auditor->plan, auditor->request->audience, &auditor->arena);
    if (times.count == 0) return CUT_OK;
    int64_t *totals = CUT_ZEROED(&auditor->arena, int64_t, times.count);
    cut_pass pass = {auditor->request, auditor->observer, {.kind = CUT_COUNT_FUTURE_TIMES}};
    cut_status status = cut_pass_total(&pass, totals, err);
    for (size_t i = 0; status == CUT_OK && i < times.count; i++) {
        if (totals[i] > 0) report_time(auditor, times.items[i], totals[i]);
    }
    return status;
}
