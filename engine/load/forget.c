#include "engine/load/forget.h"

cut_status cut_forget_read_order(const cut_plan *plan, cut_bytes order, cut_erasure *out,
                                 cut_error *err) {
    bool is_for_rejects = cut_bytes_equal(order, CUT_CLEAR_REJECTS_ORDER);
    *out = (cut_erasure){.kind = is_for_rejects ? CUT_ERASE_REJECTS : CUT_ERASE_ENTITIES};
    if (is_for_rejects) return CUT_OK;
    cut_arena arena = {0};
    CUT_LIST(cut_cell) keys = {0};
    cut_status status = CUT_OK;
    for (const char *end = NULL;
         status == CUT_OK && order.size > 0 && (end = memchr(order.bytes, 0, order.size));) {
        cut_bytes text = {order.bytes, (size_t)(end - order.bytes)};
        cut_cell key = {0};
        status = cut_plan_parse_key(plan, text, &arena, &key, err);
        CUT_ARENA_PUSH(&arena, keys, key);
        order = (cut_bytes){end + 1, order.size - text.size - 1};
    }
    if (status == CUT_OK)
        status = cut_slice_of_keys(cut_plan_type(plan, cut_plan_parent(plan)->key.id), keys.items,
                                   keys.count, &out->entities, err);
    cut_arena_free(&arena);
    return status;
}

cut_status cut_forget_check_outcome(const cut_erasure *done, cut_error *err) {
    if (done->kind != CUT_ERASE_ENTITIES || done->has_erased) return CUT_OK;
    const cut_slice *entities = done->entities;
    cut_arena arena = {0};
    cut_error_set(err,
                  "nothing was erased, since the store has no row of %s%s; check the store and "
                  "how the key is written, unless it was erased before",
                  cut_quote(cut_text_of_key(entities->key_type, entities->keys[0], &arena)).text,
                  entities->key_count > 1 ? " or of the other keys" : "");
    cut_arena_free(&arena);
    return CUT_BAD_DATA;
}

cut_status cut_forget(const char *folder, const cut_limits *limits, cut_bytes order,
                      cut_buffer *report, cut_error *err) {
    bool is_served = false;
    cut_status status = cut_sharing_order(folder, order, &is_served, report, err);
    if (status != CUT_OK || is_served) return status;
    cut_writer *writer = NULL;
    cut_erasure erasure = {0};
    cut_writer_request request = {
        .folder = folder, .limits = *limits, .cache_bytes = limits->cache_bytes};
    status = cut_writer_open(&request, &writer, err);
    if (status == CUT_OK) status = cut_check_is_alone(cut_writer_slice(writer), err);
    if (status == CUT_OK)
        status = cut_forget_read_order(cut_writer_plan(writer), order, &erasure, err);
    if (status == CUT_OK) status = cut_writer_erase(writer, &erasure, report, err);
    if (status == CUT_OK) status = cut_forget_check_outcome(&erasure, err);
    cut_slice_free(erasure.entities);
    cut_writer_free(writer);
    return status;
}
