#include "engine/query/lookup.h"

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

cut_status cut_look_up_locally(const cut_view *view, const cut_lookup *lookup,
                               cut_lookup_cache *cache, const cut_lookup_consumer *consumer,
                               const cut_observer *observer, cut_error *err) {
    const cut_plan *plan = cut_store_plan(view->store);
    if (lookup->has_given_cut && cut_plan_has_events(plan))
        return CUT_FAIL(
            err, CUT_BAD_REQUEST,
            "an event is cut at its own date; give no cut, and put a request's time in %s",
            cut_plan_name(plan, cut_plan_parent(plan)->date_key));
    cut_status status = CUT_OK;
    for (delivery to = {consumer, &cache->headings, 0};
         status == CUT_OK && to.key < cut_lookup_count(lookup); to.key++)
        status = look_up_one(plan, lookup, cache, &to, observer, err);
    return status;
}
