#include "base/key_text.h"
#include "service/sink/affected_entities.h"

enum { FILTER_BITS = 20 };

typedef struct {
    const cut_search *search;
    const cut_node *node;
    cut_key_bag edge_keys; /* Where those are not the keys that its rows are stored under. */

    /* While a table above is searched for the rows that lead to some keys. */
    const cut_slice *wanted;
    uint8_t *filter; /* For int keys, a bit for each slot that one of those is in. */
    cut_column_ids parts;
    cut_column_id found;
    cut_arena arena, scratch;
} lifting;

static bool is_wanted(const lifting *at, const cut_column *keys, size_t row) {
    size_t slot = cut_cell_slot(keys->cells[row], FILTER_BITS);
    return (!at->filter || at->filter[slot / 8] >> slot % 8 & 1) && !cut_is_null(keys, row) &&
           cut_slice_holds(at->wanted, keys->type, keys->cells[row]);
}

static cut_status note_leading_rows(void *context, const cut_batch *rows, const uint8_t *is_first,
                                    cut_error *err) {
    (void)is_first;
    lifting *at = context;
    cut_arena_reset(&at->scratch);
    cut_batch parts = cut_batch_project(rows, at->parts.items, at->parts.count, &at->scratch);
    cut_column keys = parts.width == 1 ? parts.columns[0]
                                       : cut_key_text_join(&parts, CUT_NO_COLUMN, &at->scratch);
    uint32_t *listed = CUT_ARRAY(&at->scratch, uint32_t, rows->rows);
    size_t count = 0;
    for (uint32_t row = 0; row < rows->rows; row++) {
        if (is_wanted(at, &keys, row)) listed[count++] = row;
    }
    cut_status status = cut_key_bag_add(&at->search->bags[at->node->above->index],
                                        cut_batch_column(rows, at->found), listed, count, err);
    return status == CUT_OK ? cut_progress(at->search->observer, "scanning", 0, -1, err) : status;
}

static cut_status search_table(lifting *at, const cut_node *holder, cut_error *err) {
    const cut_store *view = at->search->view;
    cut_table table =
        cut_store_table(view, cut_store_plan(view), holder, CUT_TABLE_ROWS, &at->arena);
    cut_scan scan = {cut_store_limits(view), {0}, at, note_leading_rows};
    cut_ids_add(&scan.columns, at->found, &at->arena);
    CUT_EACH(part, at->parts) cut_ids_add(&scan.columns, *part, &at->arena);
    return cut_table_scan(&table, NULL, &scan, err);
}

/* A parent with no source has no table: its keys, and so their parts, are in the nodes below it. */
static cut_status search_named_entities(lifting *at, const cut_node *holder, cut_error *err) {
    const cut_column_ids *entity = &holder->above->key.parts;
    at->found = holder->key.id;
    at->parts = (cut_column_ids){0};
    CUT_EACH(part, at->node->above_key.parts) {
        size_t index = 0;
        while (entity->items[index] != *part) index++;
        CUT_ARENA_PUSH(&at->arena, at->parts, holder->key.parts.items[index]);
    }
    return search_table(at, holder, err);
}

static cut_status map_edge_keys(void *context, const cut_slice *keys, cut_error *err) {
    lifting *at = context;
    const cut_node *above = at->node->above;
    if (at->node->above_key.id == cut_node_stored_key(above)->id)
        return cut_key_bag_add(&at->search->bags[above->index],
                               &(cut_column){.type = keys->key_type, .cells = keys->keys}, NULL,
                               keys->key_count, err);
    cut_arena_reset(&at->arena);
    at->wanted = keys;
    at->filter =
        keys->key_type == CUT_INT ? cut_arena_zeroed(&at->arena, 1 << (FILTER_BITS - 3)) : NULL;
    for (size_t i = 0; at->filter && i < keys->key_count; i++) {
        size_t slot = cut_cell_slot(keys->keys[i], FILTER_BITS);
        at->filter[slot / 8] |= (uint8_t)(1 << slot % 8);
    }
    at->parts = at->node->above_key.parts;
    at->found = cut_node_stored_key(above)->id;
    if (cut_node_has_rows(above)) return search_table(at, above, err);
    cut_status status = CUT_OK;
    CUT_EACH(child, above->below) {
        if (status == CUT_OK && cut_node_names_entities(*child))
            status = search_named_entities(at, *child, err);
    }
    return status;
}

static cut_status note_edge_keys(void *context, const cut_batch *rows, const uint8_t *is_first,
                                 cut_error *err) {
    (void)is_first;
    lifting *at = context;
    return cut_key_bag_add(&at->edge_keys, cut_batch_column(rows, at->node->key.id), NULL,
                           rows->rows, err);
}

/* A new version changes the key that its row leaves too, so every version's is taken. */
static cut_status find_edge_keys(void *context, const cut_slice *primary_keys, cut_error *err) {
    lifting *at = context;
    const cut_store *view = at->search->view;
    cut_arena_reset(&at->arena);
    cut_table table =
        cut_store_table(view, cut_store_plan(view), at->node, CUT_TABLE_ROWS, &at->arena);
    cut_scan scan = {cut_store_limits(view), {0}, at, note_edge_keys};
    cut_ids_add(&scan.columns, at->node->key.id, &at->arena);
    return cut_table_scan(&table, primary_keys, &scan, err);
}

cut_status cut_search_follow_edge(const cut_search *search, const cut_node *node, cut_error *err) {
    const cut_limits *limits = cut_store_limits(search->view);
    cut_key_bag *bag = &search->bags[node->index];
    lifting at = {.search = search, .node = node};
    at.edge_keys = cut_key_bag_empty(cut_plan_type(cut_store_plan(search->view), node->key.id),
                                     bag->unsorted.spill, limits);
    bool has_versions = cut_node_has_table(node, CUT_TABLE_INDEX);
    cut_status status = has_versions
                            ? cut_key_bag_drain(bag, limits->sort_bytes, find_edge_keys, &at, err)
                            : CUT_OK;
    if (status == CUT_OK)
        status = cut_key_bag_drain(has_versions ? &at.edge_keys : bag, limits->lookup_bytes,
                                   map_edge_keys, &at, err);
    cut_key_bag_clear(&at.edge_keys);
    cut_arena_free(&at.arena);
    cut_arena_free(&at.scratch);
    return status;
}
