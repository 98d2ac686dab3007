#include "cluster/shard_rejects.h"

#include "cluster/fan_out.h"

typedef struct {
    cut_reject_visitor visit;
    void *context;
} receiving;

static void add_optional(cut_buffer *out, const char *bytes, size_t size) {
    cut_wire_add(out, bytes != NULL);
    cut_wire_add_bytes(out, bytes, bytes ? size : 0);
}

static cut_bytes read_optional(cut_wire *wire) {
    bool is_there = cut_wire_number(wire);
    cut_bytes bytes = cut_wire_bytes(wire);
    return is_there ? bytes : (cut_bytes){0};
}

static cut_status take_reject(void *context, cut_bytes piece, cut_error *err) {
    const receiving *at = context;
    cut_wire wire = {.rest = piece};
    char *where = cut_wire_text(&wire);
    char *reason = cut_wire_text(&wire);
    cut_bytes record = read_optional(&wire);
    cut_bytes key = read_optional(&wire);
    cut_reject reject = {.where = where,
                         .reason = reason,
                         .record = record.bytes,
                         .record_size = record.size,
                         .key = key.bytes,
                         .key_size = key.size};
    cut_status status =
        wire.damaged ? cut_refuse_damaged_answer(err) : at->visit(at->context, &reject, err);
    free(where);
    free(reason);
    return status;
}

cut_status cut_ask_for_rejects(const cut_view *view, const cut_node *node, int64_t most,
                               cut_reject_visitor visit, void *context,
                               const cut_observer *observer, cut_error *err) {
    const cut_shard_map *map = cut_shard_map_of(view);
    uint32_t shards = map->plan->group.shards;
    cut_buffer body = {0};
    cut_wire_add(&body, node->index);
    cut_wire_add(&body, (uint64_t)most);
    /* Any shard's view has all of a copied node. */
    cut_common_question question = {
        {CUT_PART_REJECTS, cut_plan_has_events(map->plan) ? shards : 0, {.takes_stale = true}},
        cut_node_why_whole(node) ? 1 : shards,
        cut_bytes_of(&body),
        {&(receiving){visit, context}, take_reject},
        observer,
        NULL};
    cut_status status = cut_ask_stores(map, &question, err);
    cut_buffer_free(&body);
    return status;
}

typedef struct {
    const cut_part *part;
    uint64_t left;
    cut_buffer piece;
} sending;

static cut_status send_reject(void *context, const cut_reject *reject, cut_error *err) {
    sending *at = context;
    at->piece.size = 0;
    cut_wire_add_text(&at->piece, reject->where);
    cut_wire_add_text(&at->piece, reject->reason);
    add_optional(&at->piece, reject->record, reject->record_size);
    add_optional(&at->piece, reject->key, reject->key_size);
    cut_status status =
        at->part->answer.take(at->part->answer.context, cut_bytes_of(&at->piece), err);
    return status == CUT_OK && --at->left == 0 ? CUT_FAIL(err, CUT_CANCELLED, "cancelled") : status;
}

cut_status cut_answer_with_rejects(cut_part *part, cut_error *err) {
    const cut_plan *plan = cut_store_plan(part->view->store);
    uint64_t node = cut_wire_number(&part->question);
    sending at = {part, .left = cut_wire_number(&part->question)};
    if (node >= plan->nodes.count || at.left == 0) return cut_refuse_damaged_question(err);
    cut_status status =
        cut_store_rejects(part->view->store, plan->nodes.items[node], send_reject, &at, err);
    cut_buffer_free(&at.piece);
    return at.left == 0 ? CUT_OK : status;
}
