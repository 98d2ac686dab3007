#include "service/station.h"

size_t cut_count_sources(const cut_plan *plan) {
    size_t sources = 0;
    CUT_EACH(node, plan->nodes) sources += cut_node_has_source(*node);
    return sources;
}

cut_status cut_station_open(cut_station *station, cut_board *board, cut_ingest_request request,
                            cut_error *err) {
    request.store.limits = station->limits.writing;
    request.store.cache_bytes = station->limits.cache_bytes;
    cut_writer *writer = NULL;
    cut_status status = cut_pipeline_prepare(&request, &writer, err);
    if (status == CUT_OK) status = cut_writer_go_live(writer, &station->limits.reading, err);
    if (status != CUT_OK) {
        cut_writer_free(writer);
        return status;
    }
    status = cut_desk_open(&station->desk, board, writer, err);
    station->desk.keeps_both = request.keeps_both;
    return status;
}

/* In a group, the nodes that are kept whole have a store apart from the shards'. */
static bool keeps(const cut_slice *slice, const cut_node *node) {
    if (!cut_slice_is_partition(slice)) return true;
    return (cut_node_why_whole(node) != NULL) == (slice->partition.index == slice->partition.count);
}

cut_status cut_station_follow(cut_station *station, cut_way_to_read way, cut_error *err) {
    cut_desk *desk = &station->desk;
    const cut_plan *plan = desk->board->plan;
    station->followers.count = plan->nodes.count;
    station->followers.items = cut_alloc(plan->nodes.count, sizeof(cut_follower));
    cut_status status = CUT_OK;
    CUT_EACH(node, plan->nodes) {
        if (!keeps(cut_writer_slice(desk->writer), *node)) {
            cut_desk_excuse(desk, *node);
        } else if (status == CUT_OK) {
            status = cut_follower_start(&station->followers.items[(*node)->index], desk, *node, way,
                                        &station->limits.writing, err);
        }
    }
    return status;
}

cut_status cut_station_stop(cut_station *station, cut_status status, cut_error *err) {
    /* All are told first, so that their waits for a broker overlap. */
    void (*const steps[])(cut_thread *) = {cut_thread_tell_to_stop, cut_thread_stop};
    for (size_t step = 0; step < CUT_COUNT_OF(steps); step++) {
        CUT_EACH(follower, station->followers) steps[step](&follower->duty.thread);
        steps[step](&station->sink.duty.thread);
        steps[step](&station->schedule.thread);
    }
    if (!station->desk.writer) return status;
    /* What was read before a fault in the graph is as good as ever. */
    cut_error last_err;
    cut_status last_status = cut_desk_commit(&station->desk, status == CUT_OK ? err : &last_err);
    return status == CUT_OK ? last_status : status;
}

void cut_station_close(cut_station *station) {
    cut_desk_close(&station->desk);
    free(station->followers.items);
    *station = (cut_station){0};
}
