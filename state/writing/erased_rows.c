#include "state/writing/erased_rows.h"

#include "base/row_bytes.h"
#include "graph/ownership.h"
#include "graph/shared_rows.h"

#include <xxhash.h>

static bool is_listed(const cut_slice *list, const cut_column *column, size_t row) {
    return list && !cut_is_null(column, row) &&
           cut_slice_holds(list, column->type, column->cells[row]);
}

static int compare_digests(const void *a, const void *b) {
    return memcmp(a, b, sizeof(cut_record_digest));
}

static cut_record_digest *digest_records(const cut_erased_rows *work, const cut_batch *rows,
                                         cut_arena *arena) {
    cut_batch identity = cut_batch_project(rows, work->identity.items, work->identity.count, arena);
    cut_record_digest *digests = CUT_ARRAY(arena, cut_record_digest, rows->rows);
    cut_buffer bytes = {0};
    for (size_t row = 0; row < rows->rows; row++) {
        bytes.size = 0;
        cut_add_row_bytes(&identity, row, &bytes);
        XXH128_hash_t hash = XXH3_128bits(bytes.bytes, bytes.size);
        digests[row] = (cut_record_digest){hash.low64, hash.high64};
    }
    cut_buffer_free(&bytes);
    return digests;
}

/* An index has only its key and the primary key. */
static uint8_t *mark_erased(const cut_erased_rows *work, const cut_batch *rows, cut_arena *arena) {
    const cut_column *values = cut_batch_find(rows, work->column);
    uint8_t *marks = cut_arena_zeroed(arena, rows->rows);
    for (size_t row = 0; values && row < rows->rows; row++)
        marks[row] = is_listed(work->values, values, row);
    const cut_erased_rows *base = work->base;
    if (base->records.count == 0 || !cut_batch_find(rows, CUT_COLUMN_POSITION)) return marks;
    const cut_record_digest *digests = digest_records(work, rows, arena);
    for (size_t row = 0; row < rows->rows; row++)
        marks[row] |= bsearch(&digests[row], base->records.items, base->records.count,
                              sizeof *digests, compare_digests) != NULL;
    return marks;
}

typedef struct {
    cut_erased_rows *work;
    bool seeks_shared;
    cut_builder found;
    CUT_LIST(cut_record_digest) records;
    cut_arena arena;
} search;

/* NULL if it stores none that another node could hang on. */
static const cut_key *primary_key_of(const cut_node *node) {
    const cut_key *key = node->primary_key.id == CUT_NO_COLUMN ? &node->key : &node->primary_key;
    if (cut_ids_hold(&node->stored, key->id)) return key;
    CUT_EACH(part, key->parts) {
        if (!cut_ids_hold(&node->stored, *part)) return NULL;
    }
    return key;
}

static void note_primary_keys(search *at, cut_batch rows, const uint8_t *is_erased) {
    const cut_erased_rows *work = at->work;
    const cut_key *primary = primary_key_of(work->node);
    if (!primary) return;
    cut_key_add_column(primary, &rows, &at->arena);
    const cut_column *values = cut_batch_column(&rows, work->column);
    cut_column *ids = cut_batch_column(&rows, primary->id);
    uint32_t *found = CUT_ARRAY(&at->arena, uint32_t, rows.rows);
    size_t count = 0;
    for (uint32_t row = 0; row < rows.rows; row++) {
        bool is_found = at->seeks_shared ? !is_erased[row] && !cut_is_null(values, row) &&
                                               is_listed(work->own_rows, ids, row)
                                         : is_erased[row] && !cut_is_null(ids, row);
        if (is_found) found[count++] = row;
    }
    cut_batch listed = cut_batch_gather(&(cut_batch){rows.rows, 1, ids}, found, count, &at->arena);
    cut_builder_append(&at->found, &listed);
}

static cut_status find_rows(void *context, const cut_batch *rows, const uint8_t *is_first,
                            cut_error *err) {
    (void)is_first, (void)err;
    search *at = context;
    cut_arena_reset(&at->arena);
    const uint8_t *is_erased = mark_erased(at->work, rows, &at->arena);
    note_primary_keys(at, *rows, is_erased);
    if (at->seeks_shared || !memchr(is_erased, 1, rows->rows)) return CUT_OK;
    at->work->base->has_any = true;
    if (at->work->identity.count == 0) return CUT_OK;
    const cut_record_digest *digests = digest_records(at->work, rows, &at->arena);
    for (size_t row = 0; row < rows->rows; row++) {
        if (is_erased[row]) CUT_PUSH(at->records, digests[row]);
    }
    return CUT_OK;
}

