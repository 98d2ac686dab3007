#include "workbench/loader.h"

#include "state/extension.h"
#include "workbench/same_rows.h"

static bool reads_rows_for(const void *running, const void *wanted) {
    const cut_load_request *earlier = running;
    const cut_load_request *later = wanted;
    return earlier->plan && later->plan && !later->rereads && later->percent == 0 &&
           cut_has_same_rows(earlier->plan, later->plan);
}

static int64_t least_watermark(const cut_store *store) {
    int64_t least_us = INT64_MAX;
    CUT_EACH(node, cut_store_plan(store)->nodes) {
        int64_t watermark_us = cut_store_node_state(store, *node)->watermark_us;
        if (watermark_us != INT64_MIN) least_us = CUT_MIN(least_us, watermark_us);
    }
    return least_us == INT64_MAX ? INT64_MIN : least_us;
}

/* Takes the plan, which may be NULL. */
static cut_loaded_graph *new_graph(cut_loader *loader, cut_plan *plan, cut_stored_rows *rows) {
    cut_view *view = cut_view_hold(rows->view);
    if (plan) {
        view = cut_view_new(cut_store_with_plan(rows->view->store, plan));
        view->base = rows->view;
    }
    rows->holders++;
    cut_service_status *shown =
        cut_service_status_new(cut_store_plan(view->store), &cut_system_clock);
    shown->frontend = loader->frontend;
    cut_service_status_set_progress(shown, least_watermark(view->store),
                                    cut_store_measure(view->store).is_finished, INT64_MAX);
    cut_service_status_publish(shown, view);
    cut_loaded_graph *graph = cut_alloc(1, sizeof *graph);
    *graph = (cut_loaded_graph){1, ++loader->last_serial, plan, rows, shown};
    return graph;
}

void cut_loaded_graph_release(cut_loaded_graph *graph) {
    if (!graph || --graph->holders > 0) return;
    cut_service_status_publish(graph->service_status, NULL);
    cut_service_status_free(graph->service_status);
    cut_plan_free(graph->own_plan);
    cut_stored_rows_release(graph->rows);
    free(graph);
}

cut_loaded_graph *cut_loader_hold_current(cut_loader *loader) {
    pthread_mutex_lock(&loader->lock);
    cut_loaded_graph *graph = loader->current;
    if (graph) graph->holders++;
    pthread_mutex_unlock(&loader->lock);
    return graph;
}

/* Takes the caller's hold. */
static void make_current(cut_loader *loader, cut_loaded_graph *graph) {
    pthread_mutex_lock(&loader->lock);
    cut_loaded_graph *earlier = loader->current;
    loader->current = graph;
    pthread_mutex_unlock(&loader->lock);
    cut_loaded_graph_release(earlier);
}

static void replace_rows(cut_stored_rows **place, cut_stored_rows *rows) {
    cut_stored_rows_release(*place);
    *place = rows;
}

static bool will_do(const cut_stored_rows *rows, const cut_plan *plan) {
    return rows && (!plan || cut_has_same_rows(cut_store_plan(rows->view->store), plan));
}

/* Lends *out. */
static cut_status find_rows(cut_loader *loader, const cut_load_request *request,
                            cut_stored_rows **out, cut_error *err) {
    if (request->rereads || request->percent > 0) {
        replace_rows(&loader->preview, NULL);
        replace_rows(&loader->aside, NULL);
    }
    if (request->percent > 0) loader->percent = request->percent;
    cut_status status = CUT_OK;
    if (request->rereads && loader->store_folder) {
        status = cut_stored_rows_open(loader->store_folder, &loader->limits->reading, out, err);
        if (status != CUT_OK) return status;
        replace_rows(&loader->store, *out);
    }
    cut_stored_rows *at_hand[] = {loader->store, loader->preview, loader->aside};
    for (size_t i = 0; i < CUT_COUNT_OF(at_hand); i++) {
        *out = at_hand[i];
        if (will_do(*out, request->plan)) return CUT_OK;
    }
    cut_preview_request wanted = {request->plan, loader->temporary_folder, loader->percent,
                                  loader->limits, &loader->job};
    status = loader->store && cut_stored_rows_can_convert(loader->store, request->plan)
                 ? cut_stored_rows_convert(loader->store, wanted, out, err)
                 : cut_stored_rows_ingest(wanted, out, err);
    if (status == CUT_OK) replace_rows(request->is_aside ? &loader->aside : &loader->preview, *out);
    return status;
}

/* So it is when a page is opened again. */
static bool is_loaded_already(const cut_loader *loader, const cut_plan *plan,
                              const cut_stored_rows *rows) {
    const cut_loaded_graph *current = loader->current;
    return current && current->rows == rows && plan && current->own_plan &&
           strcmp(current->own_plan->text, plan->text) == 0;
}

cut_status cut_loader_load(cut_loader *loader, cut_load_request request, cut_loaded_graph **out,
                           cut_error *err) {
    *out = NULL;
    cut_plan *unused = request.plan;
    cut_status status = cut_job_slot_begin(&loader->job, request.ticket, &request, err);
    if (status == CUT_OK) {
        cut_stored_rows *rows = NULL;
        status = find_rows(loader, &request, &rows, err);
        if (status == CUT_OK && request.is_aside) {
            *out = new_graph(loader, request.plan, rows);
            unused = NULL;
        } else if (status == CUT_OK && !is_loaded_already(loader, request.plan, rows)) {
            make_current(loader, new_graph(loader, request.plan, rows));
            unused = NULL;
        }
        if (status == CUT_OK && !*out) *out = cut_loader_hold_current(loader);
        cut_job_slot_end(&loader->job);
    }
    cut_plan_free(unused);
    return status;
}

cut_status cut_loader_open(cut_loader *loader, cut_error *err) {
    loader->job = CUT_EMPTY_JOB_SLOT(reads_rows_for);
    loader->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    if (!loader->store_folder) return CUT_OK;
    cut_loaded_graph *graph = NULL;
    cut_load_request request = {.ticket = cut_job_slot_ticket(&loader->job), .rereads = true};
    cut_status status = cut_loader_load(loader, request, &graph, err);
    cut_loaded_graph_release(graph);
    return status;
}

void cut_loader_close(cut_loader *loader) {
    cut_loaded_graph_release(loader->current);
    cut_stored_rows_release(loader->store);
    cut_stored_rows_release(loader->preview);
    cut_stored_rows_release(loader->aside);
}
