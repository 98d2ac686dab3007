#include "state/table.h"

#include "graph/aggregates/state.h"
#include "graph/cost.h"
#include "graph/sql/bind.h"
#include "graph/sql/function.h"
#include "state/tables/distinct_stream.h"
#include "state/tables/retraction_stream.h"

#include <jansson.h>

static const cut_expression *known_time(const cut_plan *plan, const cut_node *node,
                                        cut_arena *arena) {
    return cut_expression_column(arena, node->known_key, CUT_TIMESTAMP,
                                 cut_plan_name(plan, node->known_key), NULL);
}

const cut_aggregate *cut_aggregate_of_known_rows(const cut_plan *plan, const cut_node *node,
                                                 const cut_aggregate *aggregate, cut_arena *arena) {
    cut_aggregate *narrowed = CUT_ARRAY(arena, cut_aggregate, 1);
    *narrowed = *aggregate;
    narrowed->argument = known_time(plan, node, arena);
    if (aggregate->argument)
        narrowed->argument =
            cut_expression_call(arena, &cut_where_known, cut_expression_type(aggregate->argument),
                                narrowed->argument, aggregate->argument);
    return narrowed;
}

typedef struct {
    CUT_LIST(const cut_aggregate *) aggregates;
    CUT_LIST(cut_bytes) definitions;
    json_t *seen; /* The definitions, as its keys. */
    cut_arena *arena;
} summarized;

static void choose(summarized *chosen, const cut_aggregate *aggregate) {
    cut_bytes definition = cut_aggregate_state_define(aggregate, chosen->arena);
    if (json_object_getn(chosen->seen, definition.bytes, definition.size)) return;
    json_object_setn_new_nocheck(chosen->seen, definition.bytes, definition.size, json_true());
    CUT_ARENA_PUSH(chosen->arena, chosen->aggregates, aggregate);
    CUT_ARENA_PUSH(chosen->arena, chosen->definitions, definition);
}

static void summarize(cut_layout *layout, const cut_plan *plan, const cut_node *node,
                      cut_arena *arena) {
    summarized chosen = {.seen = json_object(), .arena = arena};
    choose(&chosen, &cut_row_count);
    bool heeds_known = node->known_key != CUT_NO_COLUMN && node->features.aggregates.count > 0;
    if (heeds_known) {
        cut_aggregate *latest = CUT_ARRAY(arena, cut_aggregate, 1);
        *latest = (cut_aggregate){cut_aggregate_find("max"), known_time(plan, node, arena),
                                  .type = CUT_TIMESTAMP, .where = "known_key"};
        layout->latest_known = chosen.aggregates.count;
        layout->known = node->known_key;
        choose(&chosen, latest);
    }
    CUT_EACH(feature, node->features.aggregates) {
        if (cut_node_can_summarize(node, feature))
            choose(&chosen,
                   heeds_known ? cut_aggregate_of_known_rows(plan, node, feature, arena) : feature);
    }
    CUT_EACH(label, node->labels.aggregates) {
        if (!cut_node_replaces(node) && cut_node_can_summarize(node, label)) choose(&chosen, label);
    }
    json_decref(chosen.seen);
    layout->summarized = chosen.aggregates.items;
    layout->definitions = chosen.definitions.items;
    layout->summarized_count = chosen.aggregates.count;
}

static void add_column(cut_layout *layout, const cut_plan *plan, cut_column_id id) {
    layout->shape.columns[layout->shape.width++] =
        (cut_column){.id = id, .type = cut_plan_type(plan, id)};
}

/* A record's copy that was stored before such a column was declared has other values in these. */
static const bool *find_from_now_on(const cut_plan *plan, const cut_node *node, cut_arena *arena) {
    bool *is_marked = CUT_ZEROED(arena, bool, plan->columns.count);
    CUT_EACH(field, node->source.fields) is_marked[field->id] = field->is_from_now_on;
    CUT_EACH(id, node->stored) {
        CUT_EACH(input, plan->columns.items[*id].inputs) is_marked[*id] |= is_marked[*input];
    }
    return is_marked;
}

