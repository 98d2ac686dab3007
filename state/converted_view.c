#include "state/converted_view.h"

#include "graph/admit.h"
#include "graph/conversion.h"
#include "graph/handover.h"
#include "state/extension.h"
#include "state/store_parts.h"
#include "state/tables/retractions.h"

static const cut_node *stored_namesake(const cut_store *store, const cut_node *node) {
    return cut_plan_find(store->plan, node->name);
}

static bool is_stored_as_it_is(const cut_store *store, const cut_node *node) {
    const cut_node *stored = stored_namesake(store, node);
    return stored && cut_bytes_equal(stored->definition, node->definition);
}

static bool needs_every_key(const cut_plan *plan, const cut_node *node) {
    return cut_node_names_entities(node) && cut_node_is_only_keys(cut_plan_parent(plan));
}

/* One that is not stored as it is gets all of its rows from its base. */
static const char *why_sharer_lacks_rows(const cut_store *store, const cut_plan *plan,
                                         const cut_node *node) {
    const cut_node *base = stored_namesake(store, node->shares.base);
    if (!base || is_stored_as_it_is(store, node)) return NULL;
    const cut_node_state *state = cut_store_node_state(store, base);
    if (!cut_node_replaces(base) && (state->keyless > 0 || state->may_have_uncounted_keyless))
        return "it needs records that had no key, and so were not stored";
    if ((cut_node_replaces(node) || needs_every_key(plan, node)) &&
        state->upkeep.dropped_us != INT64_MIN)
        return "it needs rows that retention has dropped";
    return NULL;
}

/* Where a change stream's placeholders, an event's corrections or a handover decide which records
 * count, a filter has to meet them as they come. */
static bool adds_filters(const cut_node_change *change, cut_arena *arena) {
    const cut_node *node = change->node;
    return !node->source.debezium && !node->holds_events && !cut_node_hands_over(node) &&
           cut_is_convertible_with_more_filters(change, arena);
}

const char *cut_why_rows_are_lacking(const cut_store *store, const cut_plan *plan,
                                     const cut_node *node, cut_arena *arena) {
    if (node->shares.name) return why_sharer_lacks_rows(store, plan, node);
    const cut_node *stored = stored_namesake(store, node);
    if (!cut_node_has_source(node))
        return stored && cut_node_has_rows(stored) ? "it no longer has a source" : NULL;
    if (!stored || !cut_node_has_source(stored)) return "the store has no such source";
    const cut_upkeep *upkeep = &cut_store_node_state(store, stored)->upkeep;
    if (cut_node_why_whole(node) && !cut_node_why_whole(stored) &&
        !cut_slice_within(NULL, store->slice))
        return "the store has only a slice of its rows, and it now needs all";
    if (upkeep->repeats > 0 && !cut_node_drops_repeats(node) && !node->holds_events)
        return "equal records were stored once, and it now counts each";
    if (upkeep->has_lost_keys && needs_every_key(plan, node))
        return "it now names the entities, and retention has dropped some of its keys";
    cut_node_change change = {plan, store->plan, node, stored};
    if (is_stored_as_it_is(store, node) || adds_filters(&change, arena)) return NULL;
    return cut_why_not_convertible(&change, arena);
}

typedef struct {
    cut_layout layout;
    cut_feeder feeder;
    cut_unsorted_buffer unsorted;
} new_table;

typedef struct {
    cut_store *store;
    const cut_node *node;
    cut_node_change change; /* Of the node, or of its base. */
    const cut_column_id *earlier_columns;
    bool adds_filters;
    cut_store_node made;
    new_table tables[CUT_TABLE_INDEX + 1];
    const cut_observer *observer;
    cut_arena scratch;
} converting;

static cut_status feed(converting *at, new_table *table, cut_batch rows, cut_error *err) {
    const cut_column *keys = cut_batch_column(&rows, table->layout.key);
    uint32_t *keyed = CUT_ARRAY(&at->scratch, uint32_t, rows.rows + 1);
    size_t count = 0;
    for (uint32_t row = 0; row < rows.rows; row++) {
        if (!cut_is_null(keys, row)) keyed[count++] = row;
    }
    if (count == 0) return CUT_OK;
    rows = cut_batch_gather(&rows, keyed, count, &at->scratch);
    keys = cut_batch_column(&rows, table->layout.key);
    cut_batch_put(&rows, cut_key_places(keys, count, CUT_COLUMN_PLACE, &at->scratch), &at->scratch);
    return cut_feeder_add(&table->feeder, &table->layout, &rows, at->store->limits.segment_bytes,
                          &table->unsorted, err);
}

static cut_status take_rows(void *context, const cut_batch *stored, const uint8_t *is_first,
                            cut_error *err) {
    (void)is_first;
    converting *at = context;
    const cut_node *node = at->node;
    cut_arena *arena = &at->scratch;
    cut_arena_reset(arena);
    cut_batch earlier = node->holds_events ? cut_without_retractions(stored, arena) : *stored;
    cut_batch converted;
    const char *failure =
        cut_convert_rows(&at->change, at->earlier_columns, &earlier, arena, &converted);
    if (!failure && at->adds_filters)
        failure = cut_apply_filters(at->change.plan, at->change.node, &converted, arena);
    cut_batch rows = failure ? (cut_batch){0} : converted;
    size_t keyless = 0;
    if (!failure && node->shares.name && rows.rows > 0)
        failure = cut_admit_shared(at->change.plan, node, &converted, arena, &rows, &keyless);
    if (failure)
        return CUT_FAIL(err, CUT_BAD_DATA,
                        "%s:%d: the node %s fails on a stored row: %s; change it",
                        at->change.plan->path, node->line, node->name, failure);
    at->made.state.keyless += (int64_t)keyless;
    at->made.state.rows += (int64_t)rows.rows;
    cut_status status = cut_progress(at->observer, "converting", at->made.state.rows, -1, err);
    for (int kind = 0; status == CUT_OK && rows.rows > 0 && kind <= CUT_TABLE_INDEX; kind++) {
        if (cut_node_has_table(node, kind)) status = feed(at, &at->tables[kind], rows, err);
    }
    return status;
}

