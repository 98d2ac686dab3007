/* The store drops two kinds of row that an earlier commit had. One is a row that is equal to
 * another, and is made again from that. The other is an event's row that a later record has
 * replaced: it comes back from the journal, with a retraction of the row that replaced it. */
#include "graph/admit.h"
#include "graph/change.h"
#include "state/past/parts.h"
#include "state/tables/dropped_copies.h"
#include "state/tables/packing.h"

#include <jansson.h>

/* A node's restored rows, on their way into runs. */
typedef struct {
    cut_layout layout;
    cut_feeder feeder;
    cut_unsorted_buffer unsorted;
} restored_table;

typedef struct {
    cut_dropped_copy copy;
    bool is_restored;
} listed_copy;

typedef struct {
    cut_past *past;
    const cut_observer *observer;
    restored_table *tables; /* As in the plan. */
    int64_t rows_read;
    int64_t retractions;      /* Where the last entry of revisions ended. */
    json_t *last_settlements; /* The number of each event's, by its first record. */

    const cut_node *node; /* Whose copies are being restored. */
    CUT_LIST(listed_copy) copies;
    cut_arena arena, layouts;
} restoring;

static cut_status add_rows(restoring *at, const cut_node *node, cut_batch rows, cut_error *err) {
    restored_table *table = &at->tables[node->index];
    const cut_column *keys = cut_batch_column(&rows, table->layout.key);
    if (rows.rows == 0) return CUT_OK;
    cut_batch_put(&rows, cut_key_places(keys, rows.rows, CUT_COLUMN_PLACE, &at->arena), &at->arena);
    return cut_feeder_add(&table->feeder, &table->layout, &rows,
                          at->past->store->limits.segment_bytes, &table->unsorted, err);
}

static cut_status count_read(restoring *at, size_t rows, cut_error *err) {
    at->rows_read += (int64_t)rows;
    return cut_progress(at->observer, "reading the journal", at->rows_read, -1, err);
}

static bool unpack_events(const cut_plan *plan, cut_wire *wire, cut_arena *arena, cut_batch *out) {
    const cut_column_ids *ids = &cut_plan_parent(plan)->stored;
    *out = (cut_batch){0, ids->count, CUT_ARRAY(arena, cut_column, ids->count)};
    for (size_t i = 0; i < ids->count; i++)
        out->columns[i] =
            (cut_column){.id = ids->items[i], .type = cut_plan_type(plan, ids->items[i])};
    cut_packed_rows packed = {.columns = CUT_ARRAY(arena, cut_packed, ids->count)};
    cut_packed_rows_open(wire, out, &packed);
    bool is_sound = !wire->damaged;
    out->rows = packed.rows;
    for (size_t i = 0; is_sound && i < ids->count; i++) {
        cut_column *column = &out->columns[i];
        *column = cut_column_of_nulls(arena, column->id, column->type, out->rows);
        if (!cut_packed_has_nulls(&packed.columns[i])) column->nulls = NULL;
        is_sound = cut_unpack(&packed.columns[i], 0, out->rows, column, 0);
    }
    return is_sound;
}

static cut_late_record record_at(const cut_node *node, const cut_batch *rows, size_t row,
                                 cut_column_id stream, cut_column_id position) {
    return (cut_late_record){node, cut_batch_column(rows, stream)->cells[row].integer,
                             cut_batch_column(rows, position)->cells[row].integer};
}

/* A row that was settled before has the place that its settlement gave it. */
static void take_into_settlement(restoring *at, cut_late_record place, bool is_settled,
                                 cut_settlement *settlement) {
    cut_past *past = at->past;
    if (!is_settled) {
        CUT_PUSH(past->settled_records, place);
        settlement->record_count++;
        return;
    }
    const int64_t key[] = {place.stream, place.position};
    settlement->takes_settled_row = true;
    size_t earlier = (size_t)json_integer_value(
        json_object_getn(at->last_settlements, (const char *)key, sizeof key));
    if (earlier > 0) past->settlements.items[earlier - 1].later = past->settlements.count + 1;
}

/* An event's rows end with its retraction, which says where its last and first records were. */
static void number_settlements(restoring *at, int64_t retractions, cut_batch *rows) {
    cut_past *past = at->past;
    const cut_node *parent = cut_plan_parent(past->store->plan);
    cut_cell *changes = cut_batch_column(rows, CUT_COLUMN_CHANGE)->cells;
    cut_settlement settlement = {retractions, .first_record = past->settled_records.count};
    for (size_t row = 0; row < rows->rows; row++) {
        int64_t change = changes[row].integer;
        changes[row].integer |= (int64_t)(past->settlements.count + 1) << CUT_SETTLEMENT_SHIFT;
        cut_late_record place =
            record_at(parent, rows, row, CUT_COLUMN_STREAM, CUT_COLUMN_POSITION);
        if (!(change & CUT_CHANGE_RETRACTS)) {
            take_into_settlement(at, place, change > 0, &settlement);
            continue;
        }
        settlement.first = place;
        settlement.last =
            record_at(parent, rows, row, parent->latest_stream, parent->latest_position);
        CUT_PUSH(past->settlements, settlement);
        const int64_t key[] = {place.stream, place.position};
        json_object_setn_new_nocheck(at->last_settlements, (const char *)key, sizeof key,
                                     json_integer((json_int_t)past->settlements.count));
        settlement = (cut_settlement){retractions, .first_record = past->settled_records.count};
    }
}

