/* engine/eval/evaluation.c: what all of an evaluator's calls share, and those that scan the store.
 */
#include "base/timestamp.h"
#include "engine/eval/build.h"
#include "engine/eval/evaluator_parts.h"
#include "engine/eval/rows.h"

static void find_earliest_cut(cut_evaluator *evaluator) {
    const cut_plan *plan = evaluator->plan;
    evaluator->earliest_cut_us = INT64_MIN;
    CUT_EACH(node, plan->nodes) {
        int64_t dropped_us = cut_store_node_state(evaluator->store, *node)->upkeep.dropped_us;
        if (dropped_us == INT64_MIN || !cut_sees_node(evaluator->wanted.audience, *node)) continue;
        int64_t earliest_us =
            dropped_us + 1 - cut_window_before(plan, cut_node_lookback_us(plan, *node)).low;
        if (!(*node)->above) earliest_us = dropped_us + 1;
        if (evaluator->wanted.audience.labels && cut_node_leads_to_labels(*node))
            earliest_us = INT64_MAX;
        if (earliest_us <= evaluator->earliest_cut_us) continue;
        evaluator->earliest_cut_us = earliest_us;
        evaluator->thinned = *node;
    }
}

int64_t cut_evaluator_earliest_cut(const cut_evaluator *evaluator) {
    return evaluator->earliest_cut_us;
}

cut_status cut_evaluator_check_cut(const cut_evaluator *evaluator, int64_t cut_us, cut_error *err) {
    if (cut_us >= evaluator->earliest_cut_us) return CUT_OK;
    const char *name = cut_node_base(evaluator->thinned)->name;
    cut_error remedy;
    cut_error_set(&remedy, "change the graph back");
    if (cut_timestamp_fits(evaluator->earliest_cut_us))
        cut_error_set(&remedy, cut_us == INT64_MIN ? "start with --from %s" : "ask for %s or later",
                      cut_time_text_of(evaluator->earliest_cut_us).text);
    cut_error need = {"the earliest events need"};
    if (cut_us != INT64_MIN)
        cut_error_set(&need, "the cut %s needs", cut_time_text_of(cut_us).text);
    cut_error other_remedy = {""};
    if (cut_store_node_state(evaluator->store, evaluator->thinned)->recorded == 0)
        cut_error_set(&other_remedy, ", or read them again with --rebuild %s", name);
    return CUT_FAIL(err, CUT_BAD_REQUEST, "%s rows of %s that retention has dropped; %s%s",
                    need.message, name, remedy.message, other_remedy.message);
}

cut_evaluator *cut_evaluator_new(const cut_store *store, const cut_plan *plan,
                                 const cut_column_ids *columns, cut_audience audience) {
    cut_evaluator *evaluator = cut_alloc(1, sizeof *evaluator);
    *evaluator = (cut_evaluator){.store = store, .plan = plan};
    if (!columns) columns = &plan->outputs;
    CUT_EACH(id, *columns) {
        if (cut_sees_column(audience, &plan->columns.items[*id]))
            CUT_ARENA_PUSH(&evaluator->arena, evaluator->columns, *id);
    }
    evaluator->wanted = cut_find_wanted(plan, &evaluator->columns, audience, &evaluator->arena);
    find_earliest_cut(evaluator);
    return evaluator;
}

cut_evaluator *cut_evaluator_of_keys(const cut_store *store) {
    const cut_plan *plan = cut_store_plan(store);
    cut_column_ids keys = {.items = plan->outputs.items,
                           .count = 1 + cut_plan_parent(plan)->key.parts.count};
    cut_evaluator *evaluator = cut_evaluator_new(store, plan, &keys, (cut_audience){0});
    evaluator->wanted = cut_want_only(plan, &keys, &evaluator->arena);
    return evaluator;
}

void cut_evaluator_move(cut_evaluator *evaluator, const cut_store *store) {
    evaluator->store = store;
    find_earliest_cut(evaluator);
    cut_single_move(evaluator);
}

void cut_evaluator_free(cut_evaluator *evaluator) {
    if (!evaluator) return;
    cut_single_free(&evaluator->single);
    cut_arena_free(&evaluator->arena);
    cut_arena_free(&evaluator->scratch);
    free(evaluator);
}

void cut_evaluator_set_final_cuts(cut_evaluator *evaluator, const int64_t *last_final_us) {
    evaluator->last_final_us = last_final_us;
}

void cut_evaluator_ignore_known_keys(cut_evaluator *evaluator) {
    evaluator->wanted.ignores_known_keys = true;
}

/* A column that is not wanted would keep a value that is not known yet. */
void cut_evaluator_set_trace(cut_evaluator *evaluator, const cut_trace *trace) {
    evaluator->trace = trace;
    for (cut_column_id aggregate = 0; aggregate < trace->first_place; aggregate++) {
        CUT_EACH(id, trace->kept[aggregate]) evaluator->wanted.columns[*id] = true;
    }
}

const cut_column_ids *cut_evaluator_columns(const cut_evaluator *evaluator) {
    return &evaluator->columns;
}

cut_program *cut_evaluator_new_program(const cut_evaluator *evaluator,
                                       const cut_observer *observer) {
    cut_program *program = cut_program_new(evaluator->store, evaluator->plan);
    CUT_EACH(id, evaluator->columns) CUT_ARENA_PUSH(&program->arena, program->outputs, *id);
    CUT_ASSERT(evaluator->last_final_us || !evaluator->wanted.audience.labels);
    if (evaluator->wanted.audience.labels) program->last_final_us = evaluator->last_final_us;
    program->trace = evaluator->trace;
    program->watches_cuts = observer && observer->warn &&
                            evaluator->plan->closed == CUT_CLOSED_NEITHER &&
                            !cut_plan_has_events(evaluator->plan);
    return program;
}

