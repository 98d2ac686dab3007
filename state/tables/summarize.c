#include "state/tables/summarize.h"

#include "base/timestamp.h"
#include "state/tables/key_stream.h"
#include "state/tables/summary.h"

typedef struct {
    const cut_long_key *key;
    const cut_layout *layout;
    int64_t first_us, last_us;
    cut_running *running;
    size_t count;
    cut_partial *found; /* Room for one entry's partials. */
    bool has_merged;    /* Whether any stored partial was used. */
    cut_arena arena;
} walk;

static void merge(const walk *walk, cut_running *running, const cut_partial *partial) {
    cut_partial_merge(running->aggregate, &running->partial, partial, &walk->layout->stream_ranks,
                      &running->kept);
}

static cut_status add_rows(walk *walk, const cut_batch *rows, cut_error *err) {
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < walk->count; i++) {
        cut_partial partial;
        status = cut_partial_of_rows(walk->running[i].aggregate, rows, walk->layout->time,
                                     &walk->arena, &partial, err);
        if (status == CUT_OK) merge(walk, &walk->running[i], &partial);
    }
    return status;
}

static cut_status scan_span(walk *walk, cut_span span, cut_error *err) {
    span = cut_span_between(walk->layout, span, walk->first_us, walk->last_us);
    cut_status status = CUT_OK;
    while (status == CUT_OK && span.first < span.end) {
        uint32_t end = (uint32_t)CUT_MIN(span.end, span.first + walk->key->limits->chunk_rows);
        cut_batch rows;
        cut_arena_reset(&walk->arena);
        status = cut_long_key_decode(walk->key, (cut_span){span.page, span.first, end},
                                     &walk->arena, &rows, err);
        if (status == CUT_OK) status = add_rows(walk, &rows, err);
        span.first = end;
    }
    return status;
}

static cut_status scan_chunk(walk *walk, const cut_run *run, uint64_t blob, cut_error *err) {
    cut_page *chunk = NULL;
    cut_status status = cut_chunk_open(walk->key->bucket, run, (uint32_t)blob, &chunk, err);
    if (status == CUT_OK)
        status = scan_span(walk, (cut_span){chunk, 0, (uint32_t)chunk->rows}, err);
    cut_page_free(chunk);
    return status;
}

/* Merges an entry's partials if it has all of them. */
static bool merge_entry(walk *walk, const cut_summary *summary, const size_t *places,
                        size_t entry) {
    for (size_t i = 0; i < walk->count; i++) {
        bool has_bytes = cut_partial_has_bytes(walk->running[i].aggregate);
        if (!cut_summary_partial(summary, places[i], entry, has_bytes, &walk->found[i]))
            return false;
    }
    for (size_t i = 0; i < walk->count; i++) merge(walk, &walk->running[i], &walk->found[i]);
    return walk->has_merged = true;
}

static cut_status walk_summary(walk *walk, const cut_run *run, uint64_t blob, uint64_t above,
                               cut_error *err) {
    cut_summary summary;
    cut_status status = cut_summary_open(walk->key->bucket, run, blob, above, &summary, err);
    if (status != CUT_OK) return status;
    size_t *places = cut_resize(NULL, walk->count, sizeof *places);
    for (size_t i = 0; i < walk->count; i++) {
        places[i] = cut_summary_find(&summary, walk->running[i].definition);
    }
    for (size_t i = 0; status == CUT_OK && i < summary.entry_count; i++) {
        cut_summary_entry entry = cut_summary_entry_at(&summary, i);
        if (entry.last_us < walk->first_us || entry.first_us > walk->last_us) continue;
        bool is_covered = entry.first_us >= walk->first_us && entry.last_us <= walk->last_us;
        if (is_covered && merge_entry(walk, &summary, places, i)) continue;
        status = summary.level == 0 ? scan_chunk(walk, run, entry.blob, err)
                                    : walk_summary(walk, run, entry.blob, summary.level, err);
    }
    free(places);
    cut_blob_release(&summary.blob);
    return status;
}

static cut_status walk_piece(walk *walk, const cut_piece *piece, cut_error *err) {
    return piece->history_rows > 0
               ? walk_summary(walk, piece->run, piece->history_blob, CUT_MOST_SUMMARY_LEVELS, err)
               : scan_span(walk, piece->span, err);
}

