#include "state/erasure_reach.h"

#include "state/writing/erased_rows.h"

static bool is_stored_apart(const cut_node *node) {
    return node->above && !cut_node_why_whole(node) != !cut_node_why_whole(node->above);
}

cut_status cut_erasure_find_reach(const cut_store *view, const cut_erasure *what, cut_slice **out,
                                  cut_error *err) {
    const cut_plan *plan = cut_store_plan(view);
    cut_erased_rows *all = NULL;
    cut_status status = cut_erased_rows_find(view, what, &all, err);
    out[0] = cut_slice_copy(cut_erased_parent_keys(all));
    CUT_EACH(node, plan->nodes) {
        if (is_stored_apart(*node))
            out[(*node)->index] = cut_slice_copy(all[(*node)->index].values);
    }
    cut_erased_rows_free(all, plan->nodes.count);
    return status;
}

/* The rows of a copied node are all in one store, which has told the shared ones apart already. */
static bool may_be_shared(const cut_node *node, const cut_erased_rows *above) {
    return is_stored_apart(node) && !cut_node_why_whole(node->above) &&
           node->above_key.id != above->column;
}

cut_status cut_erasure_find_shared(const cut_store *view, const cut_erasure *what, cut_slice **out,
                                   cut_error *err) {
    const cut_plan *plan = cut_store_plan(view);
    cut_erased_rows *all = NULL;
    cut_status status = cut_erased_rows_find(view, what, &all, err);
    for (size_t i = 1; status == CUT_OK && i < plan->nodes.count; i++) {
        const cut_node *node = plan->nodes.items[i];
        const cut_erased_rows *above = &all[node->above->index];
        if (what->reach[i] && may_be_shared(node, above))
            status = cut_erased_rows_find_kept(view, above, what->reach[i], &out[i], err);
    }
    cut_erased_rows_free(all, plan->nodes.count);
    return status;
}
