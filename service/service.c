#include "service/service.h"

#include "service/reloader.h"

static cut_status tend(void *context, cut_error *err) {
    cut_reloader *reloader = context;
    if (cut_reloader_tend(reloader))
        return CUT_FAIL(err, CUT_CANCELLED, "another plan has taken over");
    return cut_frontend_tend(reloader->frontend, err);
}

static cut_status start(cut_frontend *frontend, cut_served_plan *first, cut_error *err) {
    cut_store_runner *runner = &first->runner;
    first->request.observer = &frontend->observer;
    cut_status status = cut_store_runner_open(runner, first->service_status, first->request, err);
    if (status != CUT_OK) return status;
    first->service_status->committer = &runner->committer;
    cut_frontend_log_start(frontend, first->request.store.folder);
    status = cut_store_runner_follow(runner, (cut_way_to_read){NULL, cut_source_reader_read}, err);
    return status == CUT_OK ? cut_store_runner_start_outputs(runner, NULL, err) : status;
}

static cut_status serve(cut_reloader *reloader, cut_error *err) {
    cut_status status = start(reloader->frontend, reloader->running, err);
    if (status == CUT_OK)
        reloader->sharing = cut_writer_sharing(reloader->running->runner.committer.writer);
    for (cut_served_plan *served = NULL; status == CUT_OK && served != reloader->running;) {
        served = reloader->running;
        status =
            cut_store_runner_run(&served->runner, (cut_runner_hooks){reloader, tend, NULL}, err);
    }
    cut_reloader_stop(reloader);
    return cut_store_runner_stop(&reloader->running->runner, status, err);
}

cut_status cut_service_run(cut_ingest_request request, cut_http_settings http, size_t memory_bytes,
                           cut_error *err) {
    const cut_plan *plan = request.store.plan;
    cut_service_limits limits;
    cut_status status =
        cut_service_limits_from_budget(memory_bytes, 1, cut_count_sources(plan), &limits, err);
    if (status != CUT_OK) return status;
    http.limits = &limits;
    /* It listens first, so that health checks pass during a long rebuild. */
    cut_frontend frontend;
    status = cut_frontend_open(&frontend, plan, &http, request.observer, err);
    cut_served_plan *first = cut_alloc(1, sizeof *first);
    *first = (cut_served_plan){request, frontend.service_status, {.limits = limits}};
    cut_reloader reloader = {&frontend, memory_bytes, first, .first_plan = plan};
    if (status == CUT_OK) status = serve(&reloader, err);
    status = cut_frontend_close(&frontend, status, err);
    cut_reloader_close(&reloader);
    return status;
}
