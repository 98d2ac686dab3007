/* Which columns and reductions a node's `exclude` keeps out of the output. */
#include "graph/planning/planner.h"

void cut_exclude_columns(cut_planner *planner, cut_planned *planned) {
    CUT_EACH(name, planned->draft->exclude) {
        if (cut_planner_has(planner, planned, &planned->visible, name->text))
            cut_ids_add(&planned->excluded,
                        cut_planner_find(planner, planned, &planned->visible, *name),
                        planner->arena);
    }
}

static cut_column_ids list_reductions(cut_planner *planner, const cut_planned *planned) {
    cut_column_ids found = {0};
    const cut_column_ids *lists[] = {&planned->passed, &planner->labels};
    for (size_t i = 0; i < CUT_COUNT_OF(lists); i++) {
        CUT_EACH(id, *lists[i]) {
            if (planner->notes.items[*id].stem &&
                planner->plan->columns.items[*id].node == planned->node)
                CUT_ARENA_PUSH(planner->arena, found, *id);
        }
    }
    return found;
}

/* The step that receives a reduction may still read it, and does not pass it on. */
static void exclude_above(cut_planner *planner, const cut_node *node, cut_column_id id) {
    bool is_label = cut_ids_hold(&planner->labels, id);
    cut_ids_add(&planner->nodes[is_label ? 0 : node->above->index].excluded, id, planner->arena);
}

static bool exclude_each_window(cut_planner *planner, const cut_node *node,
                                const cut_column_ids *reductions, const char *name) {
    const char *prefixed = cut_planner_full_name(planner, node, &(cut_fragment){.name = name});
    bool is_found = false;
    CUT_EACH(id, *reductions) {
        const char *stem = planner->notes.items[*id].stem;
        if (strcmp(stem, name) != 0 && strcmp(stem, prefixed) != 0) continue;
        exclude_above(planner, node, *id);
        is_found = true;
    }
    return is_found;
}

void cut_exclude_reductions(cut_planner *planner, const cut_planned *planned) {
    CUT_EACH(name, planned->draft->exclude) {
        if (cut_planner_has(planner, planned, &planned->visible, name->text)) continue;
        cut_column_ids names = list_reductions(planner, planned);
        if (exclude_each_window(planner, planned->node, &names, name->text)) continue;
        if (cut_planner_has(planner, planned, &names, name->text)) {
            exclude_above(planner, planned->node,
                          cut_planner_find(planner, planned, &names, *name));
        } else if (planner->trust == CUT_CERTIFY) { /* A query may have taken the reduction away. */
            CUT_EACH(id, planned->visible) CUT_ARENA_PUSH(planner->arena, names, *id);
            cut_planner_find(planner, planned, &names, *name);
        }
    }
}
