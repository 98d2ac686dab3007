#include "cluster/forward.h"

#include "cluster/frames.h"
#include "cluster/group_log.h"
#include "cluster/packed_rows.h"

/* Nothing tells a machine that has died from one that is slow, so a standby is asked after this. */
enum { PATIENCE_MS = 400 };

typedef CUT_LIST(size_t) key_indexes;

typedef struct {
    key_indexes keys; /* None once it has answered. */
    /* The workers to ask, in turn. Those that were too slow come again after the first round. */
    cut_names urls;
    size_t next, first_round;
    key_indexes answered;
    cut_answering_commit commit;
} asked_shard;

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
    uint32_t stores;
    asked_shard *shards; /* For each store. */
    key_answer *answers; /* For each key. */
    cut_arena arena;
} forwarding;

static bool is_slow(const forwarding *at, const char *url) {
    return cut_peers_is_slow(at->shard_map->peers, url);
}

static cut_status list_answerers(forwarding *at, uint32_t shard, cut_error *err) {
    cut_names *urls = &at->shards[shard].urls;
    cut_status status =
        cut_shard_map_answerers(at->shard_map, shard, at->lookup->need, urls, &at->arena, err);
    at->shards[shard].first_round = urls->count;
    for (size_t i = 1; i < urls->count && is_slow(at, urls->items[0]); i++) {
        const char *other = urls->items[i];
        if (is_slow(at, other)) continue;
        urls->items[i] = urls->items[0];
        urls->items[0] = other;
    }
    return status;
}

static cut_status find_shard(forwarding *at, size_t index, uint32_t *shard, cut_error *err) {
    const cut_plan *plan = at->shard_map->plan;
    cut_cell key = {0};
    cut_status status =
        at->lookup->requests
            ? CUT_OK
            : cut_plan_parse_key(plan, cut_bytes_of_text(at->lookup->keys.items[index]), &at->arena,
                                 &key, err);
    if (status == CUT_OK)
        *shard = cut_shard_map_store_of_key(
            at->shard_map, cut_plan_type(plan, cut_plan_parent(plan)->key.id), key);
    return status;
}

static cut_status sort_keys(forwarding *at, cut_error *err) {
    for (size_t i = 0; i < cut_lookup_count(at->lookup); i++) {
        uint32_t shard = 0;
        cut_status status = find_shard(at, i, &shard, err);
        if (status == CUT_OK && at->shards[shard].keys.count == 0)
            status = list_answerers(at, shard, err);
        if (status != CUT_OK) return status;
        CUT_ARENA_PUSH(&at->arena, at->shards[shard].keys, i);
    }
    return CUT_OK;
}

static bool is_waiting_for(const asked_shard *shard, const char *url) {
    return shard->keys.count > 0 && strcmp(shard->urls.items[shard->next], url) == 0;
}

static void write_lookup(const forwarding *at, cut_buffer *out) {
    const cut_lookup *lookup = at->lookup;
    cut_wire_add(out, CUT_PROTOCOL);
    cut_wire_add_need(out, lookup->need);
    cut_wire_add(out, (uint64_t)lookup->cut_us);
    cut_wire_add(out, lookup->has_given_cut);
    cut_wire_add(out, lookup->role != NULL);
    cut_wire_add_text(out, lookup->role);
    cut_wire_add(out, lookup->columns.count);
    CUT_EACH(name, lookup->columns) cut_wire_add_text(out, *name);
    cut_wire_add(out, lookup->requests != NULL);
    if (!lookup->requests) return;
    cut_wire_add_text(out, at->shard_map->plan->digest.text);
    cut_wire_add_shape(out, lookup->requests);
    cut_wire_add_rows(out, lookup->requests);
}

/* For all the shards whose turn it is at that worker. Returns their keys in the question's order.
 */