static cut_status scan_stored(converting *at, const cut_slice *slice, cut_error *err) {
    const cut_node *earlier = at->change.earlier;
    cut_table table = cut_table_as_stored(cut_store_table(
        at->store->base, at->change.earlier_plan, earlier, CUT_TABLE_ROWS, &at->store->arena));
    table.layout.is_distinct = table.layout.has_retractions;
    cut_scan scan = {&at->store->limits, earlier->stored, at, take_rows};
    if (cut_node_why_whole(at->node)) slice = NULL;
    if (cut_slice_is_list(slice)) return cut_table_scan(&table, slice, &scan, err);
    cut_status status = CUT_OK;
    size_t last = cut_bucket_of(cut_slice_last_place(slice));
    for (size_t bucket = 0; status == CUT_OK && bucket <= last; bucket++)
        status = cut_scan_bucket(&scan, cut_table_bucket(&table, bucket), NULL, err);
    return status;
}

static cut_status finish_table(converting *at, cut_table_kind kind, cut_error *err) {
    new_table *table = &at->tables[kind];
    cut_generations flushed = {0};
    CUT_PUSH(flushed, cut_generation_new(0));
    cut_status status = cut_feeder_flush(&table->feeder, &table->unsorted, err);
    if (status == CUT_OK)
        status = cut_store_flush_unsorted(at->store, &table->unsorted, &table->layout,
                                          flushed.items[0], err);
    at->made.tables[kind] = cut_table_version_new(&(cut_generations){0}, &flushed);
    cut_generations_release(&flushed);
    return status;
}

/* It has the streams and the times of the stored node that it is made from, and no rows yet. */
static cut_store_node node_without_rows(const cut_store *base, const cut_node *earlier,
                                        const cut_node *node) {
    cut_store_node made = *cut_store_find_node(base, earlier);
    memset((void *)made.tables, 0, sizeof made.tables);
    made.state.rows = made.state.retractions = made.state.upkeep.removed_rows = 0;
    made.state.latest = (cut_latest_rows){0};
    if (node->shares.name) made.state.keyless = 0;
    return made;
}

static cut_status convert_node(cut_store *store, const cut_node *node, const cut_slice *slice,
                               const cut_observer *observer, cut_error *err) {
    const cut_store *base = store->base;
    const cut_node *earlier = stored_namesake(base, cut_node_base(node));
    converting at = {.store = store,
                     .node = node,
                     .change = {store->plan, base->plan, cut_node_base(node), earlier},
                     .made = node_without_rows(base, earlier, node),
                     .observer = observer};
    at.earlier_columns = cut_find_earlier_columns(&at.change, &store->arena);
    at.adds_filters = adds_filters(&at.change, &store->arena);
    cut_spill *spill = cut_spill_new(store->limits.spill_bytes);
    for (int kind = 0; kind <= CUT_TABLE_INDEX; kind++) {
        at.tables[kind].unsorted = cut_unsorted_buffer_empty(spill);
        if (!cut_node_has_table(node, kind)) continue;
        at.tables[kind].layout = cut_table_layout(store->plan, node, kind, &store->arena);
        at.tables[kind].layout.stream_ranks = at.made.stream_ranks;
    }
    cut_status status = scan_stored(&at, slice, err);
    for (int kind = 0; kind <= CUT_TABLE_INDEX; kind++) {
        if (status == CUT_OK && cut_node_has_table(node, kind))
            status = finish_table(&at, kind, err);
        cut_feeder_free(&at.tables[kind].feeder);
        cut_unsorted_buffer_clear(&at.tables[kind].unsorted);
    }
    CUT_ARENA_PUSH(&store->arena, store->added, (cut_added_node){node->name, at.made});
    cut_spill_free(spill);
    cut_arena_free(&at.scratch);
    return status;
}

cut_status cut_view_convert(cut_view *base, const cut_plan *plan, cut_audience audience,
                            const cut_slice *slice, const cut_observer *observer, cut_view **out,
                            cut_error *err) {
    cut_store *store = cut_store_extend(base->store);
    store->plan = plan;
    *out = cut_view_new(store);
    (*out)->base = cut_view_hold(base);
    cut_status status = CUT_OK;
    CUT_EACH(each, plan->nodes) {
        const cut_node *node = *each;
        if (status != CUT_OK || is_stored_as_it_is(base->store, node)) continue;
        if (cut_node_has_source(cut_node_base(node)) && cut_sees_node(audience, node)) {
            status = convert_node(store, node, slice, observer, err);
        } else {
            CUT_ARENA_PUSH(&store->arena, store->added,
                           (cut_added_node){node->name, {.state = CUT_EMPTY_NODE_STATE}});
        }
    }
    return status;
}
