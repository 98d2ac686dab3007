#include "engine/inspect/entity_records.h"

#include "base/json.h"
#include "engine/inspect/row_list.h"
#include "engine/inspect/value_set.h"
#include "state/tables/retractions.h"

typedef struct {
    const cut_entity *entity;
    cut_value_set *keys; /* By node: the values of its edge's key that the entity leads to. */
    size_t members;      /* Of those sets. */

    /* Of the node at hand. */
    const cut_node *node;
    cut_value_set primary_keys;
    cut_row_list list;
    int64_t first_us, last_us;
    size_t read_rows;
    cut_arena scratch;
} gathering;

static cut_status scan(const cut_entity *entity, const cut_node *node, cut_table_kind kind,
                       const cut_value_set *keys, cut_scan how, cut_error *err) {
    cut_arena arena = {0};
    cut_table table = cut_store_table(entity->store, entity->plan, node, kind, &arena);
    cut_slice *list = NULL;
    how.limits = cut_store_limits(entity->store);
    if (kind == CUT_TABLE_INDEX) CUT_ARENA_PUSH(&arena, how.columns, node->primary_key.id);
    if (kind == CUT_TABLE_ROWS) how.columns = node->stored;
    cut_status status = cut_value_set_list(keys, table.layout.key_type, &list, err);
    if (status == CUT_OK) status = cut_table_scan(&table, list, &how, err);
    cut_slice_free(list);
    cut_arena_free(&arena);
    return status;
}

static cut_status check_room(gathering *at, size_t rows, cut_error *err) {
    at->read_rows += rows;
    cut_status status =
        cut_check_room_for_values(at->members, cut_store_limits(at->entity->store), err);
    return status == CUT_OK ? cut_progress(at->entity->inspection->observer, "reading",
                                           (int64_t)at->read_rows, -1, err)
                            : status;
}

typedef struct {
    const cut_node *node;
    cut_builder rows;
    json_t *latest; /* By key, the number of its last row. */
} lookup_rows;

static cut_status keep_lookup_rows(void *context, const cut_batch *rows, const uint8_t *is_first,
                                   cut_error *err) {
    (void)is_first, (void)err;
    lookup_rows *found = context;
    const cut_column *keys = cut_batch_column(rows, found->node->key.id);
    for (size_t row = 0; row < rows->rows; row++) {
        cut_bytes key = cut_bytes_of_key(keys->type, &keys->cells[row]);
        json_object_setn_new_nocheck(
            found->latest, key.bytes, key.size,
            json_integer((json_int_t)found->rows.batch.rows + (json_int_t)row));
    }
    cut_builder_append(&found->rows, rows);
    return CUT_OK;
}

/* Replaces each row by the latest record that it looks up, or by NULLs. *found holds those. */
static cut_status look_up(gathering *at, cut_batch *rows, lookup_rows *found, cut_error *err) {
    const cut_node *node = found->node;
    cut_value_set asked = {0};
    cut_key_add_column(&node->above_key, rows, &at->scratch);
    cut_value_set_add_keys(&asked, &node->above_key, *rows, &at->scratch);
    CUT_EACH(id, node->stored)
        cut_builder_add_column(&found->rows, *id, cut_plan_type(at->entity->plan, *id));
    cut_builder_reserve(&found->rows, 1);
    cut_status status = scan(at->entity, node, CUT_TABLE_ROWS, &asked,
                             (cut_scan){.context = found, .visit = keep_lookup_rows}, err);
    cut_value_set_free(&asked);
    const cut_column *keys = cut_batch_column(rows, node->above_key.id);
    uint32_t *matches = CUT_ARRAY(&at->scratch, uint32_t, rows->rows);
    for (size_t row = 0; row < rows->rows; row++) {
        matches[row] = CUT_NO_ROW;
        if (cut_is_null(keys, row)) continue;
        cut_bytes key = cut_bytes_of_key(keys->type, &keys->cells[row]);
        const json_t *number = json_object_getn(found->latest, key.bytes, key.size);
        if (number) matches[row] = (uint32_t)json_integer_value(number);
    }
    *rows = cut_batch_gather(&found->rows.batch, matches, rows->rows, &at->scratch);
    return status;
}