static key_indexes write_question(forwarding *at, const char *url, cut_buffer *out) {
    const cut_lookup *lookup = at->lookup;
    key_indexes asked = {0};
    write_lookup(at, out);
    for (uint32_t shard = 0; shard < at->stores; shard++) {
        if (!is_waiting_for(&at->shards[shard], url)) continue;
        at->shards[shard].commit = (cut_answering_commit){0};
        cut_wire_add(out, shard);
        cut_wire_add(out, lookup->requests ? 0 : at->shards[shard].keys.count);
        CUT_EACH(key, at->shards[shard].keys) {
            if (!lookup->requests) cut_wire_add_text(out, lookup->keys.items[*key]);
            CUT_ARENA_PUSH(&at->arena, asked, *key);
            at->answers[*key].spans.count = 0;
        }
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

static void keep_commit(forwarding *at, cut_wire *frame) {
    const cut_plan *plan = at->shard_map->plan;
    cut_answering_commit commit = cut_wire_commit(frame, plan);
    at->shards[cut_plan_has_events(plan) ? plan->group.shards : commit.shard].commit = commit;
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
        if (kind == CUT_FRAME_COMMIT) keep_commit(at, &frame);
        wire.damaged = frame.damaged;
    }
    return cut_frames_are_cut_short(owner, err);
}

static bool has_better_worker(const forwarding *at, const asked_shard *shard) {
    for (size_t i = shard->next + 1; i < shard->first_round; i++) {
        if (!is_slow(at, shard->urls.items[i]) || is_slow(at, shard->urls.items[shard->next]))
            return true;
    }
    return false;
}

static long patience_for(const forwarding *at, const char *url) {
    for (const asked_shard *shard = at->shards; shard < at->shards + at->stores; shard++) {
        if (is_waiting_for(shard, url) && !has_better_worker(at, shard)) return 0;
    }
    return PATIENCE_MS;
}

/* Turns the worker's shards to their next workers. False if one of them has none. */
static bool pass_over(forwarding *at, const char *url, bool may_ask_again) {
    for (asked_shard *shard = at->shards; shard < at->shards + at->stores; shard++) {
        if (!is_waiting_for(shard, url)) continue;
        if (may_ask_again) CUT_ARENA_PUSH(&at->arena, shard->urls, url);
        if (++shard->next == shard->urls.count) return false;
    }
    if (at->lookup->outcome) at->lookup->outcome->is_busy = false;
    return true;
}

static cut_status ask_worker(forwarding *at, const char *url, const cut_observer *observer,
                             cut_error *err) {
    cut_buffer body = {0};
    cut_buffer answer = {0};
    bool has_timed_out = false;
    key_indexes asked = write_question(at, url, &body);
    cut_question question = {url,
                             CUT_LOOKUP_PATH,
                             cut_bytes_of(&body),
                             observer,
                             .answer = &answer,
                             .patience_ms = patience_for(at, url),
                             .has_timed_out = &has_timed_out};
    cut_status status = cut_peers_ask(at->shard_map->peers, &question, err);
    if (status == CUT_OK)
        status =
            read_answer(at, url, &asked, (cut_bytes){cut_buffer_text(&answer), answer.size}, err);
    cut_buffer_free(&body);
    cut_buffer_free(&answer);
    for (uint32_t shard = 0; status == CUT_OK && shard < at->stores; shard++) {
        if (!is_waiting_for(&at->shards[shard], url)) continue;
        at->shards[shard].answered = at->shards[shard].keys;
        at->shards[shard].keys.count = 0;
    }
    return status == CUT_IO && pass_over(at, url, has_timed_out && question.patience_ms > 0)
               ? CUT_OK
               : status;
}

static void deliver_commits(const forwarding *at, const cut_lookup_consumer *consumer) {
    for (const asked_shard *shard = at->shards; shard < at->shards + at->stores; shard++) {
        CUT_EACH(key, shard->answered)
            consumer->take_commit(consumer->context, *key, shard->commit);
    }
}

static cut_status deliver(const forwarding *at, const cut_lookup_consumer *consumer,
                          cut_error *err) {
    cut_arena arena = {0};
    cut_status status = CUT_OK;
    for (size_t key = 0; key < cut_lookup_count(at->lookup); key++) {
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
    forwarding at = {.shard_map = map, .lookup = lookup, .stores = map->plan->group.shards + 1};
    at.shards = CUT_ZEROED(&at.arena, asked_shard, at.stores);
    at.answers = CUT_ZEROED(&at.arena, key_answer, cut_lookup_count(lookup));
    cut_status status = sort_keys(&at, err);
    for (asked_shard *shard = at.shards; shard < at.shards + at.stores; shard++) {
        while (status == CUT_OK && shard->keys.count > 0)
            status = ask_worker(&at, shard->urls.items[shard->next], observer, err);
    }
    if (status == CUT_OK && consumer->take_commit) deliver_commits(&at, consumer);
    if (status == CUT_OK) status = deliver(&at, consumer, err);
    cut_arena_free(&at.arena);
    return status;
}
