#include "service/service.h"

#include "service/frontend.h"
#include "service/store_runner.h"

static cut_status tend(void *frontend, cut_error *err) { return cut_frontend_tend(frontend, err); }

static cut_status run_on_store(cut_frontend *frontend, cut_store_runner *runner,
                               cut_ingest_request request, cut_error *err) {
    request.observer = &frontend->observer;
    cut_status status = cut_store_runner_open(runner, frontend->service_status, request, err);
    if (status != CUT_OK) return status;
    frontend->service_status->committer = &runner->committer;
    cut_frontend_log_start(frontend, request.store.folder);
    status = cut_store_runner_follow(runner, (cut_way_to_read){NULL, cut_source_reader_read}, err);
    if (status == CUT_OK) status = cut_store_runner_start_outputs(runner, NULL, err);
    if (status == CUT_OK)
        status = cut_store_runner_run(runner, (cut_runner_hooks){frontend, tend, NULL}, err);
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
