/* engine/audit/future_times.c: finds timestamps that lie after the cut in rows which count at it,
 * and follows each to the features that read it. */
#include "base/timestamp.h"
#include "engine/audit/auditor.h"
#include "engine/profile/variants.h"
#include "graph/sql/function.h"

#define REMEDY                                                                                     \
    "If it was filled in later, give it and the columns that came with it a `known_at`, or give "  \
    "its node a `version_key`. If it was known in advance, as a due date is, make its row's date " \
    "its `known_at`."

enum { FEWEST_PAST_TIMES = 20 };
#define LEAST_SHARE_OF_NEWEST 0.95

typedef struct {
    const cut_plan *plan;
    /* By id. A column depends on the timestamp if it reads that at all. It is exposed to it unless
     * some step on the way compares it with the cut, and then it `compares`. */
    bool *depends, *is_exposed, *compares;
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
    at->compares[id] = reads_any(expression, at->compares) ||
                       (reads_any(expression, at->is_exposed) && !at->is_exposed[id]);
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
                CUT_ZEROED(arena, bool, plan->columns.count),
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

/* A feature or a filter that has its flag set; or NULL. */
static const char *find_reader(const cut_auditor *at, const bool *reads) {
    CUT_EACH(id, at->features) {
        if (reads[*id]) return cut_plan_name(at->plan, *id);
    }
    CUT_EACH(column, at->plan->columns) {
        bool is_filter =
            column->kind == CUT_KIND_FILTER || column->kind == CUT_KIND_POST_JOIN_FILTER;
        if (is_filter && !column->is_label && reads[column - at->plan->columns.items])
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
    const char *reader = find_reader(at, found.is_exposed);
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

/* What the nodes below show of a timestamp. */
typedef struct {
    int64_t later_rows;
    const cut_node *followed; /* The child whose newest date it is; or NULL. */
} time_evidence;

static cut_status compare_with_child(cut_auditor *at, const cut_node *child, size_t index,
                                     size_t time_count, time_evidence *evidence, cut_error *err) {
    int64_t *totals = CUT_ZEROED(&at->arena, int64_t, time_count * CUT_COUNTS_OF_TIME);
    cut_pass pass = {at->request, at->observer, {CUT_COUNT_FUTURE_TIMES, child->index}};
    cut_status status = cut_pass_total(&pass, totals, err);
    const int64_t *counts = totals + index * CUT_COUNTS_OF_TIME;
    evidence->later_rows = CUT_MAX(evidence->later_rows, counts[CUT_LATER_TIMES]);
    if (counts[CUT_PAST_TIMES] >= FEWEST_PAST_TIMES &&
        (double)counts[CUT_NEWEST_TIMES] >= LEAST_SHARE_OF_NEWEST * (double)counts[CUT_PAST_TIMES])
        evidence->followed = child;
    return status;
}

static void report_comparison(cut_auditor *at, cut_column_id time, const char *reader,
                              time_evidence evidence) {
    const char *name = cut_plan_name(at->plan, time);
    if (evidence.followed) {
        cut_auditor_report(
            at, CUT_LEAKS, "compared_timestamp", time,
            "%s is the date of the newest row of %s, and %s compares it with the cut, which tells "
            "whether more rows will come. It is after the cut in %ld rows. Use the `max` of that "
            "node's date instead.",
            name, evidence.followed->name, reader, (long)evidence.later_rows);
    } else if (!cut_is_dated_child(at->plan->columns.items[time].node)) {
        cut_auditor_report(
            at, CUT_MAY_MISLEAD, "compared_timestamp", time,
            "%s is after the cut in %ld rows, and %s compares it with the cut. That leaks if it is "
            "overwritten, as the time of a last visit is; give its node a `version_key` then. If "
            "it is written once, as the end of a contract is, say when with `known_at`.",
            name, (long)evidence.later_rows, reader);
    }
}

/* `ended_at < cut_date` could be known at the cut, and `last_seen < cut_date` could not. The graph
 * does not tell them apart, but the data does where the time follows a child's newest row. */
static cut_status check_comparison(cut_auditor *at, const cut_column_ids *times, size_t index,
                                   int64_t later_rows, cut_error *err) {
    cut_column_id time = times->items[index];
    trace found = trace_time(at->plan, time, &at->arena);
    const char *reader = find_reader(at, found.compares);
    if (!reader || (later_rows > 0 && find_reader(at, found.is_exposed))) return CUT_OK;
    time_evidence evidence = {later_rows, NULL};
    cut_status status = CUT_OK;
    CUT_EACH(child, at->plan->columns.items[time].node->below) {
        if (status == CUT_OK && cut_is_dated_child(*child) &&
            cut_sees_node(at->request->audience, *child))
            status = compare_with_child(at, *child, index, times->count, &evidence, err);
    }
    if (status == CUT_OK && evidence.later_rows > 0) report_comparison(at, time, reader, evidence);
    return status;
}

/* 0 unless each of the sampled values is a time. */
static size_t count_later_texts(const cut_survey *survey, const cut_surveyed_column *column) {
    size_t later = 0;
    for (size_t slot = 0; column->type == CUT_STRING && slot < survey->sample.rows.count; slot++) {
        if (column->is_null[slot]) continue;
        cut_bytes text = cut_bytes_of_string(column->cells[slot].string);
        int64_t time_us = 0;
        if (!cut_timestamp_parse(text.bytes, text.size, NULL, &time_us)) return 0;
        later += time_us > survey->sample.rows.items[slot].cut_us;
    }
    return later;
}

void cut_check_times_in_text(cut_auditor *auditor, const cut_survey *survey) {
    for (size_t i = auditor->labels.count; i < survey->columns.count; i++) {
        const cut_surveyed_column *column = &survey->columns.items[i];
        size_t later = count_later_texts(survey, column);
        if (later == 0) continue;
        cut_auditor_report(auditor, CUT_MAY_MISLEAD, "future_timestamp", column->id,
                           "%s is a string that holds times, and %zu of %zu sampled rows have one "
                           "after the cut. Make its type `timestamp`, and audit again.",
                           cut_plan_name(auditor->plan, column->id), later,
                           survey->sample.rows.count);
    }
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
        status = check_comparison(auditor, &times, i, totals[i], err);
    }
    return status;
}
