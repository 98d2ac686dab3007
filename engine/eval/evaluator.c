/* engine/eval/evaluator.c: engine/eval/evaluator.h, as programs that are built and run. */
#include "engine/eval/evaluator.h"
#include "base/timestamp.h"
#include "engine/eval/broadcast.h"
#include "engine/eval/build.h"
#include "engine/eval/execution.h"
#include "engine/eval/rows.h"

struct cut_evaluator {
    const cut_store *store;
    const cut_plan *plan;
    cut_column_ids columns;
    cut_wanted wanted;
    const int64_t *last_final_us;
    int64_t earliest_cut_us; /* An earlier one needs rows that retention dropped from this node. */
    const cut_node *thinned;

    /* For one pair, which is the commonest request and the one that must be quickest. */
    cut_program *single;
    cut_execution *single_execution;
    cut_cell single_cut;
    size_t single_streams; /* How many the store had when that was built. */
    cut_arena arena, scratch;
};

static void find_earliest_cut(cut_evaluator *evaluator) {
    const cut_plan *plan = evaluator->plan;
    evaluator->earliest_cut_us = INT64_MIN;
    CUT_EACH(node, plan->nodes) {
        int64_t dropped_us = cut_store_node_state(evaluator->store, *node)->upkeep.dropped_us;
        if (dropped_us == INT64_MIN || !cut_sees_node(evaluator->wanted.audience, *node)) continue;
        int64_t earliest_us = dropped_us + 1 - cut_window_before(plan, plan->compute_period.us).low;
        if (evaluator->wanted.audience.labels && cut_node_leads_to_labels(*node))
            earliest_us = INT64_MAX;
        if (earliest_us <= evaluator->earliest_cut_us) continue;
        evaluator->earliest_cut_us = earliest_us;
        evaluator->thinned = *node;
    }
}

