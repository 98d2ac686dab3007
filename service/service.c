#include "service/service.h"

#include "base/log.h"
#include "base/timestamp.h"
#include "service/frontend.h"
#include "service/orders.h"
#include "service/schedule.h"
#include "service/store_runner.h"

#define CHORES_EVERY_US (CUT_SECOND_US / 10)

static cut_status start_tasks(cut_store_runner *runner, cut_error *err) {
    const cut_plan *plan = runner->committer.service_status->plan;
    cut_status status =
        cut_store_runner_follow(runner, (cut_way_to_read){NULL, cut_source_reader_read}, err);
    if (status == CUT_OK && plan->sink.uri)
        status = cut_sink_start(&runner->sink, &runner->committer, NULL, err);
    if (status == CUT_OK && plan->snapshots.folder)
        status = cut_schedule_start(&runner->schedule, &runner->committer, err);
    return status;
}

static cut_status forget(void *committer, const cut_erasure *what, cut_buffer *report,
                         cut_error *err) {
    return cut_committer_erase(committer, what, report, err);
}

static cut_status serve(cut_frontend *frontend, cut_committer *committer, cut_error *err) {
    cut_status status = CUT_OK;
    for (int64_t chores_due_us = 0; status == CUT_OK;) {
        status = cut_committer_commit_when_due(committer, err);
        if (status != CUT_OK || cut_steady_us() < chores_due_us) continue;
        chores_due_us = cut_steady_us() + CHORES_EVERY_US;
        cut_take_order(committer, forget, committer);
        status = cut_frontend_tend(frontend, err);
    }
    return status == CUT_CANCELLED ? CUT_OK : status;
}

static cut_status run_on_store(cut_frontend *frontend, cut_store_runner *runner,
                               cut_ingest_request request, cut_error *err) {
    request.observer = &frontend->observer;
    cut_status status = cut_store_runner_open(runner, frontend->service_status, request, err);
    if (status != CUT_OK) return status;
    cut_frontend_log_start(frontend, request.store.folder);
    status = start_tasks(runner, err);
    if (status == CUT_OK) status = serve(frontend, &runner->committer, err);
    return cut_store_runner_stop(runner, status, err);
}

cut_status cut_service_run(cut_ingest_request request, cut_http_settings http, size_t memory_bytes,
                           cut_error *err) {
    const cut_plan *plan = request.store.plan;
    cut_store_runner runner = {0};
    cut_status status = cut_service_limits_from_budget(memory_bytes, 1, cut_count_sources(plan),
                                                       &runner.limits, err);
    if (status != CUT_OK) return status;
    http.limits = &runner.limits;
    /* It listens first, so that health checks pass during a long rebuild. */
    cut_frontend frontend;
    status = cut_frontend_open(&frontend, plan, &http, request.observer, err);
    if (status == CUT_OK) status = run_on_store(&frontend, &runner, request, err);
    status = cut_frontend_close(&frontend, status, err);
    cut_store_runner_close(&runner);
    cut_service_status_free(frontend.service_status);
    return status;
}
