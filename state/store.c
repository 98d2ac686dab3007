#include "graph/cost.h"
#include "state/changes/maker.h"
#include "state/folder.h"
#include "state/store_parts.h"

static cut_status get_blob(void *context, uint64_t run, uint32_t number, cut_blob *out,
                           cut_error *err) {
    cut_store *store = context;
    if (!(run & CUT_TAIL_RUN))
        return cut_database_get_blob(store->database, run, number, true, out, err);
    return cut_spill_page_store_interface(&store->tail)
        .get(&store->tail, run & ~CUT_TAIL_RUN, number, out, err);
}

cut_store *cut_store_new(const char *folder, const cut_limits *limits) {
    cut_store *store = cut_alloc(1, sizeof *store);
    store->limits = *limits;
    store->folder = cut_arena_copy(&store->arena, folder, strlen(folder));
    store->page_store = (cut_page_store){.context = store, .get = get_blob};
    return store;
}

cut_store *cut_store_join(const cut_store *shard, const cut_store *copied, const cut_slice *slice) {
    cut_store *store = cut_alloc(1, sizeof *store);
    *store = (cut_store){.limits = shard->limits,
                         .folder = shard->folder,
                         .plan = shard->plan,
                         .slice = slice,
                         .shard = shard,
                         .copied = copied};
    return store;
}

cut_status cut_check_is_alone(const cut_slice *slice, cut_error *err) {
    if (!cut_slice_is_partition(slice)) return CUT_OK;
    return CUT_FAIL(
        err, CUT_BAD_REQUEST,
        "this store is only a part of a group's state, which its workers alone may change or "
        "compute from; for results, give a worker's http:// address as the store");
}

cut_store *cut_store_of_metadata(const cut_plan *plan, const cut_slice *slice,
                                 const cut_limits *limits, const cut_node_state *states,
                                 cut_store_shape shape, int64_t disk_bytes) {
    cut_store *store = cut_alloc(1, sizeof *store);
    *store = (cut_store){
        .limits = *limits, .plan = plan, .slice = slice, .shape = shape, .disk_bytes = disk_bytes};
    store->nodes = CUT_ZEROED(&store->arena, cut_store_node, plan->nodes.count);
    for (size_t i = 0; i < plan->nodes.count; i++) store->nodes[i].state = states[i];
    return store;
}

void cut_store_free(cut_store *store) {
    if (!store) return;
    for (size_t i = 0; store->nodes && i < store->plan->nodes.count; i++) {
        for (int kind = 0; kind < CUT_TABLE_KINDS; kind++)
            cut_table_version_release(store->nodes[i].tables[kind]);
    }
    CUT_EACH(added, store->added) {
        for (int kind = 0; kind < CUT_TABLE_KINDS; kind++)
            cut_table_version_release(added->node.tables[kind]);
    }
    cut_spill_page_store_clear(&store->tail);
    cut_spill_free(store->tail.spill);
    cut_plan_free(store->own_plan);
    cut_catalog_free(&store->catalog);
    cut_database_free(store->own_database);
    cut_arena_free(&store->arena);
    free(store);
}

const cut_plan *cut_store_plan(const cut_store *store) { return store->plan; }
const cut_slice *cut_store_slice(const cut_store *store) { return store->slice; }
uint64_t cut_store_sequence(const cut_store *store) { return store->sequence; }
const cut_limits *cut_store_limits(const cut_store *store) { return &store->limits; }

/* Moves *store on to the part that has the node, if it is joined or extended. */
static const cut_store_node *find_node(const cut_store **store, const cut_node *node) {
    for (; (*store)->base; *store = (*store)->base) {
        CUT_EACH(added, (*store)->added) {
            if (strcmp(added->name, node->name) == 0) return &added->node;
        }
    }
    const cut_node *own = cut_plan_find((*store)->plan, node->name);
    CUT_ASSERT(!own || cut_bytes_equal(own->definition, node->definition));
    if ((*store)->shard)
        *store = own && cut_node_why_whole(own) ? (*store)->copied : (*store)->shard;
    return own ? &(*store)->nodes[own->index] : NULL;
}

const cut_store_node *cut_store_find_node(const cut_store *store, const cut_node *node) {
    return find_node(&store, node);
}

const cut_store *cut_store_part_with(const cut_store *store, const cut_node *node) {
    find_node(&store, node);
    return store;
}

