#include "engine/query/lookup.h"

#include "base/builder.h"
#include "engine/query/chosen_columns.h"

static bool are_same_names(const cut_names *a, const cut_names *b) {
    bool are_same = a->count == b->count;
    for (size_t i = 0; are_same && i < a->count; i++)
        are_same = strcmp(a->items[i], b->items[i]) == 0;
    return are_same;
}

cut_status cut_lookup_cache_prepare(cut_lookup_cache *cache, const cut_store *store,
                                    const cut_lookup *lookup, cut_error *err) {
    const cut_plan *plan = cut_store_plan(store);
    const cut_names *names = &lookup->columns;
    cut_audience audience;
    cut_status status = cut_audience_of(plan, false, lookup->role, &audience, err);
    if (status != CUT_OK) return status;
    if (cache->evaluator && cache->role == audience.role && are_same_names(&cache->columns, names))
        return CUT_OK;

    cut_lookup_cache_clear(cache);
    cut_arena *arena = &cache->arena;
    cut_column_ids ids = {0};
    status = cut_choose_columns(plan, audience, names, &ids, arena, err);
    if (status != CUT_OK) return status;
    cache->role = audience.role;
    CUT_EACH(name, *names)
        CUT_ARENA_PUSH(arena, cache->columns, cut_arena_copy(arena, *name, strlen(*name)));
    cache->evaluator = cut_evaluator_new(store, plan, names->count > 0 ? &ids : NULL, audience);
    CUT_EACH(id, *cut_evaluator_columns(cache->evaluator))
        CUT_ARENA_PUSH(arena, cache->headings,
                       (cut_heading){cut_plan_name(plan, *id), cut_plan_type(plan, *id)});
    CUT_ARENA_PUSH(arena, cache->headings, (cut_heading){"known", CUT_BOOL});
    return CUT_OK;
}

void cut_lookup_cache_move(cut_lookup_cache *cache, const cut_store *store) {
    if (cache->evaluator) cut_evaluator_move(cache->evaluator, store);
}

void cut_lookup_cache_clear(cut_lookup_cache *cache) {
    cut_evaluator_free(cache->evaluator);
    cut_arena_free(&cache->arena);
    cut_arena_free(&cache->scratch);
    *cache = (cut_lookup_cache){0};
}

typedef struct {
    const cut_lookup_consumer *consumer;
    const cut_headings *headings;
    size_t key;
} delivery;

/* One pair is evaluated on one thread, so its rows come in order and need not be encoded first. */
static cut_status deliver(void *context, const cut_batch *rows, cut_buffer *out, cut_error *err) {
    (void)out;
    const delivery *to = context;
    return to->consumer->take(to->consumer->context, to->key, to->headings, rows, err);
}

static cut_status look_up_one(const cut_plan *plan, const cut_lookup *lookup,
                              cut_lookup_cache *cache, delivery *to, const cut_observer *observer,
                              cut_error *err) {
    cut_arena_reset(&cache->scratch);
    cut_row_consumer consumer = {to, deliver, NULL};
    if (lookup->requests) {
        cut_batch row = cut_batch_slice(lookup->requests, to->key, 1, &cache->scratch);
        cut_status status = cut_evaluate_request(cache->evaluator, &row, &consumer, observer, err);
        if (status == CUT_BAD_REQUEST || status == CUT_BAD_DATA)
            cut_error_prefix(err, "row %zu", to->key + 1);
        return status;
    }
    cut_cell entity;
    cut_status status = cut_plan_parse_key(plan, cut_bytes_of_text(lookup->keys.items[to->key]),
                                           &cache->scratch, &entity, err);
    if (status != CUT_OK) return status;
    return cut_evaluate_pair(cache->evaluator, entity, lookup->cut_us, &consumer, observer, err);
}

/* Rows come in the keys' own order, and are kept to be given in the caller's. */
typedef struct {
    cut_builder rows;
    size_t most_bytes;
    bool is_full;
} gathering;

