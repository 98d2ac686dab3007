#include "state/tables/shared_times.h"

#include "state/tables/key_stream.h"
#include "state/tables/repeats.h"
#include "state/tables/retractions.h"
#include "state/tables/summary.h"

/* Where the search stands in one run. */
typedef struct {
    const cut_key_piece *piece;
    int64_t next_us; /* The time of its next row; INT64_MAX if it has none. */
    cut_span ahead;  /* The rows from that one on, of the page or the chunk that is open. */
    cut_page *chunk;
} position;

struct cut_shared_times {
    const cut_long_key *key;
    cut_time_stretch rest;
    size_t passed_rows; /* Since the last shared time, roughly. */
    cut_arena arena;
    position positions[];
};

cut_shared_times *cut_shared_times_new(const cut_long_key *key, cut_time_stretch within) {
    cut_shared_times *search = cut_alloc(1, sizeof *search + key->piece_count * sizeof(position));
    search->key = key;
    search->rest = within;
    for (size_t i = 0; i < key->piece_count; i++)
        search->positions[i] = (position){&key->pieces[i], INT64_MIN, key->pieces[i].span, NULL};
    return search;
}

static void seek_in_span(cut_shared_times *search, position *at, int64_t from_us) {
    const cut_layout *layout = search->key->bucket->layout;
    cut_span *ahead = &at->ahead;
    uint32_t first = ahead->first;
    at->next_us = INT64_MAX;
    if (first == ahead->end) return;
    *ahead = cut_span_between(layout, *ahead, from_us, INT64_MAX);
    search->passed_rows += ahead->first - first;
    if (ahead->first == ahead->end) return;
    at->next_us = layout->time == CUT_NO_COLUMN
                      ? 0
                      : cut_packed_at(&ahead->page->columns[cut_layout_index(layout, layout->time)],
                                      ahead->first)
                            .integer;
}

static cut_status seek_in_summary(cut_shared_times *search, position *at, uint64_t blob,
                                  uint64_t above, int64_t from_us, cut_error *err) {
    const cut_bucket *bucket = search->key->bucket;
    cut_summary summary;
    cut_status status = cut_summary_open(bucket, at->piece->run, blob, above, &summary, err);
    if (status != CUT_OK) return status;
    cut_summary_entry entry = {.first_us = INT64_MAX};
    for (size_t i = summary.entry_count;
         i-- > 0 && cut_summary_entry_at(&summary, i).last_us >= from_us;)
        entry = cut_summary_entry_at(&summary, i);
    cut_blob_release(&summary.blob);
    at->next_us = entry.first_us;
    if (entry.first_us >= from_us) return CUT_OK;
    if (summary.level > 0)
        return seek_in_summary(search, at, entry.blob, summary.level, from_us, err);
    cut_page_free(at->chunk);
    status = cut_chunk_open(bucket, at->piece->run, (uint32_t)entry.blob, &at->chunk, err);
    if (status != CUT_OK) return status;
    at->ahead = (cut_span){at->chunk, 0, (uint32_t)at->chunk->rows};
    seek_in_span(search, at, from_us);
    return CUT_OK;
}

/* Moves on to the first row at or after a time. */
static cut_status seek(cut_shared_times *search, position *at, int64_t from_us, cut_error *err) {
    if (at->next_us >= from_us) return CUT_OK;
    seek_in_span(search, at, from_us);
    cut_status status = at->next_us == INT64_MAX && at->piece->history_rows > 0
                            ? seek_in_summary(search, at, at->piece->history_blob,
                                              CUT_MOST_SUMMARY_LEVELS, from_us, err)
                            : CUT_OK;
    return status == CUT_OK && at->next_us < from_us ? CUT_DAMAGED(err, "a page") : status;
}

/* Leaves rest.first_us at a shared time, or past rest.last_us. No time before the second earliest
 * of the runs' next rows is shared, so each turn leaps to that. */
static cut_status find_shared_time(cut_shared_times *search, cut_error *err) {
    while (search->rest.first_us <= search->rest.last_us) {
        int64_t earliest_us = INT64_MAX;
        int64_t second_us = INT64_MAX;
        for (size_t i = 0; i < search->key->piece_count; i++) {
            position *at = &search->positions[i];
            cut_status status = seek(search, at, search->rest.first_us, err);
            if (status != CUT_OK) return status;
            second_us = CUT_MIN(second_us, CUT_MAX(earliest_us, at->next_us));
            earliest_us = CUT_MIN(earliest_us, at->next_us);
        }
        search->rest.first_us = second_us;
        if (earliest_us == second_us) break;
    }
    return CUT_OK;
}

/* Most rows that share a time are different, which a look at the few that are at hand can show. */
static cut_status may_repeat(cut_shared_times *search, bool *out, cut_error *err) {
    const cut_layout *layout = search->key->bucket->layout;
    int64_t time_us = search->rest.first_us;
    cut_arena_reset(&search->arena);
    cut_span *ties = CUT_ARRAY(&search->arena, cut_span, search->key->piece_count);
    size_t count = 0;
    *out = true;
    for (const position *at = search->positions; at < search->positions + search->key->piece_count;
         at++) {
        if (at->next_us != time_us) continue;
        if (at->ahead.first == at->ahead.end) return CUT_OK;
        ties[count] = cut_span_between(layout, at->ahead, time_us, time_us);
        if (ties[count++].end == at->ahead.end && at->piece->history_rows > 0) return CUT_OK;
    }
    cut_column_ids columns = cut_layout_columns(layout, &search->arena);
    cut_batch rows;
    cut_status status = cut_spans_decode(layout, ties, count, &columns, &search->arena, &rows, err);
    if (status != CUT_OK) return status;
    /* The rows are run after run, so a retraction need not lie beside its row. */
    *out = layout->has_retractions
               ? cut_without_retractions(&rows, &search->arena).rows < rows.rows
               : cut_mark_repeats(layout, &rows, cut_list_rows(rows.rows, &search->arena),
                                  &search->arena) > 0;
    return CUT_OK;
}

cut_status cut_shared_times_next(cut_shared_times *search, cut_time_stretch *out, cut_error *err) {
    *out = (cut_time_stretch){INT64_MAX, INT64_MAX};
    cut_status status = CUT_OK;
    while ((status = find_shared_time(search, err)) == CUT_OK) {
        bool is_far = out->first_us != INT64_MAX &&
                      search->passed_rows >= search->key->limits->chunk_rows / 2;
        if (is_far || search->rest.first_us > search->rest.last_us) break;
        bool counts = true;
        status = may_repeat(search, &counts, err);
        if (status != CUT_OK) break;
        if (counts) {
            *out = (cut_time_stretch){CUT_MIN(out->first_us, search->rest.first_us),
                                      search->rest.first_us};
            search->passed_rows = 0;
        }
        search->rest.first_us++;
    }
    return status;
}

void cut_shared_times_free(cut_shared_times *search) {
    for (size_t i = 0; i < search->key->piece_count; i++) cut_page_free(search->positions[i].chunk);
    cut_arena_free(&search->arena);
    free(search);
}
