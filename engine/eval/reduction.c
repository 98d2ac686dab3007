#include "engine/eval/reduction.h"

#include "graph/aggregates/state.h"
#include "graph/cost.h"

static bool has_window(const cut_reduction *reduction, size_t index, cut_window window,
                       const cut_aggregate *aggregate) {
    return memcmp(&reduction->windows.items[index], &window, sizeof window) == 0 &&
           cut_window_frames_are_alike(&reduction->framed.items[index]->frame, &aggregate->frame);
}

/* Its index, or else their count. An entry's windows come together, so the newest go first. */
static size_t find_argument(const cut_reduction *reduction, const cut_expression *argument) {
    for (size_t i = reduction->arguments.count; i-- > 0;) {
        if (cut_expression_equal(reduction->arguments.items[i], argument)) return i;
    }
    return reduction->arguments.count;
}

static void add_measure(cut_reduction *reduction, cut_program *program,
                        const cut_aggregate *aggregate, cut_window window) {
    cut_measure measure = {.aggregate = aggregate};
    if (reduction->date == CUT_NO_COLUMN) window = CUT_ALL_TIME;
    while (measure.window < reduction->windows.count &&
           !has_window(reduction, measure.window, window, aggregate))
        measure.window++;
    if (measure.window == reduction->windows.count) {
        CUT_ARENA_PUSH(&program->arena, reduction->windows, window);
        CUT_ARENA_PUSH(&program->arena, reduction->framed, aggregate);
    }
    if (aggregate->argument) {
        measure.argument = find_argument(reduction, aggregate->argument);
        if (measure.argument == reduction->arguments.count)
            CUT_ARENA_PUSH(&program->arena, reduction->arguments, aggregate->argument);
        reduction->arguments_read_cut |= cut_expression_reads(aggregate->argument, CUT_COLUMN_CUT);
    }
    reduction->outputs_read_cut |= cut_aggregate_ends_with_cut(aggregate);
    CUT_ARENA_PUSH(&program->arena, reduction->measures, measure);
}

/* Adds the wanted outputs that the measures so far are enough for. */
static void add_outputs(cut_reduction *reduction, cut_program *program, const cut_wanted *wanted,
                        const cut_reductions *from, int64_t window_us) {
    CUT_EACH(output, from->outputs) {
        bool is_chosen = wanted->columns[output->id];
        CUT_EACH(aggregate, from->aggregates) {
            if (!is_chosen || window_us == CUT_EVERY_WINDOW) break;
            if (aggregate->window_us != window_us)
                is_chosen = !cut_expression_reads(output->expression, aggregate->id);
        }
        if (!is_chosen) continue;
        CUT_ARENA_PUSH(&program->arena, reduction->outputs, *output);
        reduction->outputs_read_cut |= cut_expression_reads(output->expression, CUT_COLUMN_CUT);
    }
}

void cut_reduction_add_features(cut_reduction *reduction, cut_program *program,
                                const cut_wanted *wanted, const cut_node *node) {
    const cut_plan *plan = program->plan;
    CUT_EACH(aggregate, node->features.aggregates) {
        if (wanted->columns[aggregate->id])
            add_measure(reduction, program, aggregate, cut_window_of_feature(plan, aggregate));
    }
    add_outputs(reduction, program, wanted, &node->features, CUT_EVERY_WINDOW);
}

void cut_reduction_add_labels(cut_reduction *reduction, cut_program *program,
                              const cut_wanted *wanted, const cut_node *node, int64_t window_us) {
    const cut_plan *plan = program->plan;
    CUT_EACH(aggregate, node->labels.aggregates) {
        if (!wanted->columns[aggregate->id] ||
            (window_us != CUT_EVERY_WINDOW && aggregate->window_us != window_us))
            continue;
        add_measure(reduction, program, aggregate,
                    cut_window_after(plan, aggregate->window_us ? aggregate->window_us
                                                                : plan->label_period.us));
    }
    add_outputs(reduction, program, wanted, &node->labels, window_us);
}

