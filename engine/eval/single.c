/* engine/eval/single.c: evaluates a few keys, or one request, on the calling thread. */
#include "engine/eval/build.h"
#include "engine/eval/evaluator_parts.h"
#include "engine/eval/overlay.h"
#include "engine/eval/rows.h"
#include "engine/eval/ties.h"
#include "graph/change.h"
#include "state/tables/retractions.h"

static size_t count_streams(const cut_evaluator *evaluator) {
    size_t count = 0;
    CUT_EACH(node, evaluator->plan->nodes)
        count += cut_store_node_state(evaluator->store, *node)->streams.count;
    return count;
}

void cut_single_free(cut_single *single) {
    cut_reader_free(single->event_reader);
    cut_execution_free(single->execution);
    cut_program_free(single->program);
    *single = (cut_single){0};
}

void cut_single_move(cut_evaluator *evaluator) {
    cut_single *single = &evaluator->single;
    /* Its scratch tables have the order of the streams built in. */
    if (count_streams(evaluator) != single->streams) cut_single_free(single);
    if (!single->program) return;
    single->program->store = evaluator->store;
    CUT_EACH(use, single->program->tables)
        cut_store_point_table(evaluator->store, use->node, use->kind, &use->side->table);
}

static bool suits_cut(const cut_evaluator *evaluator, int64_t cut_us) {
    CUT_EACH(node, evaluator->plan->nodes) {
        if (evaluator->single.has_latest_rows[(*node)->index] !=
            cut_store_has_latest_rows(evaluator->store, evaluator->plan, *node, cut_us))
            return false;
    }
    return true;
}

static const bool *find_latest_rows(cut_program *program) {
    bool *has_them = CUT_ARRAY(&program->arena, bool, program->plan->nodes.count);
    CUT_EACH(node, program->plan->nodes)
        has_them[(*node)->index] =
            cut_store_has_latest_rows(program->store, program->plan, *node, program->first_cut_us);
    return has_them;
}

/* cut_us is INT64_MIN if it is not known yet. */
static cut_single *prepare(cut_evaluator *evaluator, int64_t cut_us) {
    cut_single *single = &evaluator->single;
    cut_arena_reset(&evaluator->scratch);
    if (single->program && suits_cut(evaluator, cut_us)) return single;
    cut_single_free(single);
    cut_program *program = single->program = cut_evaluator_new_program(evaluator, NULL);
    program->axis = (cut_axis){&single->cut, 1};
    program->first_cut_us = cut_us;
    single->has_latest_rows = find_latest_rows(program);
    CUT_ARENA_PUSH(&program->arena, program->outputs, program->known);
    /* It holds no lookup whole, so it reads nothing that could fail. */
    CUT_ASSERT(cut_program_build(program, &evaluator->wanted, true, &(cut_observer){0},
                                 &(cut_error){0}) == CUT_OK);
    single->execution = cut_execution_new(program, true);
    single->streams = count_streams(evaluator);
    if (!cut_plan_has_events(evaluator->plan)) return single;
    single->reach = cut_find_event_reach(evaluator->plan, &evaluator->wanted);
    single->events = cut_side_of_table(program, cut_plan_parent(evaluator->plan), CUT_TABLE_ROWS,
                                       (cut_timing){.date = CUT_ALL_TIME});
    single->event_reader = cut_reader_new(&program->limits);
    return single;
}

static int64_t value_of(const cut_batch *row, cut_column_id id) {
    return cut_batch_column(row, id)->cells[0].integer;
}

static void set_value(cut_batch *row, cut_column_id id, cut_type type, int64_t value,
                      cut_arena *arena) {
    cut_batch_put(row, cut_column_repeat(arena, id, type, (cut_cell){.integer = value}, 1), arena);
}

static int64_t place_of(const cut_column *key) {
    return cut_is_null(key, 0) ? cut_null_place(key->type)
                               : cut_key_place(key->type, key->cells[0]);
}

