#include "engine/served/copies.h"

#include "ingest/source_change.h"

#include <xxhash.h>

/* A file's resume text starts with the size and the hash of what was read. The rest differs from
 * copy to copy. The result is small enough for any reader of JSON. */
int64_t cut_stream_content(const cut_stream *stream) {
    cut_source_kind kind = cut_stream_kind(stream);
    if (kind == CUT_SOURCE_TOPIC || !stream->resume) return 0;
    const char *second = kind == CUT_SOURCE_FILES ? strchr(stream->resume, ' ') : NULL;
    const char *end = second ? strchrnul(second + 1, ' ') : strchr(stream->resume, '\0');
    return (int64_t)(XXH3_64bits(stream->resume, (size_t)(end - stream->resume)) >> 12) + 1;
}

int64_t cut_count_skipped(const cut_node_state *state) {
    int64_t count = -state->records;
    CUT_EACH(stream, state->streams) count += stream->next;
    return count;
}

/* A copy that began later has seen a file replaced less often. Most streams are where the one
 * before suggests, so the search starts there. Returns the count of streams if there is none. */
static size_t find_stream(const cut_node *node, const cut_streams *streams,
                          const cut_named_stream *wanted, size_t likely) {
    bool is_replaceable = wanted->content != 0 && cut_node_is_snapshot(node);
    size_t namesake = streams->count;
    for (size_t tried = 0; tried < streams->count; tried++) {
        size_t i = (likely + tried) % streams->count;
        const cut_stream *stream = &streams->items[i];
        if (stream->is_retired || stream->source != wanted->source ||
            strcmp(stream->name, wanted->name) != 0)
            continue;
        if (is_replaceable ? cut_stream_content(stream) == wanted->content
                           : stream->number == wanted->number)
            return i;
        if (stream->number == wanted->number) namesake = i;
    }
    return namesake;
}

/* Every copy then takes its rows from one topic of the group's own, and counts only those. */
static bool is_repartitioned(const cut_plan *plan, const cut_node *node) {
    size_t count = node->source.addresses.count;
    return count > 0 && cut_source_route(plan, node, count - 1) == CUT_ROUTE_REPARTITIONED;
}

static cut_past_loss find_positions(const cut_node *node, const cut_streams *streams,
                                    cut_arena *arena, cut_committed_node *then) {
    then->next.items = CUT_ZEROED(arena, int64_t, streams->count);
    then->next.count = then->next.capacity = streams->count;
    size_t index = 0;
    CUT_EACH(named, then->streams) {
        index = find_stream(node, streams, named, index);
        const cut_stream *stream = index < streams->count ? &streams->items[index] : NULL;
        if (!stream || named->next > stream->next)
            return named->content != 0 && cut_node_is_snapshot(node) ? CUT_PAST_REWRITTEN
                                                                     : CUT_PAST_NEVER_COMMITTED;
        if (cut_node_is_snapshot(node) && named->next == stream->next &&
            named->content != cut_stream_content(stream))
            return CUT_PAST_REWRITTEN;
        then->next.items[index] = named->next;
    }
    return CUT_PAST_IS_WHOLE;
}

cut_past_loss cut_find_commit_in_copy(const cut_past *past, const cut_commit *commit,
                                      cut_arena *arena, cut_commit *out) {
    const cut_store *store = cut_past_store(past);
    if (!store || commit->nodes.count != cut_store_plan(store)->nodes.count)
        return CUT_PAST_OTHER_PLAN;
    *out = *commit;
    out->nodes.items = CUT_ARRAY(arena, cut_committed_node, commit->nodes.count);
    CUT_EACH(node, cut_store_plan(store)->nodes) {
        cut_committed_node *then = &out->nodes.items[(*node)->index];
        *then = commit->nodes.items[(*node)->index];
        cut_past_loss loss =
            find_positions(*node, &cut_store_node_state(store, *node)->streams, arena, then);
        if (loss != CUT_PAST_IS_WHOLE) return loss;
    }
    return CUT_PAST_IS_WHOLE;
}

typedef struct {
    const cut_committed_node *then;
    int64_t count;
} reject_count;

static cut_status count_if_committed(void *context, const cut_reject *reject, cut_error *err) {
    (void)err;
    reject_count *at = context;
    at->count += (size_t)reject->stream < at->then->next.count &&
                 reject->position < at->then->next.items[reject->stream];
    return CUT_OK;
}

/* A file that has grown cannot be told from one that was replaced. A topic that is compacted gives
 * fewer records to a copy that reads it later. */
static bool may_have_read_others(const cut_plan *plan, const cut_node *node,
                                 const cut_node_state *today, const cut_committed_node *then) {
    bool has_topic = false;
    size_t index = 0;
    CUT_EACH(named, then->streams) {
        index = find_stream(node, &today->streams, named, index);
        if (named->content != cut_stream_content(&today->streams.items[index])) return true;
        has_topic |= named->content == 0;
    }
    return has_topic && !is_repartitioned(plan, node) && then->skipped != cut_count_skipped(today);
}

cut_status cut_doubt_commit_in_copy(const cut_past *past, const cut_store *today,
                                    const cut_commit *commit, cut_past_loss *doubt,
                                    cut_error *err) {
    const cut_plan *plan = cut_store_plan(cut_past_store(past));
    CUT_EACH(node, plan->nodes) {
        const cut_committed_node *then = &commit->nodes.items[(*node)->index];
        if ((*node)->shares.name || cut_past_has_been_through(past, *node, then->origin)) continue;
        if (may_have_read_others(plan, *node, cut_store_node_state(today, *node), then))
            *doubt = CUT_PAST_OTHER_COPY;
        reject_count rejects = {then, 0};
        cut_status status = cut_store_rejects(today, *node, count_if_committed, &rejects, err);
        if (status != CUT_OK) return status;
        if (rejects.count != then->rejects) *doubt = CUT_PAST_RETRIED;
    }
    return CUT_OK;
}
