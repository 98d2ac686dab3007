#include "state/tables/key_stream.h"

#include "base/builder.h"
#include "state/tables/repeats.h"
#include "state/tables/row_mask.h"
#include "state/tables/summary.h"
#include "state/tables/version_maker.h"

/* One run's part in the stream. */
typedef struct {
    const cut_key_piece *piece;
    cut_span unread; /* Of rows on a page. */
    cut_chunk_list chunks;
    size_t next_chunk;
    cut_page *chunk;
    cut_arena arena;
    cut_batch rows; /* Decoded, and not given yet. */
} feed;

struct cut_key_stream {
    const cut_long_key *key;
    cut_builder merged;
    cut_arena arena;
    /* If rows may repeat, it reads them with every column, and passes them through this. */
    void *distinct;
    cut_long_key whole_key;
    cut_column_ids all_columns;
    const cut_column_ids *asked;
    cut_arena given;
    cut_version_stream *versions; /* Of a change stream; it then does all of the reading. */
    feed feeds[];
};

cut_span cut_span_between(const cut_layout *layout, cut_span span, int64_t first_us,
                          int64_t last_us) {
    if (layout->time == CUT_NO_COLUMN) {
        if (first_us > 0) span.first = span.end;
        if (last_us < 0) span.end = span.first;
        return span;
    }
    const cut_packed *times = &span.page->columns[cut_layout_index(layout, layout->time)];
    span.first = (uint32_t)cut_packed_lower_bound(times, span.first, span.end, first_us);
    if (last_us < INT64_MAX) {
        span.end = (uint32_t)cut_packed_lower_bound(times, span.first, span.end, last_us + 1);
    }
    return span;
}

cut_status cut_long_key_decode(const cut_long_key *key, cut_span span, cut_arena *arena,
                               cut_batch *out, cut_error *err) {
    const cut_layout *layout = key->bucket->layout;
    cut_status status = cut_spans_decode(layout, &span, 1, key->columns, arena, out, err);
    cut_column *keys = status == CUT_OK ? cut_batch_find(out, layout->key) : NULL;
    for (size_t row = 0; keys && row < out->rows; row++) keys->cells[row] = key->key;
    return status;
}

cut_status cut_long_key_estimate_rows(const cut_long_key *key, int64_t first_us, int64_t last_us,
                                      size_t *out, cut_error *err) {
    cut_chunk_list chunks = {0};
    cut_status status = CUT_OK;
    *out = 0;
    for (size_t i = 0; status == CUT_OK && i < key->piece_count; i++) {
        const cut_key_piece *piece = &key->pieces[i];
        cut_span span = cut_span_between(key->bucket->layout, piece->span, first_us, last_us);
        *out += span.end - span.first;
        if (piece->history_rows > 0)
            status = cut_history_chunks(key->bucket, piece->run, piece->history_blob, first_us,
                                        last_us, &chunks, err);
    }
    *out += chunks.count * key->limits->chunk_rows;
    free(chunks.items);
    return status;
}

static cut_status merge_next(void *context, cut_batch *out, cut_error *err);

static void start_dropping_repeats(cut_key_stream *stream) {
    const cut_layout *layout = stream->key->bucket->layout;
    for (size_t i = 0; i < layout->shape.width; i++)
        CUT_PUSH(stream->all_columns, layout->shape.columns[i].id);
    stream->asked = stream->key->columns;
    stream->whole_key = *stream->key;
    stream->whole_key.columns = &stream->all_columns;
    stream->key = &stream->whole_key;
    stream->distinct = layout->repeat_filter->open(layout, stream->key->limits, merge_next, stream);
}

cut_status cut_key_stream_open(const cut_long_key *key, int64_t first_us, int64_t last_us,
                               cut_key_stream **out, cut_error *err) {
    cut_key_stream *stream = cut_alloc(1, sizeof *stream + key->piece_count * sizeof(feed));
    stream->key = key;
    /* The last version before first_us may be hidden, and so may any number before it. */
    if (key->bucket->layout->mask && key->bucket->layout->summarized_count == 0)
        first_us = INT64_MIN;
    if (cut_long_key_may_repeat(key)) start_dropping_repeats(stream);
    const cut_version_maker *maker = key->bucket->layout->changes.maker;
    cut_status status = maker ? maker->open(key, &stream->versions, err) : CUT_OK;
    for (size_t i = 0; status == CUT_OK && !maker && i < key->piece_count; i++) {
        feed *feed = &stream->feeds[i];
        const cut_key_piece *piece = feed->piece = &key->pieces[i];
        if (piece->history_rows > 0) {
            status = cut_history_chunks(key->bucket, piece->run, piece->history_blob, first_us,
                                        last_us, &feed->chunks, err);
        } else {
            feed->unread = cut_span_between(key->bucket->layout, piece->span, first_us, last_us);
            feed->unread.first -= feed->unread.first > piece->span.first;
        }
    }
    *out = status == CUT_OK ? stream : NULL;
    if (status != CUT_OK) cut_key_stream_free(stream);
    return status;
}