/* A borrowed date may differ from cut to cut. This gives the one that the lookup has now. */
static cut_status borrow_dates(gathering *at, cut_batch joined, const cut_node *from,
                               cut_batch *rows, cut_error *err) {
    const cut_node *node = at->node;
    if (from == node->date_lookup) {
        cut_column dates = *cut_batch_column(&joined, node->date_in_lookup);
        dates.id = node->date_key;
        cut_batch_put(rows, dates, &at->scratch);
        return CUT_OK;
    }
    lookup_rows found = {.node = cut_node_child_towards(from, node->date_lookup),
                         .latest = json_object()};
    cut_status status = look_up(at, &joined, &found, err);
    if (status == CUT_OK) status = borrow_dates(at, joined, found.node, rows, err);
    cut_builder_free(&found.rows);
    json_decref(found.latest);
    return status;
}

/* The versions of a row may have had other keys, and a delete may have none. */
static cut_batch keep_own(gathering *at, const cut_batch *rows) {
    const cut_column *keys = cut_batch_column(rows, at->node->key.id);
    const cut_column *gone = cut_batch_find(rows, CUT_COLUMN_GONE);
    uint32_t *kept = CUT_ARRAY(&at->scratch, uint32_t, rows->rows + 1);
    size_t count = 0;
    for (uint32_t row = 0; row < rows->rows; row++) {
        bool is_own = cut_is_null(keys, row)
                          ? gone && gone->cells[row].integer
                          : cut_value_set_holds(&at->keys[at->node->index],
                                                cut_bytes_of_key(keys->type, &keys->cells[row]));
        if (is_own) kept[count++] = row;
    }
    return cut_batch_gather(rows, kept, count, &at->scratch);
}

static cut_batch keep_asked_times(gathering *at, const cut_batch *rows) {
    const cut_asked_events *asked = &at->entity->inspection->request->events;
    const cut_column *times = cut_batch_find(rows, cut_shown_time(at->node));
    if (!times) return *rows;
    uint32_t *kept = CUT_ARRAY(&at->scratch, uint32_t, rows->rows + 1);
    size_t count = 0;
    for (uint32_t row = 0; row < rows->rows; row++) {
        int64_t time_us = times->cells[row].integer;
        if (cut_is_null(times, row)) {
            if (!asked->has_first && !asked->has_last) kept[count++] = row;
            continue;
        }
        at->first_us = CUT_MIN(at->first_us, time_us);
        at->last_us = CUT_MAX(at->last_us, time_us);
        if ((!asked->has_first || time_us >= asked->first_us) &&
            (!asked->has_last || time_us <= asked->last_us))
            kept[count++] = row;
    }
    return cut_batch_gather(rows, kept, count, &at->scratch);
}

static cut_batch keep_readable(gathering *at, const cut_batch *rows) {
    const cut_plan *plan = at->entity->plan;
    cut_audience audience = at->entity->inspection->request->audience;
    cut_column_ids ids = {0};
    CUT_EACH(id, at->node->stored) {
        const cut_plan_column *column = &plan->columns.items[*id];
        if (*id < CUT_FIRST_PLAN_COLUMN ||
            (cut_sees_column(audience, column) && (audience.labels || !column->copied_label)))
            CUT_ARENA_PUSH(&at->scratch, ids, *id);
    }
    if (at->node->date_lookup) CUT_ARENA_PUSH(&at->scratch, ids, at->node->date_key);
    return cut_batch_project(rows, ids.items, ids.count, &at->scratch);
}

static void follow_edges(gathering *at, const cut_batch *rows) {
    CUT_EACH(each, at->node->below) {
        const cut_node *child = *each;
        if (child->has_computed_key || !cut_sees_node(at->entity->audience, child)) continue;
        at->members +=
            cut_value_set_add_keys(&at->keys[child->index], &child->above_key, *rows, &at->scratch);
    }
}

static cut_status take_rows(void *context, const cut_batch *stored, const uint8_t *is_first,
                            cut_error *err) {
    (void)is_first;
    gathering *at = context;
    cut_arena_reset(&at->scratch);
    cut_batch rows =
        at->node->holds_events ? cut_without_retractions(stored, &at->scratch) : *stored;
    rows = keep_own(at, &rows);
    cut_status status = at->node->date_lookup && rows.rows > 0
                            ? borrow_dates(at, rows, at->node, &rows, err)
                            : CUT_OK;
    if (status != CUT_OK || rows.rows == 0) return status;
    follow_edges(at, &rows);
    rows = keep_readable(at, &rows);
    rows = keep_asked_times(at, &rows);
    cut_row_list_add(&at->list, &rows);
    return check_room(at, stored->rows, err);
}

