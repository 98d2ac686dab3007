#include "cluster/forward.h"

#include "cluster/frames.h"
#include "cluster/shard_map.h"

typedef CUT_LIST(size_t) key_indexes;

typedef struct {
    const cut_shard_map *shard_map;
    const cut_lookup *lookup;
    uint32_t shards;
    key_indexes *keys;   /* For each shard, those that are yet to be asked for. */
    const char **owners; /* Of the shards that have any. */
    cut_bytes *answers;  /* For each key. */
    cut_arena arena;
} forwarding;

static cut_status sort_keys(forwarding *at, const cut_plan *plan, cut_error *err) {
    cut_type type = cut_plan_type(plan, cut_plan_parent(plan)->key.id);
    for (size_t i = 0; i < at->lookup->keys.count; i++) {
        cut_cell key;
        cut_status status = cut_plan_parse_key(plan, cut_bytes_of_text(at->lookup->keys.items[i]),
                                               &at->arena, &key, err);
        if (status != CUT_OK) return status;
        uint32_t shard = cut_key_partition(plan->group.partitioner, at->shards, type, key);
        if (at->keys[shard].count == 0)
            status = cut_shard_map_owner(at->shard_map, shard, at->lookup->need, &at->owners[shard],
                                         err);
        if (status != CUT_OK) return status;
        CUT_ARENA_PUSH(&at->arena, at->keys[shard], i);
    }
    return CUT_OK;
}

/* Takes the keys of all of the owner's shards, and returns them in the order of the question. */
static key_indexes write_question(forwarding *at, const char *owner, cut_buffer *out) {
    const cut_lookup *lookup = at->lookup;
    key_indexes asked = {0};
    cut_wire_add(out, CUT_PROTOCOL);
    cut_wire_add_need(out, lookup->need);
    cut_wire_add(out, (uint64_t)lookup->cut_us);
    const char *options[] = {lookup->columns, lookup->role};
    for (size_t i = 0; i < CUT_COUNT_OF(options); i++) {
        cut_wire_add(out, options[i] != NULL);
        cut_wire_add_text(out, options[i]);
    }
    for (uint32_t shard = 0; shard < at->shards; shard++) {
        if (at->keys[shard].count == 0 || strcmp(at->owners[shard], owner) != 0) continue;
        cut_wire_add(out, shard);
        cut_wire_add(out, at->keys[shard].count);
        CUT_EACH(key, at->keys[shard]) {
            cut_wire_add_text(out, lookup->keys.items[*key]);
            CUT_ARENA_PUSH(&at->arena, asked, *key);
        }
        at->keys[shard].count = 0;
    }
    return asked;
}

static cut_status read_answer(forwarding *at, const char *owner, const key_indexes *asked,
                              cut_bytes answer, cut_error *err) {
    cut_wire wire = {.rest = {cut_arena_copy(&at->arena, answer.bytes, answer.size), answer.size}};
    for (size_t count = 0;;) {
        uint64_t kind = cut_wire_number(&wire);
        cut_bytes bytes = cut_wire_bytes(&wire);
        if (wire.damaged) break;
        cut_status status = kind == CUT_FRAME_END ? cut_frame_outcome(bytes, err) : CUT_OK;
        if (status != CUT_OK || (kind == CUT_FRAME_END && count == asked->count)) return status;
        if (kind == CUT_FRAME_END || (kind == CUT_FRAME_ROWS && count == asked->count)) break;
        if (kind == CUT_FRAME_ROWS) at->answers[asked->items[count++]] = bytes;
        cut_frame_note(kind, bytes, at->lookup->outcome);
    }
    return cut_frames_are_cut_short(owner, err);
}

static cut_status ask_owner(forwarding *at, const char *owner, const cut_observer *observer,
                            cut_error *err) {
    cut_buffer question = {0};
    cut_buffer answer = {0};
    key_indexes asked = write_question(at, owner, &question);
    cut_status status =
        cut_peers_ask(at->shard_map->peers,
                      &(cut_question){owner, CUT_LOOKUP_PATH, cut_bytes_of(&question), observer,
                                      .answer = &answer},
                      err);
    if (status == CUT_OK)
        status =
            read_answer(at, owner, &asked, (cut_bytes){cut_buffer_text(&answer), answer.size}, err);
    cut_buffer_free(&question);
    cut_buffer_free(&answer);
    return status;
}

cut_status cut_forward_lookup(const cut_view *view, const cut_lookup *lookup,
                              const cut_row_consumer *lines, const cut_observer *observer,
                              cut_error *err) {
    const cut_plan *plan = cut_store_plan(view->store);
    forwarding at = {.shard_map = view->shard_map, .lookup = lookup, .shards = plan->group.shards};
    at.keys = CUT_ZEROED(&at.arena, key_indexes, at.shards);
    at.owners = CUT_ZEROED(&at.arena, const char *, at.shards);
    at.answers = CUT_ZEROED(&at.arena, cut_bytes, lookup->keys.count);
    cut_status status = sort_keys(&at, plan, err);
    for (uint32_t shard = 0; status == CUT_OK && shard < at.shards; shard++) {
        if (at.keys[shard].count > 0) status = ask_owner(&at, at.owners[shard], observer, err);
    }
    for (size_t i = 0; status == CUT_OK && i < lookup->keys.count; i++)
        status = lines->write(lines->context, at.answers[i].bytes, at.answers[i].size, err);
    cut_arena_free(&at.arena);
    return status;
}
