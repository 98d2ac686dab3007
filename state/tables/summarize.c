#include "state/tables/summarize.h"

#include "base/timestamp.h"
#include "state/tables/key_stream.h"
#include "state/tables/shared_times.h"
#include "state/tables/summary.h"

typedef struct {
    const cut_long_key *key;
    const cut_layout *layout;
    int64_t first_us, last_us;
    bool heeds_known;
    int64_t known_us;
    cut_running_aggregate *running;
    size_t count;
    cut_aggregate_state *found; /* Room for one entry's states. */
    cut_arena arena;
} walk;

static cut_batch known_rows(walk *walk, const cut_batch *rows) {
    const cut_column *known = cut_batch_column(rows, walk->layout->known);
    uint32_t *kept = CUT_ARRAY(&walk->arena, uint32_t, rows->rows);
    size_t count = 0;
    for (uint32_t row = 0; row < rows->rows; row++) {
        if (!cut_is_null(known, row) && known->cells[row].integer <= walk->known_us)
            kept[count++] = row;
    }
    return count == rows->rows ? *rows : cut_batch_gather(rows, kept, count, &walk->arena);
}

static cut_status add_rows(walk *walk, const cut_batch *all, cut_error *err) {
    cut_batch rows = walk->heeds_known ? known_rows(walk, all) : *all;
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && rows.rows > 0 && i < walk->count; i++)
        status = cut_aggregate_state_add_rows(&walk->running[i].state, &rows, walk->layout->time,
                                              &walk->arena, err);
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

static bool is_all_known(const walk *walk, const cut_summary *summary, size_t entry) {
    const cut_layout *layout = walk->layout;
    cut_aggregate_state latest = {.aggregate = layout->summarized[layout->latest_known]};
    size_t place = cut_summary_find(summary, layout->definitions[layout->latest_known]);
    cut_column time = {.type = CUT_TIMESTAMP, .cells = &(cut_cell){0}, .nulls = &(uint8_t){0}};
    return cut_summary_state(summary, place, entry, &latest) &&
           cut_aggregate_state_finish(&latest, &time, 0, &(cut_arena){0}, &(cut_error){0}) ==
               CUT_OK &&
           (*time.nulls || time.cells->integer <= walk->known_us);
}

/* Merges an entry's states if it has all of them. */
static bool merge_entry(walk *walk, const cut_summary *summary, const size_t *places,
                        size_t entry) {
    if (walk->heeds_known && !is_all_known(walk, summary, entry)) return false;
    for (size_t i = 0; i < walk->count; i++) {
        if (!cut_summary_state(summary, places[i], entry, &walk->found[i])) return false;
    }
    for (size_t i = 0; i < walk->count; i++)
        cut_aggregate_state_merge(&walk->running[i].state, &walk->found[i]);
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

static cut_status walk_pieces(walk *walk, cut_error *err) {
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < walk->key->piece_count; i++) {
        const cut_key_piece *piece = &walk->key->pieces[i];
        status = piece->history_rows > 0 ? walk_summary(walk, piece->run, piece->history_blob,
                                                        CUT_MOST_SUMMARY_LEVELS, err)
                                         : scan_span(walk, piece->span, err);
    }
    return status;
}

/* Reads the walk's span of time from all the runs together, which leaves out repeated rows. */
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

/* For a table where equal rows count once. Equal rows have the same time, so each run's states are
 * right except at the times that it shares with another run, where the rows are read instead. */
static cut_status walk_without_repeats(walk *walk, cut_error *err) {
    int64_t last_us = walk->last_us;
    cut_shared_times *search =
        cut_shared_times_new(walk->key, (cut_time_stretch){walk->first_us, last_us});
    cut_time_stretch shared;
    cut_status status = CUT_OK;
    while (status == CUT_OK && (status = cut_shared_times_next(search, &shared, err)) == CUT_OK) {
        walk->last_us = CUT_MIN(shared.first_us - 1, last_us);
        if (walk->first_us <= walk->last_us) status = walk_pieces(walk, err);
        if (status != CUT_OK || shared.first_us == INT64_MAX) break;
        walk->first_us = shared.first_us;
        walk->last_us = shared.last_us;
        status = scan_merged(walk, err);
        walk->first_us = shared.last_us + 1;
    }
    cut_shared_times_free(search);
    return status;
}

