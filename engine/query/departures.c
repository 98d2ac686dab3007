#include "engine/query/departures.h"

#include "engine/query/row_moments.h"
#include "state/extension.h"

#define MOMENT "departed__"

static const char *name_for(const cut_node *node, cut_arena *arena) {
    return cut_arena_printf(arena, "(departures from %s)", node->name);
}

bool cut_rows_may_depart(const cut_node *node) {
    return cut_node_has_timed_versions(node) || cut_changes_may_drop_rows(node);
}

/* A lookup's rows are not the entity's own, and nor are those below it. */
static bool can_depart(const cut_node *node, cut_audience audience) {
    for (const cut_node *step = node; step->above; step = step->above) {
        if (step->role == CUT_LOOKED_UP || !cut_sees_node(audience, step)) return false;
    }
    return node->above && cut_rows_may_depart(node);
}

static void add_field(cut_draft_node *node, const char *name, cut_type type, cut_arena *arena) {
    CUT_ARENA_PUSH(arena, node->source.fields,
                   (cut_field){.name = name, .path = name, .type = type});
}

/* The moment is a known key, and not a date key, since no compute period applies to it. */
static void add_node(cut_draft *draft, const cut_plan *stored, const cut_node *node,
                     cut_draft_edge edge) {
    cut_arena *arena = &draft->settings.arena;
    cut_draft_node added = {.name = {name_for(node, arena), 0},
                            .prefix = {cut_arena_printf(arena, "%s_departures__", node->prefix), 0},
                            .known_key = {MOMENT, 0},
                            .readers = CUT_EVERY_NAME,
                            .has_reduce = true};
    edge = (cut_draft_edge){.from = edge.from, .to.node = added.name.text, .reduce = true};
    for (size_t i = 0; i < node->key.parts.count; i++) {
        const char *name = cut_arena_printf(arena, "key%zu", i);
        add_field(&added, name, cut_plan_type(stored, node->key.parts.items[i]), arena);
        CUT_ARENA_PUSH(arena, edge.to.columns, (cut_word){name, 0});
    }
    add_field(&added, MOMENT, CUT_TIMESTAMP, arena);
    CUT_ARENA_PUSH(arena, draft->nodes, added);
    CUT_ARENA_PUSH(arena, draft->edges, edge);
}

void cut_draft_add_departures(cut_draft *draft, const cut_plan *stored, cut_audience audience) {
    for (size_t i = 0, count = draft->edges.count; i < count; i++) {
        const cut_node *node = cut_plan_find(stored, draft->edges.items[i].to.node);
        if (can_depart(node, audience)) add_node(draft, stored, node, draft->edges.items[i]);
    }
}

cut_draft_node *cut_draft_find_departures(cut_draft *draft, const cut_node *node) {
    cut_error unused;
    return cut_draft_find(draft, name_for(node, &draft->settings.arena), &unused);
}

void cut_departures_prepare(cut_snapshot_request *request) {
    cut_view *base = request->view;
    request->view = cut_view_new(cut_store_extend(base->store));
    request->view->base = base;
}

/* One pass over a node's versions, which come in order for each of its primary keys. */
typedef struct {
    const cut_snapshot_request *request;
    const cut_node *node, *departures;
    const cut_observer *observer;
    cut_layout layout;
    cut_unsorted_buffer unsorted;
    cut_feeder feeder;
    cut_cell last_key; /* Of the last version of the batch before, if that held a row. */
    bool has_last_key;
    cut_arena arena, scratch, last_key_arena;
} finding;