static cut_status read_chunk(const cut_long_key *key, feed *feed, cut_error *err) {
    cut_span span = feed->unread;
    span.end = (uint32_t)CUT_MIN(span.end, span.first + key->limits->chunk_rows);
    feed->unread.first = span.end;
    if (feed->next_chunk < feed->chunks.count) {
        cut_page_free(feed->chunk);
        uint32_t blob = feed->chunks.items[feed->next_chunk++];
        cut_status status = cut_chunk_open(key->bucket, feed->piece->run, blob, &feed->chunk, err);
        if (status != CUT_OK) return status;
        span = (cut_span){feed->chunk, 0, (uint32_t)feed->chunk->rows};
    }
    if (span.first == span.end) return CUT_OK;
    cut_arena_reset(&feed->arena);
    return cut_long_key_decode(key, span, &feed->arena, &feed->rows, err);
}

/* Leaves it with no rows when it has no more. */
static cut_status refill(const cut_long_key *key, feed *feed, cut_error *err) {
    const cut_layout *layout = key->bucket->layout;
    for (;;) {
        cut_status status = read_chunk(key, feed, err);
        if (status != CUT_OK || !layout->mask || feed->rows.rows == 0) return status;
        cut_row_list list = cut_list_rows(feed->rows.rows, &feed->arena);
        layout->mask->hide(layout->mask, layout, &feed->rows, list, &feed->arena);
        feed->rows = cut_batch_gather(&feed->rows, list.rows, cut_drop_marked(list), &feed->arena);
        if (feed->rows.rows > 0) return CUT_OK;
    }
}

/* The feed whose decoded rows end first: no row that is still to be decoded precedes its last. */
static feed *find_limiting_feed(cut_key_stream *stream) {
    const cut_layout *layout = stream->key->bucket->layout;
    feed *limiting = NULL;
    cut_order limit = {0};
    for (feed *feed = stream->feeds; feed < stream->feeds + stream->key->piece_count; feed++) {
        if (feed->rows.rows == 0) continue;
        cut_order order = cut_layout_order(layout, &feed->rows);
        if (!limiting ||
            cut_order_compare(&order, feed->rows.rows - 1, &limit, limiting->rows.rows - 1) < 0) {
            limiting = feed;
            limit = order;
        }
    }
    return limiting;
}