static void keep_records(const search *at) {
    cut_erased_rows *base = at->work->base;
    if (at->records.count == 0) return;
    CUT_EACH(digest, at->records) CUT_PUSH(base->records, *digest);
    qsort(base->records.items, base->records.count, sizeof(cut_record_digest), compare_digests);
}

static cut_status search_table(const cut_store *view, cut_erased_rows *work, bool seeks_shared,
                               cut_slice **out, cut_error *err) {
    cut_arena arena = {0};
    search at = {.work = work, .seeks_shared = seeks_shared};
    cut_table table = cut_table_as_stored(
        cut_store_table(view, cut_store_plan(view), work->node, CUT_TABLE_ROWS, &arena));
    cut_scan scan = {cut_store_limits(view), work->node->stored, &at, find_rows};
    bool can_fetch =
        !seeks_shared && table.layout.key == work->column && work->base->records.count == 0;
    cut_status status = cut_table_scan(&table, can_fetch ? work->values : NULL, &scan, err);
    const cut_batch *found = &at.found.batch;
    if (status == CUT_OK && found->rows > 0)
        status =
            cut_slice_of_keys(found->columns->type, found->columns->cells, found->rows, out, err);
    keep_records(&at);
    free(at.records.items);
    cut_builder_free(&at.found);
    cut_arena_free(&at.arena);
    cut_arena_free(&arena);
    return status;
}

static void leave_out_shared(cut_erased_rows *work) {
    cut_slice *own = work->own_rows;
    size_t count = 0;
    for (size_t i = 0; i < own->key_count; i++) {
        if (cut_slice_holds(work->shared_rows, own->key_type, own->keys[i])) continue;
        own->keys[count] = own->keys[i];
        own->places[count++] = own->places[i];
    }
    own->key_count = count;
}

static cut_status search_node(const cut_store *view, cut_erased_rows *work, cut_error *err) {
    const cut_node *node = work->node;
    cut_status status = search_table(view, work, false, &work->own_rows, err);
    bool may_share = node->primary_key.id != CUT_NO_COLUMN && !node->holds_events &&
                     (node->primary_key.id != work->column || work->base->records.count > 0);
    if (status == CUT_OK && work->own_rows && may_share)
        status = search_table(view, work, true, &work->shared_rows, err);
    if (work->own_rows && work->shared_rows) leave_out_shared(work);
    return status;
}

/* An event has one place. Other records may be stored at several, if they came more than once. */
static void list_identity(cut_erased_rows *work) {
    const cut_node *node = work->node;
    const cut_node *base = cut_node_base(node);
    if (base->sharers.count == 0) return;
    if (base->holds_events || cut_node_replaces(base)) {
        cut_ids_add(&work->identity, CUT_COLUMN_STREAM, &work->arena);
        cut_ids_add(&work->identity, CUT_COLUMN_POSITION, &work->arena);
        return;
    }
    CUT_EACH(field, base->source.fields)
        cut_ids_add(&work->identity, node == base ? field->id : cut_copy_in_sharer(node, field->id),
                    &work->arena);
}

static const cut_slice *values_from_above(const cut_node *node, const cut_erased_rows *above) {
    if (!cut_node_hangs_on_above(node)) return NULL;
    if (node->above_key.id == above->column && above->values) return above->values;
    return node->above_key.id == above->node->primary_key.id ? above->own_rows : NULL;
}

static bool has_hangers(const cut_node *node) {
    CUT_EACH(child, node->below) {
        if (cut_node_hangs_on_above(*child)) return true;
    }
    return false;
}

static bool erases_versions(const cut_node *base) {
    return cut_node_replaces(base) && !base->holds_events;
}

/* The sharers of such a base may have found more of its versions. */
static cut_status search_again(const cut_store *view, cut_erased_rows *work, cut_error *err) {
    if (!erases_versions(work->node) || work->records.count == 0) return CUT_OK;
    cut_slice_free(work->shared_rows);
    work->shared_rows = NULL;
    work->first_rows = work->own_rows;
    work->own_rows = NULL;
    return search_node(view, work, err);
}

