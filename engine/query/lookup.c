#include "engine/query/lookup.h"

#include "base/suggest.h"

#include <strings.h>

static cut_status choose_column(const cut_plan *plan, cut_audience audience, const char *name,
                                cut_column_ids *ids, cut_arena *arena, cut_error *err) {
    cut_suggestion suggestion = {.typed = name};
    CUT_EACH(id, plan->outputs) {
        const cut_plan_column *column = &plan->columns.items[*id];
        if (cut_sees_column(audience, column)) cut_suggestion_consider(&suggestion, column->name);
        if (strcasecmp(column->name, name) != 0) continue;
        if (column->is_label)
            return CUT_FAIL(err, CUT_BAD_REQUEST,
                            "%s is a label, which a lookup never gives; export it instead",
                            column->name);
        cut_ids_add(ids, *id, arena);
        return cut_check_column_role(audience, column, err);
    }
    cut_error_set(err, "there is no column %s", cut_quote(cut_bytes_of_text(name)).text);
    cut_suggestion_append(&suggestion, err);
    return CUT_BAD_REQUEST;
}

static cut_status choose_columns(const cut_plan *plan, cut_audience audience,
                                 const cut_names *names, cut_column_ids *ids, cut_arena *arena,
                                 cut_error *err) {
    for (size_t i = 0; i <= cut_plan_parent(plan)->key.parts.count; i++)
        cut_ids_add(ids, plan->outputs.items[i], arena);
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < names->count; i++)
        status = choose_column(plan, audience, names->items[i], ids, arena, err);
    return status;
}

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
    status = choose_columns(plan, audience, names, &ids, arena, err);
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

cut_status cut_look_up_locally(const cut_view *view, const cut_lookup *lookup,
                               cut_lookup_cache *cache, const cut_lookup_consumer *consumer,
                               const cut_observer *observer, cut_error *err) {
    cut_status status = CUT_OK;
    for (delivery to = {consumer, &cache->headings, 0};
         status == CUT_OK && to.key < lookup->keys.count; to.key++) {
        cut_arena_reset(&cache->scratch);
        cut_cell entity;
        status = cut_plan_parse_key(cut_store_plan(view->store),
                                    cut_bytes_of_text(lookup->keys.items[to.key]), &cache->scratch,
                                    &entity, err);
        if (status == CUT_OK)
            status = cut_evaluate_pair(cache->evaluator, entity, lookup->cut_us,
                                       &(cut_row_consumer){&to, deliver, NULL}, observer, err);
    }
    return status;
}
