#include "engine/profile/pass.h"

#include "engine/inspect/inspection.h"
#include "engine/profile/variants.h"

#include <pthread.h>

cut_snapshot_request cut_request_in_period(const cut_snapshot_request *request,
                                           cut_period *period) {
    cut_snapshot_request narrowed = *request;
    narrowed.cuts = (cut_times){&period->cut_us, 1, 1};
    if (!cut_plan_has_events(cut_request_plan(request))) return narrowed;
    narrowed.has_given_cuts = false;
    narrowed.events.has_first = period->cut_us != INT64_MIN;
    narrowed.events.first_us = period->cut_us;
    narrowed.events.has_last = period->until_us != INT64_MIN;
    narrowed.events.last_us = narrowed.events.has_last ? period->until_us - 1 : 0;
    if (!narrowed.events.has_first) narrowed.cuts = request->cuts;
    return narrowed;
}

/* Of the cut and the parts of the key. */
static size_t count_key_columns(const cut_plan *plan) {
    return 1 + cut_plan_parent(plan)->key.parts.count;
}

cut_column_ids cut_requested_values(const cut_snapshot_request *request, cut_arena *arena) {
    const cut_plan *plan = cut_request_plan(request);
    const cut_column_ids *all = request->columns.count > 0 ? &request->columns : &plan->outputs;
    cut_column_ids values = {0};
    for (size_t i = count_key_columns(plan); i < all->count; i++) {
        if (cut_sees_column(request->audience, &plan->columns.items[all->items[i]]))
            CUT_ARENA_PUSH(arena, values, all->items[i]);
    }
    return values;
}

static cut_snapshot_request *copy_request(const cut_pass *pass, const cut_column_ids *columns) {
    const cut_snapshot_request *asked = pass->request;
    cut_snapshot_request *copy = cut_inspection_request(&(cut_inspection){.request = asked});
    copy->columns.count = 0;
    copy->variant = pass->variant;
    if (columns->count == 0) return copy;
    const cut_plan *plan = cut_request_plan(asked);
    for (size_t i = 0; i < count_key_columns(plan); i++)
        CUT_ARENA_PUSH(&copy->arena, copy->columns, plan->outputs.items[i]);
    CUT_EACH(id, *columns) CUT_ARENA_PUSH(&copy->arena, copy->columns, *id);
    return copy;
}

typedef struct {
    cut_pass_consumer consumer;
    size_t key_columns, width;
    pthread_mutex_t lock;
} running;

static cut_status hand_over(void *context, const cut_batch *rows, cut_buffer *out, cut_error *err) {
    (void)out, (void)err;
    running *at = context;
    cut_batch keys = {rows->rows, at->key_columns, rows->columns};
    cut_batch values = {rows->rows, at->width - at->key_columns, rows->columns + at->key_columns};
    pthread_mutex_lock(&at->lock);
    at->consumer.take(at->consumer.context, &keys, &values);
    pthread_mutex_unlock(&at->lock);
    return CUT_OK;
}

static cut_status run(const cut_pass *pass, cut_result *result, cut_pass_consumer consumer,
                      cut_error *err) {
    cut_observer quiet = pass->observer ? *pass->observer : (cut_observer){0};
    quiet.warn = NULL;
    running at = {consumer, count_key_columns(cut_request_plan(pass->request)),
                  result->headings.count, PTHREAD_MUTEX_INITIALIZER};
    return result->run(result, &(cut_row_consumer){&at, hand_over, NULL}, &quiet, err);
}

cut_status cut_pass_run(const cut_pass *pass, const cut_column_ids *columns,
                        cut_pass_consumer consumer, cut_error *err) {
    cut_result *result = NULL;
    cut_status status = cut_variant_open(copy_request(pass, columns), &result, err);
    for (size_t i = 0; status == CUT_OK && consumer.last_final_us && i < columns->count; i++)
        consumer.last_final_us[i] = cut_snapshot_final_cuts(result)[columns->items[i]];
    if (status == CUT_OK) status = run(pass, result, consumer, err);
    if (result) result->free(result);
    return status;
}

static void add_to_totals(void *context, const cut_batch *keys, const cut_batch *values) {
    (void)keys;
    int64_t *totals = context;
    for (size_t i = 0; i < values->width; i++) {
        for (size_t row = 0; row < values->rows; row++)
            totals[i] += values->columns[i].cells[row].integer;
    }
}

cut_status cut_pass_total(const cut_pass *pass, int64_t *totals, cut_error *err) {
    cut_snapshot_request of_features = *pass->request;
    of_features.audience.labels = false;
    return cut_pass_run(&(cut_pass){&of_features, pass->observer, pass->variant},
                        &(cut_column_ids){0}, (cut_pass_consumer){totals, add_to_totals, NULL},
                        err);
}