/* Lends the parent's row with that key until the next call; it has no rows if there is none. */
static cut_status find_stored_event(cut_evaluator *evaluator, const cut_column *key, cut_batch *out,
                                    cut_error *err) {
    cut_single *single = &evaluator->single;
    *out = (cut_batch){0};
    if (cut_is_null(key, 0)) return CUT_OK;
    cut_cell place = {.integer = place_of(key)};
    cut_reader_start(single->event_reader,
                     cut_table_bucket(&single->events->table, cut_bucket_of(place.integer)),
                     &cut_plan_parent(evaluator->plan)->stored, SIZE_MAX);
    cut_block block;
    cut_status status =
        cut_reader_fetch(single->event_reader, (cut_keys){1, &place, key->cells}, &block, err);
    if (status != CUT_OK || block.rows.rows == 0) return status;
    cut_batch rows = cut_without_retractions(&block.rows, &evaluator->scratch);
    if (rows.rows > 0) *out = cut_batch_slice(&rows, rows.rows - 1, 1, &evaluator->scratch);
    return CUT_OK;
}

static cut_status run_event(cut_evaluator *evaluator, cut_batch row, int64_t cut_us,
                            const cut_row_consumer *consumer, const cut_observer *observer,
                            cut_error *err) {
    cut_single *single = &evaluator->single;
    cut_program *program = single->program;
    cut_arena *arena = &evaluator->scratch;
    const cut_column *key = cut_batch_column(&row, cut_plan_parent(evaluator->plan)->key.id);
    set_value(&row, CUT_COLUMN_PLACE, CUT_INT, place_of(key), arena);
    set_value(&row, program->is_present, CUT_BOOL, !value_of(&row, CUT_COLUMN_GONE), arena);
    program->given = row;
    program->given_turn =
        cut_turn_of(&single->events->table.layout.stream_ranks, value_of(&row, CUT_COLUMN_STREAM),
                    value_of(&row, CUT_COLUMN_POSITION));
    single->cut.integer = cut_us;
    return cut_execution_run(single->execution, consumer, observer, err);
}

/* It has only its key. */
static cut_batch absent_event(const cut_plan *plan, cut_column key, cut_arena *arena) {
    const cut_node *parent = cut_plan_parent(plan);
    cut_batch row = {.rows = 1};
    CUT_EACH(id, parent->stored)
        cut_batch_put(&row, cut_column_of_nulls(arena, *id, cut_plan_type(plan, *id), 1), arena);
    cut_batch_put(&row, key, arena);
    cut_key_add_parts(plan, &parent->key, &row, arena);
    set_value(&row, CUT_COLUMN_GONE, CUT_BOOL, true, arena);
    return row;
}

static cut_status evaluate_stored_event(cut_evaluator *evaluator, cut_column key, int64_t now_us,
                                        const cut_row_consumer *consumer,
                                        const cut_observer *observer, cut_error *err) {
    cut_batch row;
    cut_status status = find_stored_event(evaluator, &key, &row, err);
    if (status != CUT_OK) return status;
    if (row.rows == 0 || value_of(&row, CUT_COLUMN_GONE))
        return run_event(evaluator, absent_event(evaluator->plan, key, &evaluator->scratch), now_us,
                         consumer, observer, err);
    status = cut_evaluator_check_request(evaluator, &row, 0, &evaluator->scratch, err);
    if (status != CUT_OK) return status;
    return run_event(evaluator, row, value_of(&row, cut_plan_parent(evaluator->plan)->date_key),
                     consumer, observer, err);
}