static cut_status add_departures(finding *at, cut_column keys, cut_column moments, size_t count,
                                 cut_error *err) {
    cut_arena *arena = &at->scratch;
    cut_batch rows = {.rows = count};
    keys.id = at->layout.key;
    cut_batch_put(&rows, keys, arena);
    cut_key_add_parts(at->request->plan, &at->departures->key, &rows, arena);
    cut_batch_put(&rows, moments, arena);
    cut_batch_put(&rows, cut_key_places(&keys, count, CUT_COLUMN_PLACE, arena), arena);
    cut_batch_put(&rows, cut_column_repeat(arena, CUT_COLUMN_STREAM, CUT_INT, (cut_cell){0}, count),
                  arena);
    cut_batch_put(
        &rows, cut_column_repeat(arena, CUT_COLUMN_POSITION, CUT_INT, (cut_cell){0}, count), arena);
    return cut_feeder_add(&at->feeder, &at->layout, &rows,
                          cut_store_limits(at->request->view->store)->segment_bytes, &at->unsorted,
                          err);
}

/* For each version, the key under which the one before it held a row; or NULL. */
static cut_column keys_before(finding *at, const cut_batch *rows, const uint8_t *is_first) {
    const cut_column *keys = cut_batch_column(rows, at->node->key.id);
    const cut_cell *gone = cut_batch_column(rows, CUT_COLUMN_GONE)->cells;
    cut_column before = cut_column_of_nulls(&at->scratch, keys->id, keys->type, rows->rows + 1);
    if (!is_first[0] && at->has_last_key) {
        before.cells[0] = cut_cell_copy(keys->type, at->last_key, &at->scratch);
        before.nulls[0] = 0;
    }
    for (size_t row = 0; row < rows->rows; row++) {
        bool is_last = row + 1 < rows->rows && is_first[row + 1];
        if (is_last || gone[row].integer || cut_is_null(keys, row)) continue;
        before.cells[row + 1] = keys->cells[row];
        before.nulls[row + 1] = 0;
    }
    cut_arena_reset(&at->last_key_arena);
    at->has_last_key = !before.nulls[rows->rows];
    if (at->has_last_key)
        at->last_key = cut_cell_copy(keys->type, before.cells[rows->rows], &at->last_key_arena);
    return before;
}

/* The row leaves at the version's time, or else once that is known. */
static cut_status visit_versions(void *context, const cut_batch *rows, const uint8_t *is_first,
                                 cut_error *err) {
    finding *at = context;
    cut_arena_reset(&at->scratch);
    cut_column before = keys_before(at, rows, is_first);
    const cut_column *versions = cut_batch_column(rows, cut_node_effective_clock(at->node));
    CUT_ASSERT(versions);
    const cut_column *times[] = {versions, cut_batch_find(rows, at->node->known_key)};
    cut_column keys = cut_column_new(&at->scratch, before.id, before.type, 2 * rows->rows);
    cut_column moments =
        cut_column_new(&at->scratch, at->departures->known_key, CUT_TIMESTAMP, 2 * rows->rows);
    size_t count = 0;
    for (size_t i = 0; i < CUT_COUNT_OF(times); i++) {
        for (size_t row = 0; times[i] && row < rows->rows; row++) {
            int64_t time_us = CUT_MAX(times[i]->cells[row].integer, versions->cells[row].integer);
            if (before.nulls[row] || time_us < at->request->query.changed_since_us) continue;
            keys.cells[count] = before.cells[row];
            moments.cells[count++].integer = time_us;
        }
    }
    cut_status status = cut_progress(at->observer, "finding changes", 0, -1, err);
    return status == CUT_OK && count > 0 ? add_departures(at, keys, moments, count, err) : status;
}

static cut_status scan_versions(finding *at, cut_error *err) {
    const cut_store *store = at->request->view->store;
    const cut_node *node = at->node;
    cut_scan scan = {.limits = cut_store_limits(store), .context = at, .visit = visit_versions};
    const cut_column_id read[] = {node->key.id, cut_node_effective_clock(node), node->known_key,
                                  CUT_COLUMN_GONE};
    for (size_t i = 0; i < CUT_COUNT_OF(read); i++) cut_ids_add(&scan.columns, read[i], &at->arena);
    cut_table table = cut_store_table(store, at->request->plan, node, CUT_TABLE_ROWS, &at->arena);
    return cut_table_scan(&table, NULL, &scan, err);
}