/* The two earliest of the runs' first times from first_us on; INT64_MAX for none. */
static cut_status find_next_times(const walk *walk, int64_t next_us[2], cut_error *err) {
    next_us[0] = next_us[1] = INT64_MAX;
    for (size_t i = 0; i < walk->key->piece_count; i++) {
        int64_t own_us = 0;
        cut_status status = cut_piece_next_time(walk->key, i, walk->first_us, &own_us, err);
        if (status != CUT_OK) return status;
        next_us[1] = CUT_MIN(next_us[1], CUT_MAX(next_us[0], own_us));
        next_us[0] = CUT_MIN(next_us[0], own_us);
    }
    return CUT_OK;
}

/* For states that merge only in the order of time. A run's own states serve until another run has
 * a row. Where runs take turns often, ever longer stretches are read from them all together. */
static cut_status walk_in_order(walk *walk, cut_error *err) {
    int64_t last_us = walk->last_us;
    for (int64_t mixed_us = 0; walk->first_us <= last_us; walk->first_us = walk->last_us + 1) {
        int64_t next_us[2];
        cut_status status = find_next_times(walk, next_us, err);
        if (status != CUT_OK || next_us[0] > last_us) return status;
        walk->first_us = next_us[0];
        bool is_alone = next_us[1] - mixed_us > next_us[0];
        walk->last_us = CUT_MIN(is_alone ? next_us[1] - 1 : next_us[0] + mixed_us, last_us);
        status = is_alone ? walk_pieces(walk, err) : scan_merged(walk, err);
        size_t rows = 0;
        if (status == CUT_OK && walk->last_us < last_us)
            status =
                cut_long_key_estimate_rows(walk->key, walk->first_us, walk->last_us, &rows, err);
        if (status != CUT_OK) return status;
        int64_t length_us = walk->last_us - walk->first_us + 1;
        bool was_short = rows < 4 * walk->key->limits->chunk_rows * walk->key->piece_count;
        mixed_us = was_short  ? CUT_MIN(4 * length_us, last_us - walk->last_us)
                   : is_alone ? 0
                              : length_us;
    }
    return CUT_OK;
}

static cut_status walk_runs(walk *walk, cut_error *err) {
    const cut_long_key *key = walk->key;
    if (walk->layout->mask) return scan_merged(walk, err); /* Stored states have the hidden rows. */
    bool may_repeat = cut_long_key_may_repeat(key);
    for (size_t i = 0; may_repeat && i < key->piece_count; i++) {
        if (!key->pieces[i].run->is_distinct) return scan_merged(walk, err);
    }
    for (size_t i = 0; key->piece_count > 1 && i < walk->count; i++) {
        if (cut_aggregate_merges_in_order(walk->running[i].state.aggregate))
            return walk_in_order(walk, err);
    }
    return may_repeat ? walk_without_repeats(walk, err) : walk_pieces(walk, err);
}

cut_status cut_summarize(const cut_long_key *key, cut_summarized_rows rows,
                         cut_running_aggregate *running, size_t count, cut_error *err) {
    walk walk = {
        .key = key,
        .layout = key->bucket->layout,
        .first_us = CUT_MAX(rows.first_us, CUT_EARLIEST_US),
        .last_us = CUT_MIN(rows.last_us, CUT_LATEST_US),
        .heeds_known = rows.heeds_known,
        .known_us = rows.known_us,
        .running = running,
        .count = count,
        .found = cut_resize(NULL, count, sizeof(cut_aggregate_state)),
    };
    for (size_t i = 0; i < count; i++) {
        walk.found[i] = (cut_aggregate_state){.aggregate = running[i].state.aggregate};
        running[i].state.stream_ranks = &walk.layout->stream_ranks;
    }
    cut_status status = walk_runs(&walk, err);
    for (size_t i = 0; i < count; i++) free(walk.found[i].room.bytes);
    free(walk.found);
    cut_arena_free(&walk.arena);
    return status;
}