cut_column_id cut_reduction_add_count(cut_reduction *reduction, cut_program *program,
                                      cut_window window) {
    cut_aggregate *count = CUT_ARRAY(&program->arena, cut_aggregate, 1);
    *count = cut_row_count;
    count->id = cut_program_add_column(program, CUT_INT);
    add_measure(reduction, program, count, window);
    return count->id;
}

/* Decides which measures stored states can answer. Where many cuts share a key's rows, it is
 * cheaper to read them once than to walk the summaries for each cut. */
static void fit_stored_side(cut_program *program, cut_side *side, cut_reduction *reduction) {
    enum { CUTS_IN_A_SPINE = 4 };
    if (program->watches_cuts && reduction->date != CUT_NO_COLUMN)
        reduction->on_cut = cut_reduction_add_count(reduction, program, (cut_window){0, 0});
    cut_window *span = &side->timing.date;
    *span = (cut_window){CUT_FAR_US, -CUT_FAR_US};
    CUT_EACH(window, reduction->windows)
        *span = (cut_window){CUT_MIN(span->low, window->low), CUT_MAX(span->high, window->high)};
    bool all_read_little = true;
    CUT_EACH(measure, reduction->measures) {
        measure->is_summarized = cut_node_can_summarize(side->node, measure->aggregate) &&
                                 (!side->timing.heeds_known || side->table.layout.latest_known);
        if (measure->is_summarized)
            measure->definition = cut_aggregate_state_define(
                side->timing.heeds_known
                    ? cut_aggregate_of_known_rows(program->plan, side->node, measure->aggregate,
                                                  &program->arena)
                    : measure->aggregate,
                &program->arena);
        all_read_little &=
            measure->is_summarized || measure->aggregate->frame.kind == CUT_LAST_ROWS;
    }
    size_t cuts = program->axis.cuts ? program->axis.count : CUTS_IN_A_SPINE;
    if (all_read_little)
        side->most_key_rows = CUT_MIN(side->most_key_rows, program->limits.history_rows * cuts);
}

/* It has no stored states, but rows that all of some windows hold can still be added up once. A
 * merge of its runs could not tell the rows of one unnested record apart. */
static void fit_shared_side(cut_program *program, const cut_side *side, cut_reduction *reduction) {
    CUT_EACH(measure, reduction->measures) {
        const cut_aggregate *aggregate = measure->aggregate;
        measure->is_summarized =
            cut_aggregate_merges(aggregate) && !reduction->arguments_read_cut &&
            aggregate->frame.kind != CUT_LAST_ROWS && side->node->item_number == CUT_NO_COLUMN;
        if (measure->is_summarized)
            measure->definition = cut_aggregate_state_define(aggregate, &program->arena);
    }
}

static bool reads_whole_windows(const cut_side *side, const cut_reduction *reduction) {
    bool does = side->scratch || side->timing.heeds_known;
    CUT_EACH(measure, reduction->measures)
        does |= !measure->is_summarized || measure->aggregate->frame.kind == CUT_LAST_SESSION;
    return does;
}

void cut_flow_reduce(cut_flow *flow, cut_column_id key, cut_side *side, cut_reduction reduction) {
    if (!side->scratch) fit_stored_side(flow->program, side, &reduction);
    if (side->scratch && side->scratch->is_shared && side->scratch->is_windowed)
        fit_shared_side(flow->program, side, &reduction);
    if (cut_reduction_reads_cut(&reduction)) cut_flow_explode(flow);
    if (!flow->program->axis.cuts && flow->form == CUT_POINTS &&
        reads_whole_windows(side, &reduction))
        cut_flow_add(flow, CUT_STEP_GATHER);
    cut_flow_add_match(flow, CUT_STEP_REDUCE, key, side)->reduction = reduction;
}