cut_status cut_evaluator_check_cut(const cut_evaluator *evaluator, int64_t cut_us, cut_error *err) {
    if (cut_us >= evaluator->earliest_cut_us) return CUT_OK;
    const char *name = evaluator->thinned->name;
    cut_error remedy;
    cut_error_set(&remedy, "change the graph back");
    if (cut_timestamp_fits(evaluator->earliest_cut_us))
        cut_error_set(&remedy, "ask for %s or later",
                      cut_time_text_of(evaluator->earliest_cut_us).text);
    return CUT_FAIL(
        err, CUT_BAD_REQUEST,
        "the cut %s needs rows of %s that retention has dropped; %s, or read them again "
        "with --rebuild %s",
        cut_time_text_of(cut_us).text, name, remedy.message, name);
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

static size_t count_streams(const cut_evaluator *evaluator) {
    size_t count = 0;
    CUT_EACH(node, evaluator->plan->nodes)
        count += cut_store_node_state(evaluator->store, *node)->streams.count;
    return count;
}

static void free_program(cut_program *program) {
    if (!program) return;
    CUT_EACH(broadcast, program->broadcasts) cut_broadcast_free(*broadcast);
    cut_program_free(program);
}

static void drop_single(cut_evaluator *evaluator) {
    cut_execution_free(evaluator->single_execution);
    free_program(evaluator->single);
    evaluator->single_execution = NULL;
    evaluator->single = NULL;
}

void cut_evaluator_move(cut_evaluator *evaluator, const cut_store *store) {
    evaluator->store = store;
    find_earliest_cut(evaluator);
    /* Its scratch tables have the order of the streams built in. */
    if (count_streams(evaluator) != evaluator->single_streams) drop_single(evaluator);
    if (!evaluator->single) return;
    evaluator->single->store = store;
    CUT_EACH(use, evaluator->single->tables)
        cut_store_point_table(store, use->node, use->kind, use->table);
}

void cut_evaluator_free(cut_evaluator *evaluator) {
    if (!evaluator) return;
    drop_single(evaluator);
    cut_arena_free(&evaluator->arena);
    cut_arena_free(&evaluator->scratch);
    free(evaluator);
}

void cut_evaluator_set_final_cuts(cut_evaluator *evaluator, const int64_t *last_final_us) {
    evaluator->last_final_us = last_final_us;
}

const cut_column_ids *cut_evaluator_columns(const cut_evaluator *evaluator) {
    return &evaluator->columns;
}

static cut_column_id entity_key(const cut_evaluator *evaluator) {
    return cut_plan_parent(evaluator->plan)->key.id;
}

static cut_program *new_program(const cut_evaluator *evaluator, const cut_observer *observer) {
    cut_program *program = cut_program_new(evaluator->store, evaluator->plan);
    CUT_EACH(id, evaluator->columns) CUT_ARENA_PUSH(&program->arena, program->outputs, *id);
    CUT_ASSERT(evaluator->last_final_us || !evaluator->wanted.audience.labels);
    if (evaluator->wanted.audience.labels) program->last_final_us = evaluator->last_final_us;
    program->watches_cuts =
        observer && observer->warn && evaluator->plan->closed == CUT_CLOSED_NEITHER;
    return program;
}

/* Frees the program. */
static cut_status build_and_run(const cut_evaluator *evaluator, cut_program *program,
                                const cut_row_consumer *consumer, const cut_observer *observer,
                                cut_error *err) {
    cut_status status = cut_program_build(program, &evaluator->wanted, program->spine != NULL, err);
    if (status == CUT_OK) {
        cut_execution *execution = cut_execution_new(program, false);
        status = cut_execution_run(execution, consumer, observer, err);
        cut_execution_free(execution);
    }
    free_program(program);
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

cut_status cut_evaluate_cuts(cut_evaluator *evaluator, const int64_t *cuts_us, size_t cut_count,
                             const cut_slice *slice, const cut_row_consumer *consumer,
                             const cut_observer *observer, cut_error *err) {
    cut_status status = cut_check_slice(evaluator->store, slice, err);
    if (status == CUT_OK && cut_count > 0)
        status = cut_evaluator_check_cut(evaluator, cuts_us[0], err);
    if (status != CUT_OK || cut_count == 0) return status;
    cut_program *program = new_program(evaluator, observer);
    cut_cell *cuts = CUT_ARRAY(&program->arena, cut_cell, cut_count);
    for (size_t i = 0; i < cut_count; i++) cuts[i].integer = cuts_us[i];
    program->axis = (cut_axis){cuts, cut_count};
    slice = program->slice = slice ? slice : cut_store_slice(evaluator->store);
    if (cut_slice_is_list(slice)) {
        program->given.rows = slice->key_count;
        cut_batch_put(&program->given,
                      (cut_column){.id = entity_key(evaluator),
                                   .type = cut_plan_type(evaluator->plan, entity_key(evaluator)),
                                   .cells = slice->keys},
                      &program->arena);
        cut_batch_put(&program->given, cut_int_column(CUT_COLUMN_PLACE, slice->places),
                      &program->arena);
    }
    return build_and_run(evaluator, program, consumer, observer, err);
}

static cut_status check_key(const cut_evaluator *evaluator, cut_type type, cut_cell key,
                            cut_error *err) {
    if (cut_slice_holds(cut_store_slice(evaluator->store), type, key)) return CUT_OK;
    char text[CUT_VALUE_TEXT_BYTES];
    cut_bytes written = type == CUT_STRING ? cut_bytes_of_string(key.string)
                                           : (cut_bytes){text, cut_value_format(type, key, text)};
    cut_error asked;
    cut_error_set(&asked, "the key %s", cut_quote(written).text);
    return refuse_outside(evaluator->store, asked.message, err);
}

cut_status cut_evaluate_pair(cut_evaluator *evaluator, cut_cell key, int64_t cut_us,
                             const cut_row_consumer *consumer, const cut_observer *observer,
                             cut_error *err) {
    cut_type type = cut_plan_type(evaluator->plan, entity_key(evaluator));
    cut_status status = check_key(evaluator, type, key, err);
    if (status == CUT_OK) status = cut_evaluator_check_cut(evaluator, cut_us, err);
    if (status != CUT_OK) return status;
    if (!evaluator->single) {
        cut_program *program = evaluator->single = new_program(evaluator, NULL);
        program->axis = (cut_axis){&evaluator->single_cut, 1};
        CUT_ARENA_PUSH(&program->arena, program->outputs, program->known);
        /* It holds no lookup whole, so it reads nothing that could fail. */
        CUT_ASSERT(cut_program_build(program, &evaluator->wanted, true, err) == CUT_OK);
        evaluator->single_execution = cut_execution_new(program, true);
        evaluator->single_streams = count_streams(evaluator);
    }
    cut_cell place = {.integer = cut_key_place(type, key)};
    cut_column given[] = {{.id = entity_key(evaluator), .type = type, .cells = &key},
                          cut_int_column(CUT_COLUMN_PLACE, &place)};
    evaluator->single->given = (cut_batch){1, CUT_COUNT_OF(given), given};
    evaluator->single_cut.integer = cut_us;
    return cut_execution_run(evaluator->single_execution, consumer, observer, err);
}

/* Its shape is the cut, the row's number, and the passed columns. */
static void add_spine_table(const cut_evaluator *evaluator, cut_program *program,
                            const cut_spine *spine) {
    program->spine = cut_program_add_scratch(program, entity_key(evaluator), CUT_POINTS);
    cut_layout *layout = &program->spine->layout;
    cut_layout_order_by(layout, program->from);
    layout->shape = (cut_batch){0, spine->passed_count + 2,
                                CUT_ARRAY(&program->arena, cut_column, spine->passed_count + 2)};
    layout->shape.columns[0] = cut_int_column(program->from, NULL);
    layout->shape.columns[1] = cut_int_column(program->row, NULL);
    CUT_ARENA_PUSH(&program->arena, program->outputs, program->known);
    for (size_t i = 0; i < spine->passed_count; i++) {
        cut_column_id id = cut_program_add_column(program, spine->passed_types[i]);
        layout->shape.columns[2 + i] = (cut_column){.id = id, .type = spine->passed_types[i]};
        CUT_ARENA_PUSH(&program->arena, program->outputs, id);
    }
}

/* Gives the caller's rows the program's ids, numbers them, and leaves out those outside the slice.
 */
static cut_status adopt_rows(cut_evaluator *evaluator, cut_program *program, const cut_slice *slice,
                             cut_batch *rows, cut_error *err) {
    cut_arena *arena = &evaluator->scratch;
    const cut_column *keys = &rows->columns[0];
    uint32_t *kept = CUT_ARRAY(arena, uint32_t, rows->rows);
    size_t count = 0;
    for (uint32_t row = 0; row < rows->rows; row++) {
        bool is_null = cut_is_null(keys, row);
        if (!slice && !is_null && check_key(evaluator, keys->type, keys->cells[row], err) != CUT_OK)
            return CUT_BAD_REQUEST;
        if (is_null ? !cut_slice_holds_null(slice)
                    : !cut_slice_holds(slice, keys->type, keys->cells[row]))
            continue;
        if (cut_evaluator_check_cut(evaluator, rows->columns[1].cells[row].integer, err) != CUT_OK)
            return CUT_BAD_REQUEST;
        kept[count++] = row;
    }
    *rows = cut_batch_gather(rows, kept, count, arena);
    rows->columns[0].id = entity_key(evaluator);
    rows->columns[1].id = program->from;
    for (size_t i = 2; i < rows->width; i++)
        rows->columns[i].id = program->spine->layout.shape.columns[i].id;
    cut_column numbers = cut_column_new(arena, program->row, CUT_INT, count);
    for (size_t row = 0; row < count; row++)
        numbers.cells[row].integer = (int64_t)program->spine_rows++;
    cut_batch_put(rows, numbers, arena);
    cut_place_rows(program->spine, false, rows, arena);
    return CUT_OK;
}

static cut_status read_spine(cut_evaluator *evaluator, cut_program *program, const cut_spine *spine,
                             const cut_slice *slice, const cut_observer *observer, cut_error *err) {
    cut_feeder feeder = {0};
    cut_batch rows;
    cut_status status = CUT_OK;
    while (status == CUT_OK && (status = spine->read(spine->context, &rows, err)) == CUT_OK &&
           rows.rows > 0) {
        cut_arena_reset(&evaluator->scratch);
        status = adopt_rows(evaluator, program, slice, &rows, err);
        if (status == CUT_OK)
            status = cut_feeder_add(&feeder, &program->spine->layout, &rows,
                                    program->limits.segment_bytes, &program->spine->unsorted, err);
        if (status == CUT_OK)
            status =
                cut_progress(observer, "reading the spine", (int64_t)program->spine_rows, -1, err);
    }
    if (status == CUT_OK) status = cut_feeder_flush(&feeder, &program->spine->unsorted, err);
    cut_feeder_free(&feeder);
    return status;
}

cut_status cut_evaluate_spine(cut_evaluator *evaluator, const cut_spine *spine,
                              const cut_slice *slice, const cut_row_consumer *consumer,
                              const cut_observer *observer, cut_error *err) {
    cut_program *program = new_program(evaluator, observer);
    add_spine_table(evaluator, program, spine);
    cut_status status = cut_check_slice(evaluator->store, slice, err);
    if (status == CUT_OK) status = read_spine(evaluator, program, spine, slice, observer, err);
    if (status == CUT_OK) return build_and_run(evaluator, program, consumer, observer, err);
    free_program(program);
    return status;
}
