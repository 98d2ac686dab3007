#include "engine/load/changed_nodes.h"

#include <string.h>

#include "graph/conversion.h"
#include "ingest/decode/source_fields_text.h"
#include "ingest/uri.h"
#include "state/store.h"

static bool has_no_header(const cut_node *node, cut_arena *arena) {
    CUT_EACH(address, node->source.addresses) {
        if (strcmp(cut_source_option(address, "header", arena), "no") == 0) return true;
    }
    return false;
}

/* With no header, a column's place in the graph says which values it has. */
static cut_status check_places(const cut_node_change *change, const int *earlier_places,
                               cut_arena *arena, cut_error *err) {
    const cut_node *node = change->node;
    bool has_moved = false;
    for (size_t i = 0; i < node->source.fields.count; i++)
        has_moved |= earlier_places[i] >= 0 && (size_t)earlier_places[i] != i;
    if (!has_moved || !has_no_header(change->earlier, arena)) return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_REQUEST,
                    "its source has no header, so a column that has moved would have other values; "
                    "add --rebuild %s to read it again, or undo the change",
                    node->name);
}

const int *cut_find_earlier_places(const cut_node *node, const cut_node *earlier,
                                   cut_arena *arena) {
    int *places = CUT_ARRAY(arena, int, node->source.fields.count);
    CUT_EACH(field, node->source.fields) {
        const cut_field *old = cut_earlier_field(earlier, field);
        places[field - node->source.fields.items] =
            old ? (int)(old - earlier->source.fields.items) : -1;
    }
    return places;
}

static cut_node_change change_of(const cut_writer *writer, const cut_node *node) {
    const cut_plan *stored = cut_writer_stored_plan(writer);
    return (cut_node_change){cut_writer_plan(writer), stored, node,
                             cut_plan_find(stored, node->name)};
}

bool cut_conversion_drops_columns(const cut_writer *writer, const cut_node *node) {
    cut_node_change change = change_of(writer, node);
    return cut_next_dropped_field(&change, NULL) != NULL;
}

static void announce(const cut_node_change *change, const int *earlier_places, int64_t records,
                     const cut_observer *observer) {
    const cut_node *node = change->node;
    if (!cut_node_has_source(node) || records == 0) return;
    for (const cut_field *old = NULL; (old = cut_next_dropped_field(change, old));)
        cut_warn(observer, "%s no longer has the column %s, so its stored values are dropped",
                 node->name, old->name);
    CUT_EACH(field, node->source.fields) {
        if (earlier_places[field - node->source.fields.items] < 0)
            cut_warn(observer,
                     "%s has the column %s from now on; it is NULL in the %ld records that were "
                     "read before",
                     node->name, field->name, (long)records);
    }
}

static cut_status convert(cut_writer *writer, const cut_store *store, const cut_node *node,
                          const cut_observer *observer, cut_error *err) {
    cut_arena arena = {0};
    cut_node_change change = change_of(writer, node);
    const int *places = cut_find_earlier_places(node, change.earlier, &arena);
    cut_status status = check_places(&change, places, &arena, err);
    if (status == CUT_OK) status = cut_writer_convert(writer, store, node, observer, err);
    cut_node_state *state = cut_writer_node_state(writer, node);
    cut_source_fields_move(&state->streams, places, node->source.fields.count);
    if (status == CUT_OK) announce(&change, places, state->records, observer);
    cut_arena_free(&arena);
    return status;
}

cut_status cut_convert_changed_nodes(cut_writer *writer, const char *folder,
                                     const cut_observer *observer, cut_error *err) {
    cut_store *store = NULL;
    cut_status status = CUT_OK;
    CUT_EACH(node, cut_writer_plan(writer)->nodes) {
        if (status != CUT_OK || !cut_writer_is_converting(writer, *node)) continue;
        if (!store) status = cut_store_open(folder, cut_writer_limits(writer), &store, err);
        if (status == CUT_OK) status = convert(writer, store, *node, observer, err);
        if (status != CUT_OK) cut_explain_failed_change(*node, err);
    }
    cut_store_free(store);
    return status;
}

void cut_explain_failed_change(const cut_node *node, cut_error *err) {
    cut_error_prefix(err, "cannot change %s, so the store stays as it was", node->name);
}