const cut_node_state *cut_store_node_state(const cut_store *store, const cut_node *node) {
    static const cut_node_state nothing = CUT_EMPTY_NODE_STATE;
    const cut_store_node *opened = find_node(&store, node);
    return opened ? &opened->state : &nothing;
}

bool cut_store_has_latest_rows(const cut_store *store, const cut_plan *plan, const cut_node *node,
                               int64_t cut_us) {
    if (!cut_node_uses_latest_rows(node)) return false;
    const cut_latest_rows *latest = &cut_store_node_state(store, node)->latest;
    bool counts_the_cut = plan->closed == CUT_CLOSED_RIGHT;
    return latest->buckets == CUT_BUCKETS && !latest->is_behind &&
           (latest->change_us < cut_us || (counts_the_cut && latest->change_us == cut_us));
}

void cut_store_point_table(const cut_store *store, const cut_node *node, cut_table_kind kind,
                           cut_table *table) {
    static const cut_table_version empty;
    const cut_store_node *opened = find_node(&store, node);
    const cut_table_version *held = opened && opened->tables[kind] ? opened->tables[kind] : &empty;
    table->page_store = &store->page_store;
    table->buckets = held->buckets;
    table->rows = held->rows;
    table->layout.changes.table = held;
    table->layout.changes.truncates =
        opened && opened->state.truncates.count > 0 ? &opened->truncates : NULL;
    if (!opened) return;
    table->layout.stream_ranks = opened->stream_ranks;
    table->layout.mask = opened->mask;
    if (opened->page_store) table->page_store = opened->page_store;
    table->layout.streams_to_heed =
        opened->has_retired_streams && kind == CUT_TABLE_ROWS ? &opened->state.streams : NULL;
    /* Most tables of events never have a retraction, and their readers need not look for one. */
    if (table->layout.has_retractions && kind == CUT_TABLE_ROWS)
        table->layout.is_distinct = opened->state.retractions > 0;
}

cut_table cut_store_table(const cut_store *store, const cut_plan *plan, const cut_node *node,
                          cut_table_kind kind, cut_arena *arena) {
    cut_table table = {.layout = cut_table_layout(plan, node, kind, arena)};
    if (node->source.debezium && kind == CUT_TABLE_ROWS)
        table.layout.changes =
            (cut_change_log){.maker = &cut_maker_of_versions, .plan = plan, .node = node};
    cut_store_point_table(store, node, kind, &table);
    return table;
}

cut_table cut_store_newer_rows(const cut_store *store, const cut_store *earlier,
                               const cut_node *node, cut_arena *arena) {
    cut_table table = cut_store_table(store, store->plan, node, CUT_TABLE_ROWS, arena);
    cut_runs *buckets = CUT_ZEROED(arena, cut_runs, CUT_BUCKETS);
    table.layout.changes = (cut_change_log){0};
    table.buckets = buckets;
    table.rows = 0;
    find_node(&store, node);
    find_node(&earlier, node);
    CUT_EACH(each, store->nodes[node->index].tables[CUT_TABLE_ROWS]->generations) {
        const cut_generation *generation = *each;
        if (generation->sequence <= earlier->sequence) continue;
        table.rows += generation->rows;
        for (size_t bucket = 0; bucket < CUT_BUCKETS; bucket++) {
            if (generation->runs[bucket].rows > 0)
                CUT_ARENA_PUSH(arena, buckets[bucket], generation->runs[bucket]);
        }
    }
    return table;
}

cut_store_shape cut_store_measure(const cut_store *store) {
    while (store->base) store = store->base;
    if (store->shard) store = store->shard;
    cut_store_shape shape = store->shape;
    for (size_t i = 0; store->folder && i < store->plan->nodes.count; i++) {
        shape.most_runs = CUT_MAX(shape.most_runs, (int64_t)store->nodes[i].generation_count);
        shape.tail_rows += (int64_t)store->nodes[i].tables[CUT_TABLE_ROWS]->tail_rows;
    }
    return shape;
}

int64_t cut_store_disk_bytes(const cut_store *store) {
    return store->folder ? cut_folder_bytes(store->folder) : store->disk_bytes;
}

cut_status cut_store_rejects(const cut_store *store, const cut_node *node, cut_reject_visitor visit,
                             void *context, cut_error *err) {
    const cut_store_node *opened = find_node(&store, node);
    return opened ? cut_catalog_visit_rejects(store->database, opened->number, visit, context, err)
                  : CUT_OK;
}
