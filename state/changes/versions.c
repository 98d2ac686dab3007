#include "state/changes/versions.h"

#include "state/changes/log_order.h"
#include "state/changes/placeholders.h"
#include "state/changes/truncates.h"

cut_column_ids cut_versions_inputs(const cut_node *node, const cut_column_ids *asked,
                                   bool has_placeholders, cut_arena *arena) {
    if (has_placeholders) return node->stored;
    cut_column_ids inputs = {0};
    CUT_EACH(id, *asked) {
        if (*id != node->effective_time) cut_ids_add(&inputs, *id, arena);
    }
    cut_log_columns_list(node, &inputs, arena);
    return inputs;
}

typedef struct {
    cut_log_columns columns;
    const cut_truncates *truncates; /* NULL if there are none. */
    cut_stretch stretch;
    /* For each version: its stored row, which a truncate's shares with the version before. */
    uint32_t *rows;
    cut_cell *times;
    size_t count;
    bool has_other_rows; /* Than the block has. */
} version_list;

static void add_version(version_list *list, uint32_t row, int64_t time_us) {
    list->rows[list->count] = row;
    list->times[list->count++].integer = time_us;
}

/* The truncate that comes after a row, and before its key's next change; or NULL. */
static const cut_log_place *find_truncate(const version_list *list, uint32_t row, uint32_t end) {
    if (row + 1 == end && list->stretch.has_more) return NULL;
    const cut_log_place *truncate =
        cut_truncates_find_next(list->truncates, cut_log_place_of(&list->columns, row));
    bool is_too_late =
        truncate && row + 1 < end &&
        !cut_log_place_precedes(*truncate, cut_log_place_of(&list->columns, row + 1));
    return is_too_late ? NULL : truncate;
}

static void list_key(version_list *list, uint32_t first, uint32_t end) {
    int64_t time_us = list->stretch.start_us;
    bool is_deleted = false;
    for (uint32_t row = first; row < end; row++) {
        int64_t change = list->columns.changes[row].integer;
        if (is_deleted && change & CUT_CHANGE_IS_TOMBSTONE) {
            list->has_other_rows = true;
            continue;
        }
        time_us = CUT_MAX(time_us, list->columns.versions[row].integer);
        add_version(list, row, time_us);
        is_deleted = change & CUT_CHANGE_DELETES;
        const cut_log_place *truncate =
            list->truncates && !is_deleted ? find_truncate(list, row, end) : NULL;
        if (!truncate) continue;
        time_us = CUT_MAX(time_us, cut_version_at(truncate->time_us));
        add_version(list, row, time_us);
        is_deleted = list->has_other_rows = true;
    }
}

static cut_batch gather_versions(const version_list *list, const cut_batch *stored,
                                 cut_arena *arena) {
    cut_batch versions = cut_batch_gather(stored, list->rows, list->count, arena);
    cut_column *changes = cut_batch_column(&versions, CUT_COLUMN_CHANGE);
    cut_column *gone = cut_batch_find(&versions, CUT_COLUMN_GONE);
    for (size_t i = 1; i < list->count; i++) {
        if (list->rows[i] != list->rows[i - 1]) continue;
        changes->cells[i].integer |= CUT_CHANGE_DELETES;
        if (gone) gone->cells[i].integer = true;
    }
    return versions;
}

static void list_versions(const cut_block_reading *reading, cut_stretch stretch, cut_block *block) {
    const cut_change_log *log = &reading->bucket->layout->changes;
    cut_arena *arena = reading->arena;
    size_t most = block->rows.rows * (log->truncates ? 2 : 1);
    version_list list = {.columns = cut_log_columns_of(log->node, &block->rows),
                         .truncates = log->truncates,
                         .stretch = stretch,
                         .rows = CUT_ARRAY(arena, uint32_t, most),
                         .times = CUT_ARRAY(arena, cut_cell, most)};
    uint32_t *starts = CUT_ARRAY(arena, uint32_t, block->keys.count + 1);
    starts[0] = 0;
    for (size_t key = 0; key < block->keys.count; key++) {
        list_key(&list, block->starts[key], block->starts[key + 1]);
        starts[key + 1] = (uint32_t)list.count;
    }
    block->starts = starts;
    if (list.has_other_rows) block->rows = gather_versions(&list, &block->rows, arena);
    cut_batch_put(&block->rows,
                  (cut_column){log->node->effective_time, CUT_TIMESTAMP, list.times, NULL}, arena);
}

cut_status cut_make_versions(const cut_block_reading *reading, cut_stretch stretch,
                             cut_block *block, cut_batch *inputs, cut_error *err) {
    cut_arena *arena = reading->arena;
    list_versions(reading, stretch, block);
    cut_batch *rows = &block->rows;
    bool may_have = cut_may_have_placeholders(reading->bucket->layout->changes.node, rows);
    /* The version that starts a later stretch is filled in, but not yet admitted again. */
    bool has_any = may_have && stretch.start_us != INT64_MIN;
    cut_status status = may_have ? cut_fill_placeholders(reading, block, &has_any, err) : CUT_OK;
    if (status != CUT_OK) return status;
    *inputs = cut_batch_slice(rows, 0, rows->rows, arena);
    cut_column lacks =
        cut_column_repeat(arena, CUT_COLUMN_CHANGE, CUT_INT, (cut_cell){0}, rows->rows);
    if (has_any) cut_finish_filled_rows(reading, rows, lacks.cells);
    cut_batch_put(rows, lacks, arena);
    *rows = cut_batch_project(rows, reading->asked->items, reading->asked->count, arena);
    return CUT_OK;
}
