/* Which of each node's columns are stored, and the definition of its stored rows. */
#include "graph/planning/planner.h"
#include "graph/shared_rows.h"

/* A query may read any column of a node that is keyed by the entity, and may plan the nodes below
 * that without their labels. No query plans any other node that is just below the parent anew. */
static bool stores_only_what_is_read(const cut_node *node) {
    return node->holds_events && node->role == CUT_REDUCED && node->above == node->shares.base &&
           !cut_node_is_keyed_by_entity(node) && node->delayed.count == 0;
}

static const bool *find_read_at_cuts(cut_planner *planner) {
    const cut_plan *plan = planner->plan;
    bool *is_read = CUT_ZEROED(planner->arena, bool, plan->columns.count);
    CUT_EACH(column, plan->columns) {
        if (column->kind < CUT_KIND_POST_JOIN_ANNOTATION) continue;
        CUT_EACH(input, column->inputs) is_read[*input] = true;
    }
    CUT_EACH(each, plan->nodes) {
        const cut_node *node = *each;
        CUT_EACH(part, node->above_key.parts) is_read[*part] = true;
        /* An export then takes the events from it, in the order that it needs them. */
        CUT_EACH(part, node->primary_key.parts) is_read[*part] |= cut_node_mirrors_events(node);
        if (node->date_key != CUT_NO_COLUMN) is_read[node->date_key] = true;
        if (node->known_key != CUT_NO_COLUMN) is_read[node->known_key] = true;
    }
    return is_read;
}

/* is_read is NULL to store every column. */
static void list_stored(cut_node *node, const bool *is_read, cut_arena *arena) {
    cut_column_ids *stored = &node->stored;
    CUT_EACH(field, node->source.fields) {
        if (!is_read || is_read[field->id]) CUT_ARENA_PUSH(arena, *stored, field->id);
    }
    CUT_EACH(annotation, node->annotations) {
        if (!is_read || is_read[annotation->id]) CUT_ARENA_PUSH(arena, *stored, annotation->id);
    }
    cut_ids_add(stored, node->key.id, arena);
    cut_ids_add(stored, cut_node_stored_key(node)->id, arena);
    cut_ids_add(stored, CUT_COLUMN_STREAM, arena);
    cut_ids_add(stored, CUT_COLUMN_POSITION, arena);
    if (cut_node_replaces(node)) cut_ids_add(stored, CUT_COLUMN_GONE, arena);
    if (cut_node_replaces(node) || node->holds_events)
        cut_ids_add(stored, CUT_COLUMN_CHANGE, arena);
    cut_ids_add(stored, node->latest_stream, arena);
    cut_ids_add(stored, node->latest_position, arena);
}

void cut_plan_storage(cut_planner *planner) {
    const bool *is_read = cut_plan_has_events(planner->plan) ? find_read_at_cuts(planner) : NULL;
    CUT_EACH(each, planner->plan->nodes) {
        cut_node *node = *each;
        list_stored(node, stores_only_what_is_read(node) ? is_read : NULL, planner->arena);
        cut_define_node(node, planner->arena);
        node->stored_signature = cut_node_signature(node);
    }
}
