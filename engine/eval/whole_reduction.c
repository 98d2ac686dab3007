#include "engine/eval/whole_reduction.h"

#include "engine/eval/execution.h"
#include "engine/eval/reduced_table.h"

/* Sorting one row above, there and back, costs about as much as reducing so many rows. */
enum { ROWS_PER_SORTED_ROW = 8 };

static bool is_undated(const cut_wanted *wanted, const cut_node *node) {
    CUT_EACH(child, node->below) {
        if (wanted->nodes[(*child)->index] && !is_undated(wanted, *child)) return false;
    }
    return node->date_key == CUT_NO_COLUMN && node->version_key == CUT_NO_COLUMN &&
           node->known_key == CUT_NO_COLUMN && node->delayed.count == 0;
}

static double rows_of(const cut_program *program, const cut_node *node) {
    return (double)cut_store_node_state(program->store, node)->rows;
}

/* Of a node's rows, as if they were spread evenly over time. */
static double share_in_windows(const cut_program *program, const cut_node *node) {
    int64_t lookback_us = node->role == CUT_REDUCED ? cut_node_lookback_us(program->plan, node) : 0;
    const cut_node_state *state = cut_store_node_state(program->store, node);
    int64_t oldest_us = INT64_MAX;
    CUT_EACH(stream, state->streams) oldest_us = CUT_MIN(oldest_us, stream->oldest_us);
    if (lookback_us == 0 || node->date_key == CUT_NO_COLUMN || oldest_us >= state->newest_us)
        return 1;
    const cut_axis *axis = &program->axis;
    int64_t asked_us =
        lookback_us +
        (axis->cuts ? axis->cuts[axis->count - 1].integer - axis->cuts[0].integer : 0);
    return CUT_MIN((double)asked_us / (double)(state->newest_us - oldest_us), 1);
}

static double share_of_entities(const cut_program *program, const cut_node *above) {
    const cut_node *parent = cut_plan_parent(program->plan);
    if (!program->spine && !cut_slice_is_list(program->slice))
        return cut_slice_share(program->slice);
    size_t asked = program->spine ? program->spine_rows : program->slice->key_count;
    /* A parent with no source has no more entities than there are rows below it. */
    double entities = rows_of(program, cut_node_has_source(parent) ? parent : above);
    return CUT_MIN((double)asked / CUT_MAX(entities, 1), 1);
}

bool cut_should_reduce_whole(const cut_program *program, const cut_wanted *wanted,
                             const cut_node *node) {
    if (program->trace || cut_plan_has_events(program->plan) ||
        (program->axis.count != 1 && !is_undated(wanted, node)))
        return false;
    const cut_node *above = node->above;
    while (above->role == CUT_LOOKED_UP) above = above->above;
    double sorted_rows = rows_of(program, above) * share_in_windows(program, above) *
                         share_of_entities(program, above);
    return sorted_rows >= 4 * (double)program->limits.batch_rows &&
           rows_of(program, node) <= ROWS_PER_SORTED_ROW * sorted_rows;
}

cut_flow cut_whole_reduction_begin(const cut_program *outer, const cut_node *node) {
    /* For a spine. A flow over two cuts shows by its form whether it depends on them. */
    static const cut_cell any_cuts[] = {{.integer = 0}, {.integer = 1}};
    cut_program *program = cut_program_new_within(outer);
    program->axis = outer->axis.cuts ? outer->axis : (cut_axis){any_cuts, CUT_COUNT_OF(any_cuts)};
    program->first_cut_us = outer->first_cut_us;
    program->watches_cuts = outer->watches_cuts;
    return cut_flow_of_first_side(program, node->above_key.id);
}

/* It has its own name and fraction in the progress. */
typedef struct {
    const cut_observer *observer;
    cut_program *outer;
    cut_error activity;
    bool is_cancelled;
} reporting;

static bool pass_progress_on(void *context, const char *activity, int64_t rows, double fraction) {
    (void)activity;
    reporting *at = context;
    const cut_observer *observer = at->observer;
    at->is_cancelled |=
        observer->progress &&
        !observer->progress(observer->context, at->activity.message, rows, fraction);
    return !at->is_cancelled;
}

/* Its only warning is of rows on a cut, which is given once. */
static void pass_warning_on(void *context, const char *message) {
    reporting *at = context;
    if (at->outer->watches_cuts) cut_warn(at->observer, "%s", message);
    at->outer->watches_cuts = false;
}

static cut_status execute(cut_program *program, reporting *at, cut_error *err) {
    cut_program_prune(program);
    cut_execution *execution = cut_execution_new(program, false);
    cut_status status =
        cut_execution_run(execution, &(cut_row_consumer){0},
                          &(cut_observer){at, pass_warning_on, pass_progress_on}, err);
    cut_execution_free(execution);
    return status;
}

static void free_table(void *table) { cut_reduced_table_free(table); }

cut_status cut_whole_reduction_run(cut_flow *flow, cut_program *outer, const cut_observer *observer,
                                   cut_reduced_table **out, cut_error *err) {
    cut_program *program = flow->program;
    const cut_step *reduce = flow->stage->first;
    *out = NULL;
    if (flow->form != CUT_TIMELESS) {
        cut_program_free(program);
        return CUT_OK;
    }
    CUT_EACH(output, reduce->reduction.outputs)
        CUT_ARENA_PUSH(&program->arena, program->outputs, output->id);
    cut_reduced_table *table =
        cut_reduced_table_new(program, flow->key, &reduce->reduction.outputs);
    cut_flow_end_in_table(flow, table);
    reporting at = {observer, outer, {""}, false};
    cut_error_set(&at.activity, "reducing %s", reduce->side->node->name);
    cut_status status = execute(program, &at, err);
    cut_program_free(program);
    if (status != CUT_OK) {
        cut_reduced_table_free(table);
        return at.is_cancelled ? CUT_FAIL(err, CUT_CANCELLED, "cancelled") : CUT_OK;
    }
    CUT_ARENA_PUSH(&outer->arena, outer->owned, (cut_owned){table, free_table});
    *out = table;
    return CUT_OK;
}