static cut_status visit_changes(void *context, const cut_batch *rows, const uint8_t *is_first,
                                cut_error *err) {
    (void)is_first;
    finding *at = context;
    cut_arena_reset(&at->scratch);
    cut_row_moments found;
    cut_status status = cut_find_row_moments(at->request->view->store, at->request->plan, at->node,
                                             rows, &at->scratch, &found, err);
    const cut_column *own = cut_batch_column(rows, at->node->key.id);
    cut_column keys = cut_column_new(&at->scratch, own->id, own->type, found.changes.count);
    cut_column moments =
        cut_column_new(&at->scratch, at->departures->known_key, CUT_TIMESTAMP, found.changes.count);
    size_t count = 0;
    CUT_EACH(change, found.changes) {
        if (change->time_us < at->request->query.changed_since_us) continue;
        keys.cells[count] = own->cells[change->row];
        moments.cells[count++].integer = change->time_us;
    }
    if (status == CUT_OK) status = cut_progress(at->observer, "finding changes", 0, -1, err);
    return status == CUT_OK && count > 0 ? add_departures(at, keys, moments, count, err) : status;
}

static cut_status scan_changes(finding *at, cut_error *err) {
    const cut_store *store = at->request->view->store;
    const cut_plan *plan = at->request->plan;
    cut_scan scan = {.limits = cut_store_limits(store), .context = at, .visit = visit_changes};
    cut_list_moment_columns(plan, at->node, &scan.columns, &at->arena);
    cut_table table = cut_store_table(store, plan, at->node, CUT_TABLE_ROWS, &at->arena);
    return cut_table_scan(&table, NULL, &scan, err);
}

static cut_status fill_table(finding at, cut_error *err) {
    cut_store *store = at.request->view->store;
    cut_spill *spill = cut_spill_new(cut_store_limits(store)->sort_bytes);
    at.unsorted = cut_unsorted_buffer_empty(spill);
    at.layout = cut_table_layout(at.request->plan, at.departures, CUT_TABLE_ROWS, &at.arena);
    cut_status status = cut_node_has_timed_versions(at.node) ? scan_versions(&at, err) : CUT_OK;
    if (status == CUT_OK && cut_changes_may_drop_rows(at.node)) status = scan_changes(&at, err);
    if (status == CUT_OK) status = cut_feeder_flush(&at.feeder, &at.unsorted, err);
    if (status == CUT_OK)
        status = cut_store_add_table(store, at.departures->name, at.layout, &at.unsorted, err);
    cut_feeder_free(&at.feeder);
    cut_unsorted_buffer_clear(&at.unsorted);
    cut_spill_free(spill);
    cut_arena_free(&at.arena);
    cut_arena_free(&at.scratch);
    cut_arena_free(&at.last_key_arena);
    return status;
}

typedef struct {
    cut_result result;
    cut_result *inner;
    const cut_snapshot_request *request;
} with_departures;

static cut_status run(cut_result *result, const cut_row_consumer *consumer,
                      const cut_observer *observer, cut_error *err) {
    const with_departures *self = (with_departures *)result;
    const cut_plan *plan = self->request->plan;
    cut_arena names = {0};
    cut_status status = CUT_OK;
    CUT_EACH(node, plan->nodes) {
        const cut_node *departures = cut_plan_find(plan, name_for(*node, &names));
        if (status == CUT_OK && departures)
            status = fill_table((finding){.request = self->request,
                                          .node = *node,
                                          .departures = departures,
                                          .observer = observer},
                                err);
    }
    cut_arena_free(&names);
    return status == CUT_OK ? self->inner->run(self->inner, consumer, observer, err) : status;
}

static void free_result(cut_result *result) {
    with_departures *self = (with_departures *)result;
    self->inner->free(self->inner);
    free(self);
}

cut_result *cut_departures_wrap(cut_result *inner, const cut_snapshot_request *request) {
    with_departures *self = cut_alloc(1, sizeof *self);
    *self = (with_departures){
        {.headings = inner->headings, .run = run, .free = free_result}, inner, request};
    return &self->result;
}
