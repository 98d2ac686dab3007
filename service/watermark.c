#include "service/watermark.h"

#include "base/timestamp.h"

/* A service acts on a watermark at once, so it does not believe a date that has no other to be
 * judged by. */
static int64_t newest_of(const cut_node_state *state) {
    return state->dates.count > 1 ? state->newest_us : INT64_MIN;
}

/* The newest date goes back when it turns out to be an outlier. */
static cut_newest_times no_later_than(cut_newest_times clocks, cut_newest_times now) {
    return (cut_newest_times){CUT_MIN(clocks.node_us, now.node_us),
                              CUT_MIN(clocks.graph_us, now.graph_us)};
}

static void advance_split_state(cut_split_state *split_state, const cut_source_split *split,
                                cut_newest_times now, int64_t steady_us) {
    split_state->lag = split->lag;
    split_state->noted = no_later_than(split_state->noted, now);
    split_state->reached = no_later_than(split_state->reached, now);
    if (split_state->noted_us > 0 && split->caught_up_us < split_state->noted_us) return;
    if (split_state->noted_us > 0) split_state->reached = split_state->noted;
    split_state->noted_us = steady_us;
    split_state->noted = now;
}

void cut_watermark_advance(cut_watermark *watermark, cut_node_state *state,
                           const cut_source_batch *batch, int64_t graph_time_us,
                           int64_t steady_us) {
    cut_newest_times now = {newest_of(state), CUT_MAX(newest_of(state), graph_time_us)};
    cut_newest_times least = {CUT_LATEST_US, CUT_LATEST_US};
    int64_t caught_up_us = steady_us;
    for (size_t i = 0; i < batch->splits.count; i++) {
        const cut_source_split *split = &batch->splits.items[i];
        const cut_stream *stream = split->stream < 0 ? NULL : &state->streams.items[split->stream];
        if (i == watermark->split_states.count)
            CUT_PUSH(watermark->split_states,
                     (cut_split_state){.partition = stream ? stream->number : -1,
                                       .reached = {INT64_MIN, INT64_MIN}});
        cut_split_state *split_state = &watermark->split_states.items[i];
        advance_split_state(split_state, split, now, steady_us);
        /* Files are read one after another, so no row of one says how far the next is. */
        int64_t own_us = stream ? CUT_MIN(stream->newest_us, now.node_us) : INT64_MIN;
        int64_t node_us = CUT_MAX(own_us, split_state->reached.node_us);
        split_state->watermark_us = cut_time_before(node_us, batch->lateness_us);
        least.node_us = CUT_MIN(least.node_us, node_us);
        least.graph_us = CUT_MIN(least.graph_us, CUT_MAX(own_us, split_state->reached.graph_us));
        caught_up_us = CUT_MIN(caught_up_us, split->caught_up_us);
    }
    state->watermark_us =
        CUT_MAX(state->watermark_us, cut_time_before(least.node_us, batch->lateness_us));
    watermark->graph_watermark_us = cut_time_before(least.graph_us, batch->lateness_us);
    watermark->caught_up_us = CUT_MAX(watermark->caught_up_us, caught_up_us);
}

/* A table of customers may be loaded up to today while their orders are still being replayed, so
 * the parent and lookups set the time only where no other node has one. */
int64_t cut_graph_event_time(cut_writer *writer) {
    int64_t newest_us[2] = {INT64_MIN, INT64_MIN};
    bool is_dated[2] = {false, false};
    CUT_EACH(node, cut_writer_plan(writer)->nodes) {
        const cut_node *base = cut_node_base(*node);
        bool holds_events =
            (*node)->role == CUT_REDUCED || (*node)->role == CUT_EXPANDED || base->holds_events;
        is_dated[holds_events] |=
            cut_node_event_time(*node) != CUT_NO_COLUMN || cut_node_borrows_watermark(*node);
        newest_us[holds_events] =
            CUT_MAX(newest_us[holds_events], newest_of(cut_writer_node_state(writer, base)));
    }
    return is_dated[true]    ? newest_us[true]
           : is_dated[false] ? newest_us[false]
                             : cut_clock_now(cut_writer_clock(writer));
}
