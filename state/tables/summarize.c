#include "state/tables/summarize.h"

#include "state/tables/key_stream.h"
#include "state/tables/summary.h"

typedef struct {
    const cut_long_key *key;
    const cut_layout *layout;
    int64_t first_us, last_us;
    cut_running *running;
    size_t count;
    cut_partial *found; /* Room for one entry's partials. */
    cut_arena arena;
} walk;

static void merge(const walk *walk, cut_running *running, const cut_partial *partial) {
    cut_partial_merge(running->aggregate, &running->partial, partial, &walk->layout->stream_ranks,
                      &running->kept);
}

static cut_status add_rows(walk *walk, cut_span span, cut_error *err) {
    cut_arena_reset(&walk->arena);
    cut_batch rows;
    cut_status status = cut_long_key_decode(walk->key, span, &walk->arena, &rows, err);
    for (size_t i = 0; status == CUT_OK && i < walk->count; i++) {
        cut_partial partial;
        status = cut_partial_of_rows(walk->running[i].aggregate, &rows, walk->layout->time,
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
        status = add_rows(walk, (cut_span){span.page, span.first, end}, err);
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
    return true;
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
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < key->piece_count; i++) {
        const cut_piece *piece = &key->pieces[i];
        status = piece->history_rows > 0 ? walk_summary(&walk, piece->run, piece->history_blob,
                                                        CUT_MOST_SUMMARY_LEVELS, err)
                                         : scan_span(&walk, piece->span, err);
    }
    free(walk.found);
    cut_arena_free(&walk.arena);
    return status;
}