cut_status cut_evaluate_pairs(cut_evaluator *evaluator, const cut_slice *keys, int64_t cut_us,
                              const cut_row_consumer *consumer, const cut_observer *observer,
                              cut_error *err) {
    const cut_node *parent = cut_plan_parent(evaluator->plan);
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < keys->key_count; i++) {
        if (cut_node_is_keyed_by_entity(parent))
            status = cut_evaluator_check_entity(evaluator, keys->key_type, keys->keys[i], err);
    }
    if (status == CUT_OK) status = cut_evaluator_check_cut(evaluator, cut_us, err);
    if (status != CUT_OK) return status;
    cut_single *single = prepare(evaluator, parent->holds_events ? INT64_MIN : cut_us);
    cut_column given[] = {{.id = parent->key.id, .type = keys->key_type, .cells = keys->keys},
                          cut_int_column(CUT_COLUMN_PLACE, keys->places)};
    if (parent->holds_events)
        return evaluate_stored_event(evaluator, given[0], cut_us, consumer, observer, err);
    single->program->given = (cut_batch){keys->key_count, CUT_COUNT_OF(given), given};
    single->cut.integer = cut_us;
    return cut_execution_run(single->execution, consumer, observer, err);
}

cut_status cut_evaluate_pair(cut_evaluator *evaluator, cut_cell key, int64_t cut_us,
                             const cut_row_consumer *consumer, const cut_observer *observer,
                             cut_error *err) {
    cut_type type = cut_plan_type(evaluator->plan, cut_plan_parent(evaluator->plan)->key.id);
    cut_cell place = {.integer = cut_key_place(type, key)};
    cut_slice one = {.key_type = type, .key_count = 1, .keys = &key, .places = &place};
    return cut_evaluate_pairs(evaluator, &one, cut_us, consumer, observer, err);
}

/* A request takes the place of the stored row with its key, or else comes after all others. */
static void take_place(const cut_evaluator *evaluator, cut_batch *request, const cut_batch *stored,
                       cut_arena *arena) {
    const cut_node *parent = cut_plan_parent(evaluator->plan);
    bool replaces = stored->rows > 0;
    set_value(request, CUT_COLUMN_STREAM, CUT_INT,
              replaces ? value_of(stored, CUT_COLUMN_STREAM) : CUT_RECORDED_STREAM, arena);
    set_value(request, CUT_COLUMN_POSITION, CUT_INT,
              replaces ? value_of(stored, CUT_COLUMN_POSITION)
                       : cut_store_node_state(evaluator->store, parent)->recorded,
              arena);
    set_value(request, CUT_COLUMN_CHANGE, CUT_INT,
              replaces ? value_of(stored, CUT_COLUMN_CHANGE) + CUT_CHANGE_NEXT_REVISION : 0, arena);
}

cut_status cut_evaluate_request(cut_evaluator *evaluator, const cut_batch *row,
                                const cut_row_consumer *consumer, const cut_observer *observer,
                                cut_error *err) {
    const cut_node *parent = cut_plan_parent(evaluator->plan);
    int64_t cut_us = value_of(row, parent->date_key);
    cut_single *single = prepare(evaluator, cut_us);
    cut_arena *arena = &evaluator->scratch;
    cut_batch request = cut_batch_project(row, parent->stored.items, parent->stored.count, arena);
    cut_batch stored = {0};
    cut_status status = cut_evaluator_check_request(evaluator, &request, 0, arena, err);
    if (status == CUT_OK && single->reach.history)
        status =
            find_stored_event(evaluator, cut_batch_column(&request, parent->key.id), &stored, err);
    if (status != CUT_OK) return status;
    take_place(evaluator, &request, &stored, arena);
    if (single->reach.itself) status = cut_overlay_add(single->program, &request, arena, err);
    if (status == CUT_OK && stored.rows > 0 &&
        (single->reach.itself || value_of(&stored, parent->date_key) < cut_us)) {
        cut_batch retraction = cut_retractions_of(&stored, arena);
        status = cut_overlay_add(single->program, &retraction, arena, err);
    }
    if (status == CUT_OK) status = run_event(evaluator, request, cut_us, consumer, observer, err);
    cut_overlay_clear(single->program);
    return status;
}