static cut_status take_primary_keys(void *context, const cut_batch *rows, const uint8_t *is_first,
                                    cut_error *err) {
    (void)is_first;
    gathering *at = context;
    cut_arena_reset(&at->scratch);
    at->members +=
        cut_value_set_add_keys(&at->primary_keys, &at->node->primary_key, *rows, &at->scratch);
    return check_room(at, rows->rows, err);
}

static cut_status read_node(gathering *at, cut_error *err) {
    const cut_node *node = at->node;
    const cut_value_set *keys = &at->keys[node->index];
    cut_status status = CUT_OK;
    if (cut_node_has_table(node, CUT_TABLE_INDEX)) {
        status = scan(at->entity, node, CUT_TABLE_INDEX, keys,
                      (cut_scan){.context = at, .visit = take_primary_keys}, err);
        keys = &at->primary_keys;
    }
    if (status == CUT_OK)
        status = scan(at->entity, node, CUT_TABLE_ROWS, keys,
                      (cut_scan){.context = at, .visit = take_rows}, err);
    cut_value_set_free(&at->primary_keys);
    return status;
}

static bool is_below_computed_key(const cut_node *node) {
    while (node && !node->has_computed_key) node = node->above;
    return node != NULL;
}

static json_t *report_node(const gathering *at) {
    json_t *report = cut_row_list_summary(&at->list);
    json_t *events = json_array();
    cut_row_list_report(&at->list, events);
    bool has_times = at->first_us <= at->last_us;
    json_object_update_new(report, json_pack("{s:o,s:o,s:o}", "first",
                                             cut_json_time(has_times ? at->first_us : INT64_MIN),
                                             "last", cut_json_time(at->last_us), "events", events));
    if (is_below_computed_key(at->node))
        json_object_set_new(report, "note",
                            json_string("The key that leads here is worked out at each cut. "
                                        "Explain a value to see its rows."));
    return report;
}

/* The edges that start at the entity's key lead on even if the parent has no such row. */
static void start_at_key(gathering *at) {
    const cut_plan *plan = at->entity->plan;
    const cut_node *parent = cut_plan_parent(plan);
    cut_column key = cut_column_repeat(&at->scratch, parent->key.id,
                                       cut_plan_type(plan, parent->key.id), at->entity->key, 1);
    cut_batch row = {1, 1, &key};
    cut_value_set_add_keys(&at->keys[0], &parent->key, row, &at->scratch);
    cut_key_add_parts(plan, &parent->key, &row, &at->scratch);
    CUT_EACH(child, parent->below) {
        const cut_key *edge = &(*child)->above_key;
        bool has_parts = true;
        CUT_EACH(part, edge->parts) has_parts &= cut_ids_hold(&parent->key.parts, *part);
        if (has_parts) cut_value_set_add_keys(&at->keys[(*child)->index], edge, row, &at->scratch);
    }
}

cut_status cut_report_entity_records(const cut_entity *entity, json_t *nodes, cut_error *err) {
    const cut_plan *plan = entity->plan;
    gathering at = {.entity = entity, .keys = cut_alloc(plan->nodes.count, sizeof(cut_value_set))};
    start_at_key(&at);
    cut_status status = CUT_OK;
    CUT_EACH(node, plan->nodes) {
        if (status == CUT_OK && cut_sees_node(entity->audience, *node)) {
            at.node = *node;
            at.list = (cut_row_list){
                .store = entity->store, .node = *node, .limit = entity->inspection->limit};
            at.first_us = INT64_MAX;
            at.last_us = INT64_MIN;
            if (!cut_node_is_only_keys(*node)) status = read_node(&at, err);
            if (status == CUT_OK) json_array_append_new(nodes, report_node(&at));
            cut_row_list_free(&at.list);
        }
        cut_value_set_free(&at.keys[(*node)->index]);
    }
    free(at.keys);
    cut_arena_free(&at.scratch);
    return status;
}
