#include "service/watermark.h"

#include "base/timestamp.h"

/* A service acts on a watermark at once, so it does not believe a date that has no other to be
 * judged by. */
static int64_t newest_of(const cut_node_state *state) {
    return state->dates.count > 1 ? state->newest_us : INT64_MIN;
}

/* The newest date goes back when it turns out to be an outlier. */
static cut_clocks no_later_than(cut_clocks clocks, cut_clocks now) {
    return (cut_clocks){CUT_MIN(clocks.node_us, now.node_us),
                        CUT_MIN(clocks.graph_us, now.graph_us)};
}

static void advance_track(cut_track *track, const cut_lane *lane, cut_clocks now) {
    track->lag = lane->lag;
    track->noted = no_later_than(track->noted, now);
    track->reached = no_later_than(track->reached, now);
    if (track->noted_us > 0 && lane->caught_up_us < track->noted_us) return;
    if (track->noted_us > 0) track->reached = track->noted;
    track->noted_us = cut_steady_us();
    track->noted = now;
}

void cut_watermark_advance(cut_watermark *watermark, cut_node_state *state,
                           const cut_source_batch *batch, int64_t graph_clock_us) {
    cut_clocks now = {newest_of(state), CUT_MAX(newest_of(state), graph_clock_us)};
    cut_clocks least = {CUT_LATEST_US, CUT_LATEST_US};
    int64_t caught_up_us = cut_steady_us();
    for (size_t i = 0; i < batch->lanes.count; i++) {
        const cut_lane *lane = &batch->lanes.items[i];
        const cut_stream *stream = lane->stream < 0 ? NULL : &state->streams.items[lane->stream];
        if (i == watermark->tracks.count)
            CUT_PUSH(watermark->tracks, (cut_track){.partition = stream ? stream->number : -1,
                                                    .reached = {INT64_MIN, INT64_MIN}});
        cut_track *track = &watermark->tracks.items[i];
        advance_track(track, lane, now);
        /* Files are read one after another, so no row of one says how far the next is. */
        int64_t own_us = stream ? CUT_MIN(stream->newest_us, now.node_us) : INT64_MIN;
        int64_t node_us = CUT_MAX(own_us, track->reached.node_us);
        track->watermark_us = cut_time_before(node_us, batch->lateness_us);
        least.node_us = CUT_MIN(least.node_us, node_us);
        least.graph_us = CUT_MIN(least.graph_us, CUT_MAX(own_us, track->reached.graph_us));
        caught_up_us = CUT_MIN(caught_up_us, lane->caught_up_us);
    }
    state->watermark_us =
        CUT_MAX(state->watermark_us, cut_time_before(least.node_us, batch->lateness_us));
    watermark->graph_watermark_us = cut_time_before(least.graph_us, batch->lateness_us);
    watermark->caught_up_us = CUT_MAX(watermark->caught_up_us, caught_up_us);
}

/* A table of customers may be loaded up to today while their orders are still being replayed, so
 * the parent and lookups set the time only where no other node has one. */
int64_t cut_graph_clock(cut_writer *writer) {
    int64_t newest_us[2] = {INT64_MIN, INT64_MIN};
    bool is_dated[2] = {false, false};
    CUT_EACH(node, cut_writer_plan(writer)->nodes) {
        bool holds_events = (*node)->role == CUT_REDUCED || (*node)->role == CUT_EXPANDED;
        is_dated[holds_events] |= cut_node_event_time(*node) != CUT_NO_COLUMN;
        newest_us[holds_events] =
            CUT_MAX(newest_us[holds_events], newest_of(cut_writer_node_state(writer, *node)));
    }
    return is_dated[true] ? newest_us[true] : is_dated[false] ? newest_us[false] : cut_now_us();
}