/* How many of a feed's rows precede the limiting feed's last. Ties go to the earlier run. */
static size_t rows_before_limit(const cut_layout *layout, const feed *other, const feed *limiting) {
    if (other == limiting || other->rows.rows == 0) return other->rows.rows;
    cut_order order = cut_layout_order(layout, &other->rows);
    cut_order limit = cut_layout_order(layout, &limiting->rows);
    int most = other < limiting ? 0 : -1;
    size_t first = 0;
    size_t end = other->rows.rows;
    while (first < end) {
        size_t middle = first + (end - first) / 2;
        if (cut_order_compare(&order, middle, &limit, limiting->rows.rows - 1) <= most) {
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    return first;
}

static cut_batch take_rows(feed *feed, size_t count, cut_arena *arena) {
    cut_batch taken = cut_batch_slice(&feed->rows, 0, count, arena);
    feed->rows = cut_batch_slice(&feed->rows, count, feed->rows.rows - count, &feed->arena);
    return taken;
}

static cut_batch merge_feeds(cut_key_stream *stream, const size_t *counts) {
    cut_builder_clear(&stream->merged);
    for (size_t i = 0; i < stream->key->piece_count; i++) {
        if (counts[i] == 0) continue;
        cut_batch taken = take_rows(&stream->feeds[i], counts[i], &stream->arena);
        cut_builder_append(&stream->merged, &taken);
    }
    cut_batch merged = cut_builder_view(&stream->merged, &stream->arena);
    uint32_t *rows = CUT_ARRAY(&stream->arena, uint32_t, 2 * merged.rows);
    for (size_t row = 0; row < merged.rows; row++) rows[row] = (uint32_t)row;
    cut_order order = cut_layout_order(stream->key->bucket->layout, &merged);
    cut_order_sort(&order, rows, merged.rows, rows + merged.rows);
    return cut_batch_gather(&merged, rows, merged.rows, &stream->arena);
}

static cut_status merge_next(void *context, cut_batch *out, cut_error *err) {
    cut_key_stream *stream = context;
    const cut_long_key *key = stream->key;
    *out = (cut_batch){0};
    cut_arena_reset(&stream->arena);
    for (feed *feed = stream->feeds; feed < stream->feeds + key->piece_count; feed++) {
        cut_status status = feed->rows.rows == 0 ? refill(key, feed, err) : CUT_OK;
        if (status != CUT_OK) return status;
    }
    feed *limiting = find_limiting_feed(stream);
    if (!limiting) return CUT_OK;
    size_t *counts = CUT_ARRAY(&stream->arena, size_t, key->piece_count);
    size_t total = 0;
    for (size_t i = 0; i < key->piece_count; i++) {
        counts[i] = rows_before_limit(key->bucket->layout, &stream->feeds[i], limiting);
        total += counts[i];
    }
    bool is_alone = total == limiting->rows.rows;
    *out = is_alone ? take_rows(limiting, total, &stream->arena) : merge_feeds(stream, counts);
    return CUT_OK;
}

static cut_status next_distinct(cut_key_stream *stream, cut_batch *out, cut_error *err) {
    const cut_layout *layout = stream->key->bucket->layout;
    cut_arena *arena = &stream->given;
    cut_arena_reset(arena);
    cut_status status = layout->repeat_filter->next(stream->distinct, out, err);
    if (status != CUT_OK || out->rows == 0) return status;
    if (cut_ids_hold(stream->asked, layout->key))
        cut_batch_put(
            out,
            cut_column_repeat(arena, layout->key, layout->key_type, stream->key->key, out->rows),
            arena);
    *out = cut_batch_project(out, stream->asked->items, stream->asked->count, arena);
    return CUT_OK;
}

cut_status cut_key_stream_next(cut_key_stream *stream, cut_batch *out, cut_error *err) {
    if (stream->distinct) return next_distinct(stream, out, err);
    const cut_layout *layout = stream->key->bucket->layout;
    if (stream->versions) return layout->changes.maker->next(stream->versions, out, err);
    for (;;) {
        cut_status status = merge_next(stream, out, err);
        if (status != CUT_OK || out->rows == 0 || !layout->streams_to_heed) return status;
        cut_row_list list = cut_list_rows(out->rows, &stream->arena);
        cut_mark_retired(layout, out, list);
        *out = cut_batch_gather(out, list.rows, cut_drop_marked(list), &stream->arena);
        if (out->rows > 0) return CUT_OK;
    }
}

void cut_key_stream_free(cut_key_stream *stream) {
    if (!stream) return;
    for (feed *feed = stream->feeds; feed < stream->feeds + stream->key->piece_count; feed++) {
        free(feed->chunks.items);
        cut_page_free(feed->chunk);
        cut_arena_free(&feed->arena);
    }
    if (stream->versions) stream->key->bucket->layout->changes.maker->free(stream->versions);
    if (stream->distinct) stream->key->bucket->layout->repeat_filter->free(stream->distinct);
    free(stream->all_columns.items);
    cut_arena_free(&stream->given);
    cut_builder_free(&stream->merged);
    cut_arena_free(&stream->arena);
    free(stream);
}

static cut_status next_time_in_span(const cut_long_key *key, cut_span span, int64_t first_us,
                                    int64_t *out_us, cut_error *err) {
    const cut_layout *layout = key->bucket->layout;
    span = cut_span_between(layout, span, first_us, INT64_MAX - 1);
    if (span.first == span.end) return CUT_OK;
    cut_arena arena = {0};
    cut_batch row;
    cut_status status = cut_long_key_decode(key, (cut_span){span.page, span.first, span.first + 1},
                                            &arena, &row, err);
    if (status == CUT_OK) *out_us = cut_batch_column(&row, layout->time)->cells->integer;
    cut_arena_free(&arena);
    return status;
}

cut_status cut_piece_next_time(const cut_long_key *key, size_t piece, int64_t first_us,
                               int64_t *out_us, cut_error *err) {
    const cut_key_piece *own = &key->pieces[piece];
    *out_us = INT64_MAX;
    if (own->history_rows == 0) return next_time_in_span(key, own->span, first_us, out_us, err);
    cut_summary_entry entry = {.blob = own->history_blob, .first_us = INT64_MIN};
    for (uint64_t level = CUT_MOST_SUMMARY_LEVELS; level > 0 && entry.first_us < first_us;) {
        cut_summary summary;
        cut_status status =
            cut_summary_open(key->bucket, own->run, entry.blob, level, &summary, err);
        if (status != CUT_OK) return status;
        size_t i = 0;
        while (i < summary.entry_count && cut_summary_entry_at(&summary, i).last_us < first_us) i++;
        entry = i < summary.entry_count ? cut_summary_entry_at(&summary, i)
                                        : (cut_summary_entry){.first_us = INT64_MAX};
        level = summary.level;
        cut_blob_release(&summary.blob);
    }
    if (entry.first_us >= first_us) {
        *out_us = entry.first_us;
        return CUT_OK;
    }
    cut_page *chunk = NULL;
    cut_status status = cut_chunk_open(key->bucket, own->run, (uint32_t)entry.blob, &chunk, err);
    if (status == CUT_OK)
        status = next_time_in_span(key, (cut_span){chunk, 0, (uint32_t)chunk->rows}, first_us,
                                   out_us, err);
    cut_page_free(chunk);
    return status;
}
