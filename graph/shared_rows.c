#include "graph/shared_rows.h"

cut_column_ids cut_node_own_columns(const cut_node *node, cut_arena *arena) {
    cut_column_ids own = {0};
    CUT_EACH(field, node->source.fields) CUT_ARENA_PUSH(arena, own, field->id);
    CUT_EACH(annotation, node->annotations) CUT_ARENA_PUSH(arena, own, annotation->id);
    return own;
}

/* A copy and its original have the same place among their nodes' fields or annotations. */
static cut_column_id counterpart(const cut_node *from, const cut_node *to, cut_column_id id) {
    for (size_t i = 0; i < from->source.fields.count; i++) {
        if (from->source.fields.items[i].id == id) return to->source.fields.items[i].id;
    }
    for (size_t i = 0; i < CUT_MIN(from->annotations.count, to->annotations.count); i++) {
        if (from->annotations.items[i].id == id) return to->annotations.items[i].id;
    }
    return CUT_NO_COLUMN;
}

cut_column_id cut_copy_in_sharer(const cut_node *sharer, cut_column_id original) {
    return counterpart(sharer->shares.base, sharer, original);
}

cut_column_id cut_original_in_base(const cut_node *sharer, cut_column_id copy) {
    return counterpart(sharer, sharer->shares.base, copy);
}

cut_batch cut_rows_for_sharer(const cut_node *sharer, const cut_batch *rows, cut_arena *arena) {
    cut_batch copy = {rows->rows, 0, CUT_ARRAY(arena, cut_column, rows->width)};
    for (size_t i = 0; i < rows->width; i++) {
        cut_column column = rows->columns[i];
        if (column.id >= CUT_FIRST_PLAN_COLUMN) column.id = cut_copy_in_sharer(sharer, column.id);
        if (column.id > CUT_NO_COLUMN) copy.columns[copy.width++] = column;
    }
    return copy;
}

bool cut_node_mirrors_events(const cut_node *node) {
    const cut_column_ids *parts = &node->key.parts;
    bool mirrors = node->holds_events && node->role == CUT_REDUCED &&
                   node->above == node->shares.base &&
                   node->filters.count == node->shares.filter_count;
    for (size_t i = 0; mirrors && i < parts->count; i++)
        mirrors = cut_original_in_base(node, parts->items[i]) == node->above_key.parts.items[i];
    return mirrors;
}
