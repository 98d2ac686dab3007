#include "cluster/forward.h"

#include "cluster/frames.h"
#include "cluster/packed_rows.h"

typedef CUT_LIST(size_t) key_indexes;

typedef struct {
    cut_batch rows;
    size_t first, count;
} row_span;

typedef struct {
    cut_headings headings;
    CUT_LIST(row_span) spans;
} key_answer;

typedef struct {
    const cut_shard_map *shard_map;
    const cut_lookup *lookup;
    uint32_t shards;
    key_indexes *keys;   /* For each shard, those that are yet to be asked for. */
    const char **owners; /* Of the shards that have any. */
    key_answer *answers; /* For each key. */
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
    cut_wire_add(out, lookup->role != NULL);
    cut_wire_add_text(out, lookup->role);
    cut_wire_add(out, lookup->columns.count);
    CUT_EACH(name, lookup->columns) cut_wire_add_text(out, *name);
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

static void keep_rows(forwarding *at, const key_indexes *asked, cut_headings headings,
                      cut_wire *frame) {
    cut_batch shape = cut_shape_of(headings.items, headings.count, &at->arena);
    cut_batch_put(&shape, (cut_column){.id = (cut_column_id)shape.width, .type = CUT_INT},
                  &at->arena);
    cut_batch rows = cut_wire_rows(frame, &shape, &at->arena);
    const cut_cell *places = rows.columns[headings.count].cells;
    for (size_t first = 0, end = 0; first < rows.rows; first = end) {
        uint64_t place = (uint64_t)places[first].integer;
        frame->damaged |= place >= asked->count || headings.count == 0;
        if (frame->damaged) return;
        while (end < rows.rows && places[end].integer == places[first].integer) end++;
        key_answer *answer = &at->answers[asked->items[place]];
        answer->headings = headings;
        CUT_ARENA_PUSH(&at->arena, answer->spans, (row_span){rows, first, end - first});
    }
}

static cut_status read_answer(forwarding *at, const char *owner, const key_indexes *asked,
                              cut_bytes answer, cut_error *err) {
    cut_wire wire = {.rest = {cut_arena_copy(&at->arena, answer.bytes, answer.size), answer.size}};
    for (cut_headings headings = {0}; !wire.damaged;) {
        uint64_t kind = cut_wire_number(&wire);
        cut_wire frame = {.rest = cut_wire_bytes(&wire)};
        if (wire.damaged) break;
        if (kind == CUT_FRAME_END) return cut_frame_outcome(frame.rest, err);
        cut_frame_note(kind, frame.rest, at->lookup->outcome);
        if (kind == CUT_FRAME_HEADINGS) headings = cut_wire_headings(&frame, &at->arena);
        if (kind == CUT_FRAME_ROWS) keep_rows(at, asked, headings, &frame);
        wire.damaged = frame.damaged;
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

static cut_status deliver(const forwarding *at, const cut_lookup_consumer *consumer,
                          cut_error *err) {
    cut_arena arena = {0};
    cut_status status = CUT_OK;
    for (size_t key = 0; key < at->lookup->keys.count; key++) {
        CUT_EACH(span, at->answers[key].spans) {
            cut_arena_reset(&arena);
            cut_batch rows = cut_batch_slice(&span->rows, span->first, span->count, &arena);
            if (status == CUT_OK)
                status =
                    consumer->take(consumer->context, key, &at->answers[key].headings, &rows, err);
        }
    }
    cut_arena_free(&arena);
    return status;
}

cut_status cut_forward_lookup(const cut_shard_map *map, const cut_lookup *lookup,
                              const cut_lookup_consumer *consumer, const cut_observer *observer,
                              cut_error *err) {
    forwarding at = {.shard_map = map, .lookup = lookup, .shards = map->plan->group.shards};
    at.keys = CUT_ZEROED(&at.arena, key_indexes, at.shards);
    at.owners = CUT_ZEROED(&at.arena, const char *, at.shards);
    at.answers = CUT_ZEROED(&at.arena, key_answer, lookup->keys.count);
    cut_status status = sort_keys(&at, map->plan, err);
    for (uint32_t shard = 0; status == CUT_OK && shard < at.shards; shard++) {
        if (at.keys[shard].count > 0) status = ask_owner(&at, at.owners[shard], observer, err);
    }
    if (status == CUT_OK) status = deliver(&at, consumer, err);
    cut_arena_free(&at.arena);
    return status;
}
