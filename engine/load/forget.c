#include "engine/load/forget.h"

#include "base/suggest.h"
#include "engine/load/erased_rejects.h"
#include "engine/served/erasure.h"
#include "graph/shared_rows.h"

static const char *own_name(const cut_plan *plan, cut_column_id id) {
    return cut_plan_name(plan, id) + strlen(plan->columns.items[id].node->prefix) + 1;
}

static cut_status check_key_is_plain(const cut_plan *plan, cut_error *err) {
    const cut_node *parent = cut_plan_parent(plan);
    if (cut_node_is_keyed_by_entity(parent)) return CUT_OK;
    return CUT_FAIL(
        err, CUT_BAD_REQUEST,
        "a key could be an event's or an entity's; say which, with --by %s.%s or --by %s.%s",
        parent->name, own_name(plan, parent->key.id), parent->name,
        own_name(plan, parent->entity.parts.items[0]));
}

static cut_status find_node(const cut_plan *plan, const char *name, const cut_node **out,
                            cut_arena *arena, cut_error *err) {
    cut_names names = {0};
    CUT_EACH(node, plan->nodes) {
        if (cut_node_has_rows(*node)) CUT_ARENA_PUSH(arena, names, (*node)->name);
    }
    CUT_ARENA_PUSH(arena, names, NULL);
    if (cut_choose("node with rows", name, names.items, err) < 0) return CUT_BAD_REQUEST;
    *out = cut_plan_find(plan, name);
    return CUT_OK;
}

/* A sharer's rows are its base's. */
static cut_status find_column(const cut_plan *plan, const char *name, cut_erasure *out,
                              cut_arena *arena, cut_error *err) {
    out->node = cut_node_base(out->node);
    cut_column_ids ids = cut_node_own_columns(out->node, arena);
    cut_names names = {0};
    CUT_EACH(id, ids) CUT_ARENA_PUSH(arena, names, own_name(plan, *id));
    CUT_ARENA_PUSH(arena, names, NULL);
    int index = cut_choose("column", name, names.items, err);
    if (index < 0) return CUT_BAD_REQUEST;
    out->column = ids.items[index];
    cut_type type = cut_plan_type(plan, out->column);
    if (type == CUT_INT || type == CUT_STRING) return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_REQUEST, "%s is a %s; name a column that is an int or a string",
                    name, cut_type_name(type).text);
}

static cut_status read_column(const cut_plan *plan, cut_bytes text, cut_erasure *out,
                              cut_arena *arena, cut_error *err) {
    char *name = cut_arena_copy(arena, text.bytes, text.size);
    char *dot = strchr(name, '.');
    if (!dot)
        return CUT_FAIL(err, CUT_BAD_REQUEST, "--by takes NODE.COLUMN, as in payments.card_id");
    *dot = '\0';
    cut_status status = find_node(plan, name, &out->node, arena, err);
    if (status == CUT_OK) status = find_column(plan, dot + 1, out, arena, err);
    if (status != CUT_OK) cut_error_prefix(err, "--by");
    return status;
}

static cut_status read_values(const cut_plan *plan, const cut_key *key, cut_bytes texts,
                              cut_slice **out, cut_arena *arena, cut_error *err) {
    CUT_LIST(cut_cell) values = {0};
    for (const char *text = texts.bytes; text < texts.bytes + texts.size;
         text += strlen(text) + 1) {
        cut_cell value = {0};
        cut_status status = cut_key_parse(plan, key, cut_bytes_of_text(text), arena, &value, err);
        if (status != CUT_OK) return status;
        CUT_ARENA_PUSH(arena, values, value);
    }
    return cut_slice_of_keys(cut_plan_type(plan, key->id), values.items, values.count, out, err);
}

cut_status cut_forget_read_order(const cut_plan *plan, cut_bytes order, cut_erasure *out,
                                 cut_error *err) {
    bool is_for_rejects = cut_bytes_equal(order, CUT_CLEAR_REJECTS_ORDER);
    *out = (cut_erasure){.kind = is_for_rejects ? CUT_ERASE_REJECTS : CUT_ERASE_ENTITIES};
    if (is_for_rejects) return CUT_OK;
    cut_bytes texts = order;
    while (texts.size > 0 && texts.bytes[texts.size - 1]) texts.size--;
    size_t skipped = texts.size + strlen(CUT_BY_COLUMN_ORDER);
    const cut_node *parent = cut_plan_parent(plan);
    cut_arena arena = {0};
    cut_status status = CUT_OK;
    if (skipped <= order.size) {
        status = read_column(plan, (cut_bytes){order.bytes + skipped, order.size - skipped}, out,
                             &arena, err);
    } else if (parent->holds_events && parent->key.parts.count == 1) {
        status = check_key_is_plain(plan, err);
        /* An event's message is seldom keyed by its primary key, so its record has to be read. */
        out->node = parent;
        out->column = parent->key.id;
    }
    cut_key named = {out->column, {&out->column, 1, 1}};
    if (status == CUT_OK)
        status = read_values(plan, out->node ? &named : &parent->key, texts, &out->entities, &arena,
                             err);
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

static cut_status find_rejects(cut_writer *writer, cut_erasure *what, cut_error *err) {
    if (!what->node) return CUT_OK;
    cut_streams streams = {0};
    cut_streams_update(&streams, &cut_writer_node_state(writer, what->node)->streams);
    cut_status status = cut_find_erased_rejects(writer, &streams, what, err);
    cut_streams_free(&streams);
    return status;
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
    if (status == CUT_OK) status = find_rejects(writer, &erasure, err);
    if (status == CUT_OK) status = cut_writer_erase(writer, &erasure, report, err);
    if (status == CUT_OK)
        status = cut_erase_from_log(cut_writer_plan(writer), &erasure, report, err);
    if (status == CUT_OK) status = cut_forget_check_outcome(&erasure, err);
    cut_erasure_free(&erasure);
    cut_writer_free(writer);
    return status;
}
