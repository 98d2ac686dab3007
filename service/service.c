#include "service/service.h"

#include "base/log.h"
#include "base/timestamp.h"
#include "service/front.h"
#include "service/orders.h"
#include "service/schedule.h"
#include "service/station.h"

#define CHORES_EVERY_US (CUT_SECOND_US / 10)

static cut_status start_duties(cut_station *station, cut_error *err) {
    const cut_plan *plan = station->desk.board->plan;
    cut_status status =
        cut_station_follow(station, (cut_way_to_read){NULL, cut_follower_read}, err);
    if (status == CUT_OK && plan->sink.uri)
        status = cut_sink_start(&station->sink, &station->desk, NULL, err);
    if (status == CUT_OK && plan->snapshots.folder)
        status = cut_schedule_start(&station->schedule, &station->desk, err);
    return status;
}

static cut_status forget(void *desk, const cut_erasure *what, cut_buffer *report, cut_error *err) {
    return cut_desk_forget(desk, what, report, err);
}

static cut_status serve(cut_front *front, cut_desk *desk, cut_error *err) {
    cut_status status = CUT_OK;
    for (int64_t chores_due_us = 0; status == CUT_OK;) {
        status = cut_desk_commit_in_time(desk, err);
        if (status != CUT_OK || cut_steady_us() < chores_due_us) continue;
        chores_due_us = cut_steady_us() + CHORES_EVERY_US;
        cut_take_order(desk, forget, desk);
        status = cut_front_tend(front, err);
    }
    return status == CUT_CANCELLED ? CUT_OK : status;
}

static cut_status run_on_store(cut_front *front, cut_station *station, cut_ingest_request request,
                               cut_error *err) {
    request.observer = &front->observer;
    cut_status status = cut_station_open(station, front->board, request, err);
    if (status != CUT_OK) return status;
    cut_front_log_start(front, request.store.folder);
    status = start_duties(station, err);
    if (status == CUT_OK) status = serve(front, &station->desk, err);
    return cut_station_stop(station, status, err);
}

cut_status cut_service_run(cut_ingest_request request, cut_http_settings http, size_t memory_bytes,
                           cut_error *err) {
    const cut_plan *plan = request.store.plan;
    cut_station station = {0};
    cut_status status = cut_service_limits_from_budget(memory_bytes, 1, cut_count_sources(plan),
                                                       &station.limits, err);
    if (status != CUT_OK) return status;
    http.limits = &station.limits;
    /* It listens first, so that health checks pass during a long rebuild. */
    cut_front front;
    status = cut_front_open(&front, plan, &http, request.observer, err);
    if (status == CUT_OK) status = run_on_store(&front, &station, request, err);
    status = cut_front_close(&front, status, err);
    cut_station_close(&station);
    cut_board_free(front.board);
    return status;
}