static void list_compared(cut_layout *layout, const cut_plan *plan, const cut_node *node,
                          cut_arena *arena) {
    const bool *is_from_now_on = find_from_now_on(plan, node, arena);
    layout->is_distinct = true;
    layout->repeat_filter = &cut_distinct_filter;
    CUT_EACH(id, node->primary_key.parts) {
        if (*id != layout->key && *id != layout->time) cut_ids_add(&layout->compared, *id, arena);
    }
    layout->identifying_count = layout->compared.count;
    CUT_EACH(id, node->stored) {
        if (*id >= CUT_FIRST_PLAN_COLUMN && *id != layout->key && *id != layout->time &&
            !is_from_now_on[*id] && !cut_ids_hold(&node->primary_key.parts, *id))
            CUT_ARENA_PUSH(arena, layout->compared, *id);
    }
}

static void allow_retractions(cut_layout *layout, cut_arena *arena) {
    static const cut_column_id marks[] = {CUT_COLUMN_STREAM, CUT_COLUMN_POSITION,
                                          CUT_COLUMN_CHANGE};
    layout->is_distinct = layout->has_retractions = true;
    layout->repeat_filter = &cut_retraction_filter;
    for (size_t i = 0; i < CUT_COUNT_OF(marks); i++)
        cut_ids_add(&layout->compared, marks[i], arena);
    layout->identifying_count = layout->compared.count;
}

cut_layout cut_table_layout(const cut_plan *plan, const cut_node *node, cut_table_kind kind,
                            cut_arena *arena) {
    bool is_latest = kind == CUT_TABLE_LATEST;
    cut_column_id key = kind == CUT_TABLE_ROWS ? cut_node_stored_key(node)->id : node->key.id;
    if (kind == CUT_TABLE_HISTORY_KEYS) key = node->primary_key.id;
    cut_layout layout = {.key = key, .key_type = cut_plan_type(plan, key), .time = CUT_NO_COLUMN};
    layout.shape.columns = CUT_ARRAY(arena, cut_column, node->stored.count);
    if (kind == CUT_TABLE_HISTORY_KEYS) {
        add_column(&layout, plan, CUT_COLUMN_STREAM);
        return layout;
    }
    if (kind == CUT_TABLE_INDEX) {
        CUT_ASSERT(cut_node_has_table(node, kind));
        add_column(&layout, plan, node->primary_key.id);
        cut_layout_order_by(&layout, node->primary_key.id);
        return layout;
    }
    CUT_EACH(id, node->stored) {
        if (*id != key) add_column(&layout, plan, *id);
    }
    layout.time = is_latest ? node->date_key : cut_node_clock(node);
    cut_layout_order_by(&layout, layout.time);
    cut_layout_order_by(&layout, CUT_COLUMN_STREAM);
    cut_layout_order_by(&layout, CUT_COLUMN_POSITION);
    cut_layout_order_by(&layout, node->item_number);
    if (is_latest || !cut_node_replaces(node)) summarize(&layout, plan, node, arena);
    if (cut_node_drops_repeats(node) && !is_latest) list_compared(&layout, plan, node, arena);
    if (node->holds_events || is_latest) allow_retractions(&layout, arena);
    return layout;
}

static int compare_streams(const void *left, const void *right, void *context) {
    const cut_stream *streams = context;
    const cut_stream *a = &streams[*(const uint32_t *)left];
    const cut_stream *b = &streams[*(const uint32_t *)right];
    if (a->source != b->source) return a->source < b->source ? -1 : 1;
    int order = strcmp(a->name, b->name);
    return order != 0 ? order : (a->number > b->number) - (a->number < b->number);
}

cut_ranks cut_stream_ranks(const cut_streams *streams, cut_arena *arena) {
    uint32_t *sorted = CUT_ARRAY(arena, uint32_t, streams->count);
    uint32_t *ranks = CUT_ARRAY(arena, uint32_t, streams->count);
    for (uint32_t i = 0; i < streams->count; i++) sorted[i] = i;
    qsort_r(sorted, streams->count, sizeof *sorted, compare_streams, streams->items);
    for (uint32_t rank = 0; rank < streams->count; rank++) ranks[sorted[rank]] = rank;
    return (cut_ranks){ranks, streams->count};
}

cut_status cut_table_scan(const cut_table *table, const cut_slice *keys, const cut_scan *scan,
                          cut_error *err) {
    cut_status status = CUT_OK;
    for (size_t bucket = 0; status == CUT_OK && bucket < CUT_BUCKETS; bucket++) {
        cut_keys listed = {0};
        if (keys)
            listed =
                cut_keys_in_bucket((cut_keys){keys->key_count, keys->places, keys->keys}, bucket);
        status = cut_scan_bucket(scan, cut_table_bucket(table, bucket), keys ? &listed : NULL, err);
    }
    return status;
}