static cut_status gather(void *context, const cut_batch *rows, cut_buffer *out, cut_error *err) {
    (void)out, (void)err;
    gathering *at = context;
    cut_builder_append(&at->rows, rows);
    at->is_full = cut_builder_bytes(&at->rows) > at->most_bytes;
    return at->is_full ? CUT_CANCELLED : CUT_OK;
}

static cut_status deliver_gathered(const gathering *from, const cut_slice *list,
                                   const cut_cell *keys, size_t count, delivery *to,
                                   cut_arena *arena, cut_error *err) {
    cut_batch rows = cut_builder_view(&from->rows, arena);
    CUT_ASSERT(rows.rows == list->key_count);
    cut_arena one = {0};
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < count; i++, to->key++) {
        cut_arena_reset(&one);
        cut_batch row =
            cut_batch_slice(&rows, cut_slice_find(list, list->key_type, keys[i]), 1, &one);
        status = deliver(to, &row, NULL, err);
    }
    cut_arena_free(&one);
    return status;
}

/* The next `count` keys, each of which has one row. CUT_NO_ROOM if those are too large to keep. */
static cut_status look_up_many(const cut_store *store, const cut_lookup *lookup,
                               cut_lookup_cache *cache, size_t count, delivery *to,
                               const cut_observer *observer, cut_error *err) {
    const cut_plan *plan = cut_store_plan(store);
    cut_arena *arena = &cache->scratch;
    cut_arena_reset(arena);
    cut_cell *keys = CUT_ARRAY(arena, cut_cell, count);
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < count; i++)
        status = cut_plan_parse_key(plan, cut_bytes_of_text(lookup->keys.items[to->key + i]), arena,
                                    &keys[i], err);
    cut_slice *list = NULL;
    if (status == CUT_OK)
        status = cut_slice_of_keys(cut_plan_type(plan, cut_plan_parent(plan)->key.id), keys, count,
                                   &list, err);
    gathering all = {.most_bytes = cut_store_limits(store)->sort_bytes};
    if (status == CUT_OK)
        status = cut_evaluate_pairs(cache->evaluator, list, lookup->cut_us,
                                    &(cut_row_consumer){&all, gather, NULL}, observer, err);
    if (status == CUT_OK) status = deliver_gathered(&all, list, keys, count, to, arena, err);
    cut_builder_free(&all.rows);
    cut_slice_free(list);
    return all.is_full ? CUT_NO_ROOM : status;
}

/* Keys that are evaluated together share pages and steps. */
static size_t most_keys_at_once(const cut_store *store, const cut_lookup_cache *cache) {
    const cut_plan *plan = cut_store_plan(store);
    bool has_one_row = !cut_plan_has_events(plan);
    CUT_EACH(child, cut_plan_parent(plan)->below) has_one_row &= !cut_node_multiplies(*child);
    size_t row_bytes = 2 * sizeof(cut_cell) * cache->headings.count;
    return has_one_row ? cut_store_limits(store)->sort_bytes / row_bytes : 1;
}

cut_status cut_look_up_locally(const cut_view *view, const cut_lookup *lookup,
                               cut_lookup_cache *cache, const cut_lookup_consumer *consumer,
                               const cut_observer *observer, cut_error *err) {
    const cut_plan *plan = cut_store_plan(view->store);
    if (lookup->has_given_cut && cut_plan_has_events(plan))
        return CUT_FAIL(
            err, CUT_BAD_REQUEST,
            "an event is cut at its own date; give no cut, and put a request's time in %s",
            cut_plan_name(plan, cut_plan_parent(plan)->date_key));
    size_t total = cut_lookup_count(lookup);
    size_t most = total > 1 ? most_keys_at_once(view->store, cache) : 1;
    cut_status status = CUT_OK;
    for (delivery to = {consumer, &cache->headings, 0}; status == CUT_OK && to.key < total;) {
        size_t count = CUT_MIN(most, total - to.key);
        if (count <= 1) {
            status = look_up_one(plan, lookup, cache, &to, observer, err);
            to.key++;
        } else if ((status = look_up_many(view->store, lookup, cache, count, &to, observer, err)) ==
                   CUT_NO_ROOM) {
            status = CUT_OK;
            most = count / 4;
        }
    }
    return status;
}
