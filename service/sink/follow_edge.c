#include "base/key_text.h"
#include "service/sink/affected_entities.h"

typedef struct {
    const cut_search *search;
    const cut_node *node;
    cut_key_bag edge_keys; /* Where those are not the keys that its rows are stored under. */

    /* While a table above is read into the edge's index. */
    const cut_node *holder;
    bool takes_all; /* Of its rows, and not just the new ones. */
    cut_column_ids parts;
    bool has_named_all;  /* Of the keys above. */
    cut_key_bag changed; /* Its keys with new rows, where rows may leave values out. */
    cut_arena arena, scratch;
} lifting;

static cut_edge_index *index_of(const lifting *at) { return &at->search->indexes[at->node->index]; }

static size_t list_rows(lifting *at, const cut_batch *rows, uint32_t **out) {
    cut_arena_reset(&at->scratch);
    const cut_node_progress *progress = &at->search->progress->nodes[at->holder->index];
    const cut_cell *streams = cut_batch_column(rows, CUT_COLUMN_STREAM)->cells;
    const cut_cell *positions = cut_batch_column(rows, CUT_COLUMN_POSITION)->cells;
    *out = CUT_ARRAY(&at->scratch, uint32_t, rows->rows);
    size_t count = 0;
    for (uint32_t row = 0; row < rows->rows; row++) {
        if (at->takes_all ||
            !cut_sink_progress_covers(progress, streams[row].integer, positions[row].integer))
            (*out)[count++] = row;
    }
    return count;
}

static const cut_column *stored_keys(const lifting *at, const cut_batch *rows) {
    return cut_batch_column(rows, cut_node_stored_key(at->holder)->id);
}

static const cut_column *keys_above(const lifting *at, const cut_batch *rows) {
    return at->holder == at->node->above ? stored_keys(at, rows)
                                         : cut_batch_column(rows, at->holder->key.id);
}

static cut_status index_rows(void *context, const cut_batch *rows, const uint8_t *is_first,
                             cut_error *err) {
    (void)is_first;
    lifting *at = context;
    uint32_t *listed = NULL;
    size_t count = list_rows(at, rows, &listed);
    cut_batch parts = cut_batch_project(rows, at->parts.items, at->parts.count, &at->scratch);
    cut_column keys = parts.width == 1 ? parts.columns[0]
                                       : cut_key_text_join(&parts, CUT_NO_COLUMN, &at->scratch);
    cut_status status =
        cut_edge_index_add(index_of(at), &keys, keys_above(at, rows), listed, count, err);
    return status == CUT_OK ? cut_progress(at->search->observer, "scanning", 0, -1, err) : status;
}

static cut_status note_changed_keys(void *context, const cut_batch *rows, const uint8_t *is_first,
                                    cut_error *err) {
    (void)is_first;
    lifting *at = context;
    uint32_t *listed = NULL;
    size_t count = list_rows(at, rows, &listed);
    return cut_key_bag_add(&at->changed, stored_keys(at, rows), listed, count, err);
}

static cut_scan scan_of_holder(lifting *at) {
    cut_scan scan = {cut_store_limits(at->search->view), {0}, at, index_rows};
    const cut_column_id read[] = {cut_node_stored_key(at->holder)->id, at->holder->key.id,
                                  CUT_COLUMN_STREAM, CUT_COLUMN_POSITION};
    for (size_t i = 0; i < CUT_COUNT_OF(read); i++) cut_ids_add(&scan.columns, read[i], &at->arena);
    CUT_EACH(part, at->parts) cut_ids_add(&scan.columns, *part, &at->arena);
    return scan;
}

/* keys is NULL for all. */
static cut_status index_whole_keys(void *context, const cut_slice *keys, cut_error *err) {
    lifting *at = context;
    const cut_store *view = at->search->view;
    cut_table table =
        cut_store_table(view, cut_store_plan(view), at->holder, CUT_TABLE_ROWS, &at->arena);
    cut_scan scan = scan_of_holder(at);
    at->takes_all = true;
    return cut_table_scan(&table, keys, &scan, err);
}

static cut_status index_new_rows(lifting *at, cut_error *err) {
    const cut_search *search = at->search;
    cut_table newer = cut_store_newer_rows(search->view, search->earlier, at->holder, &at->arena);
    cut_scan scan = scan_of_holder(at);
    at->takes_all = false;
    if (!cut_node_may_have_placeholders(at->holder))
        return cut_table_scan(&newer, NULL, &scan, err);
    at->changed =
        cut_key_bag_empty(newer.layout.key_type, search->bags->unsorted.spill, scan.limits);
    scan.visit = note_changed_keys;
    cut_status status = cut_table_scan(&newer, NULL, &scan, err);
    if (status == CUT_OK)
        status =
            cut_key_bag_drain(&at->changed, scan.limits->sort_bytes, index_whole_keys, at, err);
    cut_key_bag_clear(&at->changed);
    return status;
}