/* Reads the walk's stretch of all the pieces together, which leaves out the repeats. */
static cut_status scan_merged(walk *walk, cut_error *err) {
    cut_key_stream *stream = NULL;
    cut_status status = cut_key_stream_open(walk->key, walk->first_us, walk->last_us, &stream, err);
    cut_batch rows;
    while (status == CUT_OK && (status = cut_key_stream_next(stream, &rows, err)) == CUT_OK &&
           rows.rows > 0) {
        cut_arena_reset(&walk->arena);
        const cut_column *times = cut_batch_find(&rows, walk->layout->time);
        size_t first = times ? cut_lower_bound(times->cells, 0, rows.rows, walk->first_us) : 0;
        size_t end =
            times ? cut_lower_bound(times->cells, first, rows.rows, walk->last_us + 1) : rows.rows;
        rows = cut_batch_slice(&rows, first, end - first, &walk->arena);
        if (rows.rows > 0) status = add_rows(walk, &rows, err);
    }
    cut_key_stream_free(stream);
    return status;
}

/* Which piece has the earliest row from some time on, and when any other has one. */
typedef struct {
    const cut_piece *piece;
    int64_t first_us, others_us;
} lead;

/* next_us has each piece's answer from the call before. */
static cut_status find_lead(const cut_long_key *key, int64_t from_us, int64_t *next_us, lead *out,
                            cut_error *err) {
    *out = (lead){NULL, INT64_MAX, INT64_MAX};
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < key->piece_count; i++) {
        if (next_us[i] < from_us)
            status = cut_piece_seek(key->bucket, &key->pieces[i], from_us, &next_us[i], err);
        out->others_us = CUT_MIN(out->others_us, CUT_MAX(out->first_us, next_us[i]));
        if (next_us[i] < out->first_us) *out = (lead){&key->pieces[i], next_us[i], out->others_us};
    }
    return status;
}

/* Equal rows have the same time, so a piece's partials hold wherever no other piece has a row. The
 * rest is scanned, in stretches that double, so that pieces which alternate take few steps. */
static cut_status walk_without_repeats(walk *walk, cut_error *err) {
    int64_t last_us = CUT_MIN(walk->last_us, CUT_LATEST_US);
    int64_t *next_us = cut_resize(NULL, walk->key->piece_count, sizeof *next_us);
    for (size_t i = 0; i < walk->key->piece_count; i++) next_us[i] = INT64_MIN;
    int64_t mixed_since_us = INT64_MAX;
    lead next;
    cut_status status = CUT_OK;
    for (int64_t from_us = CUT_MAX(walk->first_us, CUT_EARLIEST_US);
         status == CUT_OK &&
         (status = find_lead(walk->key, from_us, next_us, &next, err)) == CUT_OK &&
         next.first_us <= last_us;
         from_us = walk->last_us + 1) {
        mixed_since_us = CUT_MIN(mixed_since_us, next.first_us);
        int64_t least_us = next.first_us + (next.first_us - mixed_since_us);
        walk->first_us = next.first_us;
        walk->last_us = CUT_MIN(CUT_MAX(next.others_us - 1, least_us), last_us);
        walk->has_merged = false;
        bool is_alone = next.others_us > walk->last_us && next.piece->run->is_distinct;
        status = is_alone ? walk_piece(walk, next.piece, err) : scan_merged(walk, err);
        if (walk->has_merged) mixed_since_us = INT64_MAX;
    }
    free(next_us);
    return status;
}

cut_status cut_summarize(const cut_long_key *key, int64_t first_us, int64_t last_us,
                         cut_running *running, size_t count, cut_error *err) {
    walk walk = {
        .key = key,
        .layout = key->bucket->layout,
        .first_us = first_us,
        .last_us = last_us,
        .running = running,
        .count = count,
        .found = cut_resize(NULL, count, sizeof(cut_partial)),
    };
    bool may_repeat = cut_long_key_may_repeat(key);
    cut_status status = may_repeat ? walk_without_repeats(&walk, err) : CUT_OK;
    for (size_t i = 0; status == CUT_OK && !may_repeat && i < key->piece_count; i++)
        status = walk_piece(&walk, &key->pieces[i], err);
    free(walk.found);
    cut_arena_free(&walk.arena);
    return status;
}