cut_status cut_erased_rows_find(const cut_store *view, const cut_erasure *what,
                                cut_erased_rows **out, cut_error *err) {
    const cut_plan *plan = cut_store_plan(view);
    cut_erased_rows *all = *out = cut_alloc(plan->nodes.count, sizeof *all);
    CUT_EACH(node, plan->nodes) {
        cut_erased_rows *work = &all[(*node)->index];
        work->node = *node;
        work->base = &all[cut_node_base(*node)->index];
        work->column = (*node)->key.id;
        list_identity(work);
    }
    cut_erased_rows *first = what->node ? &all[what->node->index] : all;
    if (what->node) first->column = what->column;
    first->values = what->entities;
    cut_status status = search_node(view, first, err);
    for (cut_erased_rows *work = all; status == CUT_OK && work < all + plan->nodes.count; work++) {
        const cut_node *node = work->node;
        if (work == first) continue;
        if (what->node && node->shares.base == what->node && !cut_node_replaces(what->node)) {
            /* It has the records with no key for the base, which the base does not. */
            work->column = cut_copy_in_sharer(node, what->column);
            work->values = what->entities;
        } else if (node->above && what->reach && what->reach[node->index]) {
            work->values = what->reach[node->index];
        } else if (node->above) {
            work->values = values_from_above(node, &all[node->above->index]);
        }
        if (work->values || (work->base->has_any && has_hangers(node)))
            status = search_node(view, work, err);
    }
    for (size_t i = 0; status == CUT_OK && i < plan->nodes.count; i++)
        status = search_again(view, &all[i], err);
    return status;
}

cut_status cut_erased_rows_find_kept(const cut_store *view, const cut_erased_rows *work,
                                     cut_slice *primary_keys, cut_slice **out, cut_error *err) {
    cut_erased_rows trial = {.node = work->node,
                             .base = work->base,
                             .column = work->column,
                             .values = work->values,
                             .own_rows = primary_keys,
                             .identity = work->identity};
    return search_table(view, &trial, true, out, err);
}

void cut_erased_rows_free(cut_erased_rows *all, size_t count) {
    for (cut_erased_rows *work = all; work < all + count; work++) {
        cut_slice_free(work->own_rows);
        cut_slice_free(work->shared_rows);
        cut_slice_free(work->first_rows);
        free(work->records.items);
        cut_arena_free(&work->arena);
    }
    free(all);
}

static bool places_version(const cut_node *node, cut_column_id id) {
    return id == node->primary_key.id || cut_ids_hold(&node->primary_key.parts, id) ||
           id == cut_node_clock(node) || id == CUT_COLUMN_STREAM || id == CUT_COLUMN_POSITION ||
           (id == node->known_key && cut_node_ranks_by_known(node));
}

/* The version stays as a deletion with no values, lest an older one come back to another entity. */
static void blank_versions(const cut_node *node, cut_batch *rows, const uint8_t *marks,
                           cut_arena *arena) {
    CUT_EACH(id, node->stored) {
        if (places_version(node, *id)) continue;
        bool is_flag = *id == CUT_COLUMN_GONE || *id == CUT_COLUMN_CHANGE;
        const cut_column *old = cut_batch_column(rows, *id);
        cut_column column = cut_column_of_nulls(arena, *id, old->type, rows->rows);
        for (size_t row = 0; row < rows->rows; row++) {
            column.cells[row] = marks[row] ? (cut_cell){.integer = is_flag} : old->cells[row];
            column.nulls[row] = marks[row] ? !is_flag : cut_is_null(old, row);
        }
        cut_batch_put(rows, column, arena);
    }
}

void cut_erased_rows_sift(void *erased_rows, cut_batch *rows, const uint8_t *is_first,
                          uint8_t *keeps, cut_arena *arena) {
    (void)is_first;
    cut_erased_rows *work = erased_rows;
    const cut_node *node = work->node;
    bool is_index = !cut_batch_find(rows, CUT_COLUMN_POSITION);
    const cut_column *ids =
        erases_versions(work->base->node) ? cut_batch_column(rows, node->primary_key.id) : NULL;
    uint8_t *marks = mark_erased(work, rows, arena);
    const cut_column *keys =
        cut_batch_column(rows, is_index ? node->key.id : cut_node_stored_key(node)->id);
    int64_t count = 0;
    for (size_t row = 0; row < rows->rows; row++) {
        count += marks[row];
        bool is_own = ids && is_listed(work->base->own_rows, ids, row);
        keeps[row] = !is_own && (!marks[row] || (ids && !is_index));
        if (is_own || marks[row])
            cut_place_ranges_add(&work->ranges, cut_key_place(keys->type, keys->cells[row]));
        marks[row] &= keeps[row];
    }
    if (!is_index) work->count += count;
    if (memchr(marks, 1, rows->rows)) blank_versions(node, rows, marks, arena);
}