/* A parent with no source has no table: its keys, and so their parts, are in the nodes below it. */
static cut_column_ids parts_in_child(lifting *at, const cut_node *child) {
    const cut_column_ids *entity = &child->above->key.parts;
    cut_column_ids parts = {0};
    CUT_EACH(part, at->node->above_key.parts) {
        size_t index = 0;
        while (entity->items[index] != *part) index++;
        CUT_ARENA_PUSH(&at->arena, parts, child->key.parts.items[index]);
    }
    return parts;
}

static cut_status index_holder(lifting *at, const cut_node *holder, bool is_whole, cut_error *err) {
    at->holder = holder;
    at->parts = holder == at->node->above ? at->node->above_key.parts : parts_in_child(at, holder);
    return is_whole ? index_whole_keys(at, NULL, err) : index_new_rows(at, err);
}

/* Whether a node's table has the keys of the node above the edge. */
static bool is_holder(const lifting *at, const cut_node *node) {
    const cut_node *above = at->node->above;
    return cut_node_has_rows(above) ? node == above
                                    : node->above == above && cut_node_names_entities(node);
}

static cut_status fill_index(lifting *at, bool is_whole, cut_error *err) {
    cut_status status = CUT_OK;
    CUT_EACH(node, cut_store_plan(at->search->view)->nodes) {
        if (status == CUT_OK && is_holder(at, *node))
            status = index_holder(at, *node, is_whole, err);
    }
    return status;
}

static cut_status name_keys(void *context, const cut_batch *rows, const uint8_t *is_first,
                            cut_error *err) {
    lifting *at = context;
    bool is_stored_key = keys_above(at, rows) == stored_keys(at, rows);
    cut_arena_reset(&at->scratch);
    uint32_t *listed = CUT_ARRAY(&at->scratch, uint32_t, rows->rows);
    size_t count = 0;
    for (uint32_t row = 0; row < rows->rows; row++) {
        if (is_first[row] || !is_stored_key) listed[count++] = row;
    }
    cut_status status = cut_key_bag_add(&at->search->bags[at->node->above->index],
                                        keys_above(at, rows), listed, count, err);
    return status == CUT_OK ? cut_progress(at->search->observer, "scanning", 0, -1, err) : status;
}

/* No table says which rows above lead to a computed key, so any of them may have changed. */
static cut_status name_all_above(lifting *at, cut_error *err) {
    const cut_store *view = at->search->view;
    cut_status status = CUT_OK;
    CUT_EACH(node, cut_store_plan(view)->nodes) {
        if (status != CUT_OK || at->has_named_all || !is_holder(at, *node)) continue;
        at->holder = *node;
        cut_table table =
            cut_store_table(view, cut_store_plan(view), *node, CUT_TABLE_ROWS, &at->arena);
        cut_scan scan = scan_of_holder(at);
        scan.visit = name_keys;
        status = cut_table_scan(&table, NULL, &scan, err);
    }
    at->has_named_all = true;
    return status;
}

/* Only once it is needed, since many lookups never change. */
static cut_status build_index(lifting *at, cut_error *err) {
    const cut_plan *plan = cut_store_plan(at->search->view);
    cut_edge_index *index = index_of(at);
    cut_edge_index_start(index, cut_plan_type(plan, at->node->key.id),
                         cut_plan_type(plan, cut_node_stored_key(at->node->above)->id),
                         cut_store_limits(at->search->view));
    cut_status status = fill_index(at, true, err);
    index->first_pairs = index->pairs;
    return status;
}

/* It keeps the rows that retention drops, so one that has doubled is built again. */
cut_status cut_search_update_index(const cut_search *search, const cut_node *node, cut_error *err) {
    cut_edge_index *index = &search->indexes[node->index];
    if (index->pairs > 2 * index->first_pairs + index->limits.block_rows)
        cut_edge_index_clear(index);
    if (!cut_edge_index_is_built(index)) return CUT_OK;
    lifting at = {.search = search, .node = node};
    cut_status status = fill_index(&at, false, err);
    cut_arena_free(&at.arena);
    cut_arena_free(&at.scratch);
    return status;
}

static cut_status map_edge_keys(void *context, const cut_slice *keys, cut_error *err) {
    lifting *at = context;
    if (at->node->has_computed_key) return name_all_above(at, err);
    const cut_node *above = at->node->above;
    cut_key_bag *found = &at->search->bags[above->index];
    if (at->node->above_key.id == cut_node_stored_key(above)->id)
        return cut_key_bag_add(found, &(cut_column){.type = keys->key_type, .cells = keys->keys},
                               NULL, keys->key_count, err);
    cut_status status = cut_edge_index_is_built(index_of(at)) ? CUT_OK : build_index(at, err);
    return status == CUT_OK ? cut_edge_index_find(index_of(at), keys, found, err) : status;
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