cut_status cut_evaluator_run_program(const cut_evaluator *evaluator, cut_program *program,
                                     const cut_row_consumer *consumer, const cut_observer *observer,
                                     cut_error *err) {
    cut_status status =
        cut_program_build(program, &evaluator->wanted, program->spine != NULL, observer, err);
    if (status == CUT_OK) {
        cut_execution *execution = cut_execution_new(program, false);
        status = cut_execution_run(execution, consumer, observer, err);
        cut_execution_free(execution);
    }
    cut_program_free(program);
    return status;
}

static cut_status refuse_outside(const cut_store *store, const char *asked, cut_error *err) {
    cut_buffer held = {0};
    cut_slice_describe(cut_store_slice(store), &held);
    cut_error_set(err,
                  "the store holds a slice, %s, and %s reaches outside it; ask for less, or widen "
                  "the store by ingesting with a wider slice",
                  cut_buffer_text(&held), asked);
    cut_buffer_free(&held);
    return CUT_BAD_REQUEST;
}

cut_status cut_check_slice(const cut_store *store, const cut_slice *slice, cut_error *err) {
    if (!slice || cut_slice_within(slice, cut_store_slice(store))) return CUT_OK;
    cut_buffer asked = {0};
    cut_buffer_add_text(&asked, "the slice of ");
    cut_slice_describe(slice, &asked);
    cut_status status = refuse_outside(store, cut_buffer_text(&asked), err);
    cut_buffer_free(&asked);
    return status;
}

static void give_keys(cut_program *program, const cut_slice *list) {
    cut_column_id key = cut_plan_parent(program->plan)->key.id;
    program->given.rows = list->key_count;
    cut_batch_put(
        &program->given,
        (cut_column){.id = key, .type = cut_plan_type(program->plan, key), .cells = list->keys},
        &program->arena);
    cut_batch_put(&program->given, cut_int_column(CUT_COLUMN_PLACE, list->places), &program->arena);
}

cut_status cut_evaluate_cuts(cut_evaluator *evaluator, const int64_t *cuts_us, size_t cut_count,
                             const cut_slice *slice, const cut_row_consumer *consumer,
                             const cut_observer *observer, cut_error *err) {
    cut_status status = cut_check_slice(evaluator->store, slice, err);
    if (status == CUT_OK && cut_count > 0)
        status = cut_evaluator_check_cut(evaluator, cuts_us[0], err);
    if (status != CUT_OK || cut_count == 0) return status;
    cut_program *program = cut_evaluator_new_program(evaluator, observer);
    cut_cell *cuts = CUT_ARRAY(&program->arena, cut_cell, cut_count);
    for (size_t i = 0; i < cut_count; i++) cuts[i].integer = cuts_us[i];
    program->axis = (cut_axis){cuts, cut_count};
    program->first_cut_us = cuts_us[0];
    slice = program->slice = slice ? slice : cut_store_slice(evaluator->store);
    if (cut_slice_is_list(slice)) give_keys(program, slice);
    return cut_evaluator_run_program(evaluator, program, consumer, observer, err);
}

cut_status cut_evaluate_events(cut_evaluator *evaluator, cut_event_choice events,
                               const cut_slice *slice, const cut_row_consumer *consumer,
                               const cut_observer *observer, cut_error *err) {
    cut_status status = cut_check_slice(evaluator->store, slice, err);
    if (status == CUT_OK) status = cut_evaluator_check_cut(evaluator, events.first_us, err);
    if (status != CUT_OK) return status;
    cut_program *program = cut_evaluator_new_program(evaluator, observer);
    slice = program->slice = slice ? slice : cut_store_slice(evaluator->store);
    if (!events.keys && cut_slice_is_list(slice) &&
        cut_node_is_keyed_by_entity(cut_plan_parent(evaluator->plan)))
        events.keys = slice;
    program->events = events;
    if (events.keys) give_keys(program, events.keys);
    return cut_evaluator_run_program(evaluator, program, consumer, observer, err);
}

cut_status cut_evaluator_check_entity(const cut_evaluator *evaluator, cut_type type, cut_cell key,
                                      cut_error *err) {
    if (cut_slice_holds(cut_store_slice(evaluator->store), type, key)) return CUT_OK;
    char text[CUT_VALUE_TEXT_BYTES];
    cut_bytes written = type == CUT_STRING ? cut_bytes_of_string(key.string)
                                           : (cut_bytes){text, cut_value_format(type, key, text)};
    cut_error asked;
    cut_error_set(&asked, "the key %s", cut_quote(written).text);
    return refuse_outside(evaluator->store, asked.message, err);
}

cut_status cut_evaluator_check_request(const cut_evaluator *evaluator, const cut_batch *rows,
                                       size_t row, cut_arena *arena, cut_error *err) {
    const cut_node *parent = cut_plan_parent(evaluator->plan);
    cut_status status = cut_evaluator_check_cut(
        evaluator, cut_batch_column(rows, parent->date_key)->cells[row].integer, err);
    if (status != CUT_OK || !cut_store_slice(evaluator->store)) return status;
    cut_batch one = cut_batch_slice(rows, row, 1, arena);
    cut_key_add_column(&parent->entity, &one, arena);
    const cut_column *entity = cut_batch_column(&one, parent->entity.id);
    return cut_is_null(entity, 0)
               ? CUT_OK
               : cut_evaluator_check_entity(evaluator, entity->type, entity->cells[0], err);
}
