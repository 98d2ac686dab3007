#include "service/served_lookup.h"

#include "engine/query/backend.h"

/* Notes which part of the answer is for which key. */
typedef struct {
    const cut_served_lookup *served;
    cut_answer_part *parts;
    cut_bytes line; /* Of the last commit. */
    cut_arena arena;
} noting;

static cut_status note_part(void *context, size_t key, const cut_headings *headings,
                            const cut_batch *rows, cut_error *err) {
    const noting *at = context;
    const cut_lookup_consumer *consumer = &at->served->consumer;
    cut_answer_part *part = &at->parts[key];
    if (part->first == part->end) part->first = at->served->answer->size;
    if (rows->rows > 0) part->cut_us = rows->columns->cells->integer;
    cut_status status = consumer->take(consumer->context, key, headings, rows, err);
    part->end = at->served->answer->size;
    return status;
}

/* The keys of one shard come together, and share a line. */
static void note_commit(void *context, size_t key, cut_answering_commit commit) {
    noting *at = context;
    if (!cut_bytes_equal(commit.line, at->line))
        at->line = (cut_bytes){cut_arena_copy(&at->arena, commit.line.bytes, commit.line.size),
                               commit.line.size};
    commit.line = at->line;
    at->parts[key].commit = commit;
}

static cut_status look_up_and_log(const cut_served_lookup *served, const cut_view *view,
                                  cut_lookup_cache *cache, const cut_observer *observer,
                                  cut_error *err) {
    const cut_lookup *lookup = served->lookup;
    noting at = {served, .parts = cut_alloc(cut_lookup_count(lookup), sizeof(cut_answer_part))};
    cut_status status = cut_look_up(
        view, lookup, cache, &(cut_lookup_consumer){&at, note_part, note_commit}, observer, err);
    if (status == CUT_OK)
        cut_served_log_add(served->service_status->served_log, view->store, lookup,
                           served->answer->bytes, at.parts);
    free(at.parts);
    cut_arena_free(&at.arena);
    return status;
}

static cut_status look_up(void *context, bool is_heavy, const cut_observer *observer,
                          cut_error *err) {
    const cut_served_lookup *served = context;
    const cut_lookup *lookup = served->lookup;
    cut_view *view = NULL;
    cut_status status =
        cut_take_fresh_view(served->service_status, lookup->need, lookup->outcome, &view, err);
    if (status != CUT_OK) return status;
    size_t first_size = served->answer->size;
    cut_lookup_cache cache = cut_service_status_take_cache(served->service_status, view);
    status = served->is_logged && served->service_status->served_log
                 ? look_up_and_log(served, view, &cache, observer, err)
                 : cut_look_up(view, lookup, &cache, &served->consumer, observer, err);
    if (status == CUT_OK && served->note_view) served->note_view(served->consumer.context, view);
    /* A heavy lookup leaves large buffers in its evaluator. */
    if (is_heavy || status == CUT_CANCELLED) cut_lookup_cache_clear(&cache);
    cut_service_status_return_cache(served->service_status, cache);
    cut_view_release(view);
    if (status != CUT_OK) served->answer->size = first_size;
    return status;
}

cut_status cut_serve_lookup(cut_served_lookup *served, cut_error *err) {
    /* A lookup that is forwarded takes no place here, or two workers could wait for each other. */
    if (cut_service_status_is_of_group(served->service_status))
        return look_up(served, false, served->caller, err);
    cut_lookup_task task = {served, look_up, cut_lookup_count(served->lookup), served->caller,
                            served->weight};
    return cut_lookup_pool_run(served->service_status->frontend->lookup_pool, &task,
                               &served->lookup->outcome->is_busy, err);
}

cut_status cut_check_answer_size(size_t bytes, cut_error *err) {
    if (bytes <= CUT_LARGEST_ANSWER_BYTES) return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_REQUEST,
                    "the answer is over %d MiB, the limit; ask for fewer rows or columns",
                    CUT_LARGEST_ANSWER_BYTES >> 20);
}
