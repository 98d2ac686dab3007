#include "engine/query/entity_lists.h"

#include "base/key_text.h"

#include <pthread.h>

enum { LONGEST_LIST_BYTES = 256 << 10 };

cut_column cut_keys_of_rows(const cut_plan *plan, const cut_batch *rows, cut_arena *arena) {
    cut_batch parts = {rows->rows, cut_plan_parent(plan)->key.parts.count, rows->columns + 1};
    return parts.width == 1 ? parts.columns[0] : cut_key_text_join(&parts, CUT_NO_COLUMN, arena);
}

cut_status cut_drain_entities(cut_key_bag *bag, cut_keys_visitor visit, void *context,
                              cut_error *err) {
    return cut_key_bag_drain(bag, CUT_MIN(bag->limits->sort_bytes / 4, LONGEST_LIST_BYTES), visit,
                             context, err);
}

/* The evaluator's threads put their keys straight into the bag. */
typedef struct {
    const cut_plan *plan;
    pthread_mutex_t lock;
    cut_key_bag bag;
} collecting;

static cut_status collect_keys(void *context, const cut_batch *rows, cut_buffer *out,
                               cut_error *err) {
    (void)out;
    collecting *at = context;
    cut_arena arena = {0};
    cut_column keys = cut_keys_of_rows(at->plan, rows, &arena);
    pthread_mutex_lock(&at->lock);
    cut_status status = cut_key_bag_add(&at->bag, &keys, NULL, rows->rows, err);
    pthread_mutex_unlock(&at->lock);
    cut_arena_free(&arena);
    return status;
}

cut_status cut_visit_entities(cut_view *view, const cut_times *cuts, cut_asked_events events,
                              const cut_observer *observer, cut_keys_visitor visit, void *context,
                              cut_error *err) {
    const cut_plan *plan = cut_store_plan(view->store);
    const cut_limits *limits = cut_store_limits(view->store);
    cut_spill *spill = cut_spill_new(limits->lookup_bytes);
    collecting at = {
        plan, PTHREAD_MUTEX_INITIALIZER,
        cut_key_bag_empty(cut_plan_type(plan, cut_plan_parent(plan)->key.id), spill, limits)};
    cut_snapshot_request *request = cut_alloc(1, sizeof *request);
    *request =
        (cut_snapshot_request){.view = cut_view_hold(view), .events = events, .lists_keys = true};
    CUT_EACH(cut_us, *cuts) CUT_PUSH(request->cuts, *cut_us);
    cut_result *result = NULL;
    cut_status status = cut_snapshot_open(request, NULL, &result, err);
    if (status == CUT_OK)
        status = result->run(result, &(cut_row_consumer){&at, collect_keys, NULL}, observer, err);
    result->free(result);
    if (status == CUT_OK) status = cut_drain_entities(&at.bag, visit, context, err);
    cut_key_bag_clear(&at.bag);
    cut_spill_free(spill);
    return status;
}

static cut_slice part_of(const cut_slice *keys, size_t first, size_t end) {
    return (cut_slice){.key_type = keys->key_type,
                       .key_count = end - first,
                       .keys = keys->keys + first,
                       .places = keys->places + first};
}

cut_status cut_attempt_in_halves(void *context, const cut_slice *keys, cut_error *err) {
    const cut_halving *halving = context;
    cut_status status =
        keys->key_count > 0 ? halving->attempt(halving->context, keys, err) : CUT_OK;
    if (status != CUT_BAD_DATA) return status;
    if (keys->key_count == 1) return halving->give_up(halving->context, keys, err);
    cut_slice first = part_of(keys, 0, keys->key_count / 2);
    cut_slice second = part_of(keys, first.key_count, keys->key_count);
    status = cut_attempt_in_halves(context, &first, err);
    return status == CUT_OK ? cut_attempt_in_halves(context, &second, err) : status;
}