static cut_status add_events(restoring *at, const cut_batch *rows, cut_error *err) {
    const cut_plan *plan = at->past->store->plan;
    cut_status status = add_rows(at, cut_plan_parent(plan), *rows, err);
    CUT_EACH(sharer, cut_plan_parent(plan)->sharers) {
        if (status != CUT_OK) break;
        cut_batch own;
        const char *failure = cut_admit_shared(plan, *sharer, rows, &at->arena, &own, &(size_t){0});
        status = failure ? CUT_FAIL(err, CUT_BAD_DATA, "%s: %s", (*sharer)->name, failure)
                         : add_rows(at, *sharer, own, err);
    }
    return status;
}

/* A service's journal may be ahead of the view that is read. */
static cut_status restore_revisions(void *context, const cut_journal_entry *entry, cut_error *err) {
    restoring *at = context;
    cut_past *past = at->past;
    const cut_node_state *today = past->nodes[0].today;
    cut_wire wire = {.rest = entry->bytes};
    int64_t first = (int64_t)cut_wire_number(&wire);
    int64_t end = (int64_t)cut_wire_number(&wire);
    if (entry->lineage_id != today->lineage.id || end > today->retractions) return CUT_OK;
    if (first != at->retractions) past->first_retractions = first;
    at->retractions = end;
    cut_arena_reset(&at->arena);
    cut_batch rows;
    if (!unpack_events(past->store->plan, &wire, &at->arena, &rows))
        return CUT_DAMAGED(err, "its journal");
    number_settlements(at, first, &rows);
    cut_status status = add_events(at, &rows, err);
    return status == CUT_OK ? count_read(at, rows.rows, err) : status;
}

static cut_status restore_events(restoring *at, cut_error *err) {
    cut_past *past = at->past;
    at->last_settlements = json_object();
    cut_status status =
        cut_journal_visit(past->nodes[0].part->today->database, CUT_JOURNAL_REVISIONS,
                          past->since_us, restore_revisions, at, err);
    json_decref(at->last_settlements);
    int64_t retractions = past->nodes[0].today->retractions;
    if (at->retractions != retractions) past->first_retractions = retractions;
    return status;
}

static cut_status list_copies(void *context, const cut_journal_entry *entry, cut_error *err) {
    restoring *at = context;
    if (entry->lineage_id != at->past->nodes[at->node->index].today->lineage.id) return CUT_OK;
    cut_wire wire = {.rest = entry->bytes};
    while (wire.rest.size > 0 && !wire.damaged) {
        listed_copy listed = {0};
        cut_wire_copy(&wire, &listed.copy, sizeof listed.copy);
        CUT_PUSH(at->copies, listed);
    }
    return wire.damaged ? CUT_DAMAGED(err, "its journal") : CUT_OK;
}

static int compare_kept(const void *left, const void *right) {
    return memcmp(&((const listed_copy *)left)->copy.kept, &((const listed_copy *)right)->copy.kept,
                  sizeof(cut_row_origin));
}

typedef CUT_LIST(cut_row_origin) origin_list;

static void add_copies_of(restoring *at, cut_row_origin kept, origin_list *origins) {
    listed_copy wanted = {.copy.kept = kept};
    listed_copy *all = at->copies.items;
    listed_copy *found = bsearch(&wanted, all, at->copies.count, sizeof wanted, compare_kept);
    if (!found || found->is_restored) return;
    while (found > all && compare_kept(found - 1, &wanted) == 0) found--;
    for (; found < all + at->copies.count && compare_kept(found, &wanted) == 0; found++) {
        found->is_restored = true;
        CUT_ARENA_PUSH(&at->arena, *origins, found->copy.dropped);
    }
}

static void set_origins(const cut_layout *layout, const origin_list *origins, cut_batch *rows) {
    cut_cell *streams = cut_batch_column(rows, CUT_COLUMN_STREAM)->cells;
    cut_cell *positions = cut_batch_column(rows, CUT_COLUMN_POSITION)->cells;
    const cut_column *items = cut_batch_find(rows, cut_layout_item_column(layout));
    for (size_t row = 0; row < rows->rows; row++) {
        streams[row].integer = origins->items[row].stream;
        positions[row].integer = origins->items[row].position;
        if (items) items->cells[row].integer = origins->items[row].item;
    }
}

