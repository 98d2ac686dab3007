#include "ingest/event_time.h"

#include "base/timestamp.h"

#define MOST_SKEW_US CUT_DAY_US

int64_t cut_time_by_clock(int64_t time_us, int64_t now_us) {
    return time_us > now_us + MOST_SKEW_US ? INT64_MIN : CUT_MIN(time_us, now_us);
}

static void add_to_both_ends(cut_stream_dates *dates, int64_t time_us) {
    cut_latest_dates_add(&dates->latest, time_us);
    cut_latest_dates_add(&dates->earliest, -time_us);
}

/* The ends that an earlier run saved stand for all that it read. */
static cut_stream_dates *dates_of(cut_event_times *noted, size_t index) {
    while (noted->by_stream.count <= index) CUT_PUSH(noted->by_stream, (cut_stream_dates){0});
    cut_stream_dates *dates = &noted->by_stream.items[index];
    const cut_stream *stream = &noted->streams->items[index];
    if (dates->latest.count > 0) return dates;
    if (stream->newest_us != INT64_MIN) add_to_both_ends(dates, stream->newest_us);
    if (stream->oldest_us != INT64_MAX && stream->oldest_us != INT64_MIN)
        add_to_both_ends(dates, stream->oldest_us);
    return dates;
}

/* Records mostly come in order, so from the last backwards all but a few take one comparison. */
static void note_latest(cut_event_times *noted, size_t stream, cut_latest_dates *latest,
                        const int64_t *times_us, size_t count, int64_t now_us) {
    int64_t floor_us = cut_latest_dates_floor(latest);
    int64_t tried_us = INT64_MIN;
    for (size_t i = count; i-- > 0;) {
        if (times_us[i] <= floor_us || times_us[i] == tried_us) continue;
        tried_us = times_us[i];
        int64_t time_us = cut_time_by_clock(tried_us, now_us);
        if (time_us == INT64_MIN && !noted->future_us) {
            noted->future_us = tried_us;
            noted->future_stream = stream;
        }
        cut_latest_dates_add(latest, time_us);
        floor_us = cut_latest_dates_floor(latest);
    }
}

static void note_earliest(cut_latest_dates *earliest, const int64_t *times_us, size_t count,
                          int64_t now_us) {
    int64_t ceiling_us = -CUT_MAX(cut_latest_dates_floor(earliest), -INT64_MAX);
    int64_t tried_us = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        if (times_us[i] >= ceiling_us || times_us[i] == tried_us) continue;
        tried_us = times_us[i];
        int64_t time_us = cut_time_by_clock(tried_us, now_us);
        if (time_us != INT64_MIN) cut_latest_dates_add(earliest, -time_us);
        ceiling_us = -CUT_MAX(cut_latest_dates_floor(earliest), -INT64_MAX);
    }
}

/* Of two dates far apart, each end passes over its own, so the ends could cross. A stream that is
 * said to have begun at INT64_MIN was read before its start was kept. */
static void set_ends(cut_stream *stream, const cut_stream_dates *dates) {
    int64_t oldest_us = -cut_latest_dates_newest(&dates->earliest);
    stream->newest_us = cut_latest_dates_newest(&dates->latest);
    if (stream->oldest_us != INT64_MIN) stream->oldest_us = CUT_MIN(oldest_us, stream->newest_us);
}

void cut_event_times_note(cut_event_times *noted, size_t stream, const int64_t *times_us,
                          size_t count, int64_t now_us) {
    cut_stream_dates *dates = dates_of(noted, stream);
    note_latest(noted, stream, &dates->latest, times_us, count, now_us);
    note_earliest(&dates->earliest, times_us, count, now_us);
    cut_latest_dates_merge(&noted->latest, &dates->latest);
    /* A partition's newest date says how far it has got, which its first alone cannot vouch for. */
    if (dates->latest.count > (noted->is_topic ? 1 : 0))
        set_ends(&noted->streams->items[stream], dates);
}

void cut_event_times_note_batch(cut_event_times *noted, const cut_column *streams,
                                const int64_t *times_us, size_t count, int64_t now_us) {
    for (size_t first = 0, end = 0; first < count; first = end) {
        int64_t stream = streams->cells[first].integer;
        while (end < count && streams->cells[end].integer == stream) end++;
        cut_event_times_note(noted, (size_t)stream, times_us + first, end - first, now_us);
    }
}

void cut_event_times_free(cut_event_times *noted) { free(noted->by_stream.items); }
