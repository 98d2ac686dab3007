#include "state/past/parts.h"

typedef struct {
    const cut_plan *today;
    const cut_digest *digest;
    cut_plan *found;
} graph_search;

/* A graph that this release cannot plan is as good as lost. */
static cut_status recall_if_wanted(void *context, const cut_journal_entry *entry, cut_error *err) {
    graph_search *search = context;
    cut_wire wire = {.rest = entry->bytes};
    if (search->found ||
        !cut_bytes_equal(cut_wire_bytes(&wire), cut_bytes_of_text(search->digest->text)))
        return CUT_OK;
    cut_kept_plan kept = {.path = (char *)search->today->path,
                          .folder = (char *)search->today->folder,
                          .text = cut_wire_text(&wire),
                          .digest = *search->digest};
    kept.has_no_decimals = cut_wire_number(&wire) != 0;
    cut_buffer_add(&kept.facts, search->today->facts.bytes, search->today->facts.size);
    if (!wire.damaged) cut_plan_recall(&kept, &search->found, &(cut_error){0});
    cut_buffer_free(&kept.facts);
    free(kept.text);
    return wire.damaged ? CUT_DAMAGED(err, "its journal") : CUT_OK;
}

static bool stores_same_rows(const cut_plan *plan, const cut_plan *today) {
    CUT_EACH(node, plan->nodes) {
        const cut_node *own = cut_plan_find(today, (*node)->name);
        if (!own || !cut_bytes_equal(own->definition, (*node)->definition)) return false;
    }
    return true;
}

static cut_status get_blob(void *context, uint64_t run, uint32_t number, cut_blob *out,
                           cut_error *err) {
    const cut_past_part *part = context;
    cut_page_store pages = run & CUT_RESTORED_RUN
                               ? cut_spill_page_store_interface(&part->past->store->tail)
                               : part->today->page_store;
    return pages.get(pages.context, run & ~CUT_RESTORED_RUN, number, out, err);
}

static void view_node(cut_past *past, const cut_node *node) {
    const cut_store_node *today = cut_store_find_node(past->today, node);
    const cut_past_part *part =
        &past->parts[cut_store_part_with(past->today, node) != past->parts[0].today];
    past->nodes[node->index] =
        (cut_past_node){cut_past_mask(), past, node, .today = &today->state, .part = part};
    cut_store_node *viewed = &past->store->nodes[node->index];
    *viewed = *today;
    viewed->mask = &past->nodes[node->index].mask;
    viewed->page_store = &part->page_store;
    viewed->state.latest = (cut_latest_rows){0}; /* That table has only today's versions. */
    for (int kind = 0; kind < CUT_TABLE_KINDS; kind++) cut_table_version_hold(viewed->tables[kind]);
}

/* Takes own_plan, which is NULL for today's. */
static void make_view(cut_past *past, cut_plan *own_plan) {
    const cut_store *today = past->today;
    cut_store *store = past->store = cut_store_new(today->folder, &today->limits);
    store->own_plan = own_plan;
    store->plan = own_plan ? own_plan : today->plan;
    store->slice = today->slice;
    store->shape = past->parts[0].today->shape;
    store->page_store = past->parts[0].page_store;
    store->tail.spill = cut_spill_new(today->limits.sort_bytes);
    store->nodes = CUT_ARRAY(&store->arena, cut_store_node, store->plan->nodes.count);
    past->nodes = CUT_ARRAY(&past->arena, cut_past_node, store->plan->nodes.count);
    CUT_EACH(node, store->plan->nodes) view_node(past, *node);
}

static cut_status note_start(void *context, const cut_journal_entry *entry, cut_error *err) {
    (void)err;
    ((cut_past_part *)context)->journal_start_us = entry->time_us;
    return CUT_OK;
}

static cut_status note_pause(void *context, const cut_journal_entry *entry, cut_error *err) {
    cut_past_part *part = context;
    cut_wire wire = {.rest = entry->bytes};
    cut_pause pause = {(int64_t)cut_wire_number(&wire), entry->time_us};
    CUT_ARENA_PUSH(&part->past->arena, part->pauses, pause);
    return wire.damaged ? CUT_DAMAGED(err, "its journal") : CUT_OK;
}

static cut_status note_erasure(void *context, const cut_journal_entry *entry, cut_error *err) {
    cut_past *past = context;
    for (cut_past_node *node = past->nodes; node < past->nodes + past->store->plan->nodes.count;
         node++) {
        if (node->today->lineage.id != entry->lineage_id) continue;
        cut_wire wire = {.rest = entry->bytes};
        int64_t number = (int64_t)cut_wire_number(&wire);
        node->last_erasure_us = entry->time_us;
        if (!node->erasures) node->erasures = CUT_ZEROED(&past->arena, int64_t, CUT_PLACE_RANGES);
        while (wire.rest.size > 0 && !wire.damaged) {
            int64_t *last = &node->erasures[cut_wire_number(&wire) % CUT_PLACE_RANGES];
            *last = CUT_MAX(*last, number);
        }
        if (wire.damaged) return CUT_DAMAGED(err, "its journal");
    }
    return CUT_OK;
}

static cut_status read_journal(cut_past_part *part, cut_error *err) {
    const cut_database *database = part->today->database;
    cut_status status = cut_journal_visit(database, CUT_JOURNAL_START, 0, note_start, part, err);
    if (status == CUT_OK)
        status = cut_journal_visit(database, CUT_JOURNAL_OPENING, 0, note_pause, part, err);
    return status == CUT_OK
               ? cut_journal_visit(database, CUT_JOURNAL_ERASURE, 0, note_erasure, part->past, err)
               : status;
}

/* Returns how many there are. An event graph's view joins the copied nodes to themselves. */
static size_t find_parts(cut_past *past) {
    const cut_store *today = past->today;
    const cut_store *stores[] = {today->shard ? today->shard : today, today->copied};
    size_t count = today->copied && today->copied != today->shard ? 2 : 1;
    for (size_t i = 0; i < count; i++)
        past->parts[i] = (cut_past_part){
            past, stores[i], .page_store = {.context = &past->parts[i], .get = get_blob}};
    return count;
}

cut_status cut_past_open(const cut_store *today, const cut_digest *plan, int64_t since_us,
                         const cut_observer *observer, cut_past **out, cut_error *err) {
    cut_past *past = *out = cut_alloc(1, sizeof *past);
    *past = (cut_past){.today = today, .since_us = since_us};
    size_t count = find_parts(past);
    graph_search search = {today->plan, plan, NULL};
    cut_status status = CUT_OK;
    if (strcmp(plan->text, today->plan->digest.text) != 0) {
        for (size_t i = 0; status == CUT_OK && i < count; i++)
            status = cut_journal_visit(past->parts[i].today->database, CUT_JOURNAL_GRAPH, 0,
                                       recall_if_wanted, &search, err);
        if (status != CUT_OK || !search.found || !stores_same_rows(search.found, today->plan)) {
            cut_plan_free(search.found);
            return status;
        }
    }
    make_view(past, search.found);
    for (size_t i = 0; status == CUT_OK && i < count; i++)
        status = read_journal(&past->parts[i], err);
    return status == CUT_OK ? cut_past_restore_rows(past, observer, err) : status;
}

void cut_past_free(cut_past *past) {
    if (!past) return;
    cut_store_free(past->store);
    free(past->settlements.items);
    free(past->settled_records.items);
    cut_arena_free(&past->arena);
    cut_arena_free(&past->truncates);
    free(past);
}

cut_store *cut_past_store(const cut_past *past) { return past->store; }