/* A copy may have copies of its own, which were dropped before it. */
static cut_status copy_kept_rows(void *context, const cut_batch *rows, const uint8_t *is_first,
                                 cut_error *err) {
    (void)is_first;
    restoring *at = context;
    const cut_layout *layout = &at->tables[at->node->index].layout;
    cut_arena_reset(&at->arena);
    origin_list origins = {0};
    CUT_LIST(uint32_t) kept = {0};
    for (uint32_t row = 0; row < rows->rows; row++) {
        add_copies_of(at, cut_row_origin_of(layout, rows, row), &origins);
        while (kept.count < origins.count) {
            add_copies_of(at, origins.items[kept.count], &origins);
            CUT_ARENA_PUSH(&at->arena, kept, row);
        }
    }
    if (kept.count == 0) return count_read(at, rows->rows, err);
    cut_batch copies = cut_batch_gather(rows, kept.items, kept.count, &at->arena);
    set_origins(layout, &origins, &copies);
    cut_status status = add_rows(at, at->node, copies, err);
    return status == CUT_OK ? count_read(at, rows->rows, err) : status;
}

/* Within a stream the row that stays is the one that came first, so it alone matters. */
static bool has_copies_across_streams(const restoring *at) {
    CUT_EACH(listed, at->copies) {
        if (listed->copy.kept.stream != listed->copy.dropped.stream) return true;
    }
    return false;
}

static cut_status restore_copies(restoring *at, const cut_node *node, cut_error *err) {
    const cut_store *store = at->past->store;
    at->node = node;
    at->copies.count = 0;
    cut_status status =
        cut_journal_visit(at->past->nodes[node->index].part->today->database, CUT_JOURNAL_COPIES,
                          at->past->since_us, list_copies, at, err);
    if (status != CUT_OK || !has_copies_across_streams(at)) return status;
    qsort(at->copies.items, at->copies.count, sizeof(listed_copy), compare_kept);
    cut_table table = cut_store_table(store, store->plan, node, CUT_TABLE_ROWS, &at->layouts);
    table.layout.mask = NULL;
    table.layout.is_distinct = false;
    return cut_table_scan(&table, NULL,
                          &(cut_scan){&store->limits, node->stored, at, copy_kept_rows}, err);
}

static cut_status lay_over_table(restoring *at, const cut_node *node, cut_error *err) {
    restored_table *table = &at->tables[node->index];
    cut_store *store = at->past->store;
    cut_status status = cut_feeder_flush(&table->feeder, &table->unsorted, err);
    if (status != CUT_OK || table->unsorted.rows == 0) return status;
    cut_generations restored = {0};
    CUT_PUSH(restored, cut_generation_new(0));
    cut_run *runs = restored.items[0]->runs;
    status =
        cut_store_flush_unsorted(store, &table->unsorted, &table->layout, restored.items[0], err);
    for (size_t bucket = 0; bucket < CUT_BUCKETS; bucket++)
        runs[bucket].id = (runs[bucket].id & ~CUT_TAIL_RUN) | CUT_RESTORED_RUN;
    cut_table_version **version = &store->nodes[node->index].tables[CUT_TABLE_ROWS];
    cut_table_version *today = *version;
    *version = cut_table_version_new(&today->generations, &restored);
    cut_table_version_release(today);
    cut_generations_release(&restored);
    return status;
}

static restored_table start_table(restoring *at, const cut_node *node) {
    const cut_store *store = at->past->store;
    restored_table table = {.unsorted = cut_unsorted_buffer_empty(store->tail.spill)};
    if (!node->holds_events && !cut_node_drops_repeats(node)) return table;
    table.layout = cut_table_layout(store->plan, node, CUT_TABLE_ROWS, &at->layouts);
    table.layout.stream_ranks = store->nodes[node->index].stream_ranks;
    table.layout.is_distinct = false; /* Which rows cancel each other depends on the commit. */
    return table;
}

cut_status cut_past_restore_rows(cut_past *past, const cut_observer *observer, cut_error *err) {
    const cut_plan *plan = past->store->plan;
    restoring at = {.past = past, .observer = observer};
    at.tables = CUT_ARRAY(&at.layouts, restored_table, plan->nodes.count);
    CUT_EACH(node, plan->nodes) at.tables[(*node)->index] = start_table(&at, *node);
    cut_status status = cut_plan_has_events(plan) ? restore_events(&at, err) : CUT_OK;
    CUT_EACH(node, plan->nodes) {
        if (status == CUT_OK && cut_node_drops_repeats(*node))
            status = restore_copies(&at, *node, err);
        if (status == CUT_OK) status = lay_over_table(&at, *node, err);
        cut_feeder_free(&at.tables[(*node)->index].feeder);
        cut_unsorted_buffer_clear(&at.tables[(*node)->index].unsorted);
    }
    free(at.copies.items);
    cut_arena_free(&at.arena);
    cut_arena_free(&at.layouts);
    return status;
}
