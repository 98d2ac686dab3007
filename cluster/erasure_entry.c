#include "cluster/erasure_entry.h"

#include "engine/load/forget.h"
#include "state/slice_bytes.h"

cut_slice **cut_reach_new(const cut_plan *plan) {
    return (cut_slice **)cut_alloc(plan->nodes.count, sizeof(cut_slice *));
}

void cut_reach_free(const cut_plan *plan, cut_slice **reach) {
    for (size_t i = 0; i < plan->nodes.count; i++) cut_slice_free(reach[i]);
    free((void *)reach);
}

void cut_wire_add_reach(cut_buffer *out, const cut_plan *plan, cut_slice *const *reach) {
    cut_buffer keys = {0};
    CUT_EACH(node, plan->nodes) {
        if (!reach[(*node)->index]) continue;
        keys.size = 0;
        cut_slice_encode(reach[(*node)->index], &keys);
        cut_wire_add_text(out, (*node)->name);
        cut_wire_add_bytes(out, keys.bytes, keys.size);
    }
    cut_buffer_free(&keys);
}

static cut_status add_keys(cut_slice **list, const cut_slice *more, cut_error *err) {
    CUT_LIST(cut_cell) keys = {0};
    for (size_t i = 0; *list && i < (*list)->key_count; i++) CUT_PUSH(keys, (*list)->keys[i]);
    for (size_t i = 0; i < more->key_count; i++) CUT_PUSH(keys, more->keys[i]);
    cut_slice *both = NULL;
    cut_status status = cut_slice_of_keys(more->key_type, keys.items, keys.count, &both, err);
    free(keys.items);
    cut_slice_free(*list);
    *list = both;
    return status;
}

cut_status cut_wire_reach(cut_wire *wire, const cut_plan *plan, cut_slice **reach, cut_error *err) {
    cut_status status = CUT_OK;
    while (status == CUT_OK && wire->rest.size > 0 && !wire->damaged) {
        char *name = cut_wire_text(wire);
        const cut_node *node = cut_plan_find(plan, name);
        cut_slice *keys = cut_slice_decode(cut_wire_bytes(wire));
        wire->damaged |= !cut_slice_is_list(keys) ||
                         (node && keys->key_type != cut_plan_type(plan, node->key.id));
        if (node && !wire->damaged) status = add_keys(&reach[node->index], keys, err);
        cut_slice_free(keys);
        free(name);
    }
    return status;
}

cut_status cut_wire_erasure(cut_wire *wire, const cut_plan *plan, cut_slice **reach,
                            cut_erasure *out, cut_error *err) {
    cut_status status = cut_forget_read_order(plan, cut_wire_bytes(wire), out, err);
    out->reach = reach;
    wire->damaged |=
        status == CUT_OK && out->kind == CUT_ERASE_ENTITIES && out->entities->key_count == 0;
    return status == CUT_OK ? cut_wire_reach(wire, plan, reach, err) : status;
}

json_t *cut_erasure_outcome(const cut_plan *plan, const cut_erasure *done, int64_t offset) {
    json_t *rows = json_object();
    for (size_t i = 0; done->erased_rows && i < plan->nodes.count; i++) {
        if (done->erased_rows[i] != CUT_ROWS_KEPT)
            json_object_set_new(rows, plan->nodes.items[i]->name,
                                json_integer(done->erased_rows[i]));
    }
    return json_pack("{s:I,s:b,s:o,s:I,s:I}", "offset", (json_int_t)offset, "has_erased",
                     done->has_erased, "rows", rows, "rejects", (json_int_t)done->erased_rejects,
                     "kept_rejects", (json_int_t)done->kept_rejects);
}

static void add_counts(const cut_plan *plan, const json_t *outcome, cut_erasure *total) {
    total->has_erased |= json_is_true(json_object_get(outcome, "has_erased"));
    total->erased_rejects += json_integer_value(json_object_get(outcome, "rejects"));
    total->kept_rejects += json_integer_value(json_object_get(outcome, "kept_rejects"));
    CUT_EACH(node, plan->nodes) {
        const json_t *count = json_object_get(json_object_get(outcome, "rows"), (*node)->name);
        int64_t *sum = &total->erased_rows[(*node)->index];
        if (count) *sum = CUT_MAX(*sum, 0) + json_integer_value(count);
    }
}

bool cut_erasure_add_outcome(const cut_plan *plan, const json_t *outcomes, int64_t offset,
                             cut_erasure *total) {
    for (size_t i = 0; i < json_array_size(outcomes); i++) {
        const json_t *outcome = json_array_get(outcomes, i);
        if (json_integer_value(json_object_get(outcome, "offset")) != offset) continue;
        add_counts(plan, outcome, total);
        return true;
    }
    return false;
}
