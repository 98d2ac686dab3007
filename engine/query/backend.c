/* The local backend, whose views have their own rows. */
#include "engine/query/backend.h"

#include "engine/query/positions.h"

typedef struct {
    const cut_snapshot_run *run;
    atomic_bool has_rows, has_known_rows;
} spine_run;

/* Only `get` shows whether an entity is known. */
static cut_status encode_without_known(void *context, const cut_batch *rows, cut_buffer *out,
                                       cut_error *err) {
    spine_run *self = context;
    size_t known = cut_evaluator_columns(self->run->evaluator)->count;
    for (size_t row = 0; !self->has_known_rows && row < rows->rows; row++) {
        if (rows->columns[known].cells[row].integer) self->has_known_rows = true;
    }
    if (rows->rows > 0) self->has_rows = true;
    cut_batch shown = {rows->rows, rows->width - 1,
                       cut_resize(NULL, rows->width, sizeof(cut_column))};
    for (size_t i = 0; i < shown.width; i++) shown.columns[i] = rows->columns[i + (i >= known)];
    const cut_row_consumer *consumer = self->run->consumer;
    cut_status status = consumer->encode(consumer->context, &shown, out, err);
    free(shown.columns);
    return status;
}

static cut_status pass_on(void *context, cut_buffer *bytes, cut_error *err) {
    const cut_row_consumer *consumer = ((const spine_run *)context)->run->consumer;
    return consumer->write(consumer->context, bytes, err);
}

static cut_status run_spine(const cut_snapshot_run *run, cut_error *err) {
    const cut_snapshot_request *request = run->request;
    spine_run self = {.run = run};
    cut_status status = cut_evaluate_spine(
        run->evaluator, run->spine, request->slice,
        &(cut_row_consumer){&self, encode_without_known, pass_on}, run->observer, err);
    bool is_whole_export = !request->is_part && !request->query.sql && !run->spine->has_requests;
    if (status == CUT_OK && is_whole_export && self.has_rows && !self.has_known_rows)
        cut_warn(
            run->observer,
            "no row of the spine names an entity that is known at its cut; check that its keys are "
            "written as the sources write them, with any spaces and leading zeros");
    return status;
}

static cut_status run_events(const cut_snapshot_run *run, cut_error *err) {
    const cut_asked_events *asked = &run->request->events;
    cut_event_choice events = {
        asked->has_first ? asked->first_us : INT64_MIN,
        CUT_MIN(asked->has_last ? asked->last_us : INT64_MAX, run->last_cut_us), asked->keys};
    return cut_evaluate_events(run->evaluator, events, run->request->slice, run->consumer,
                               run->observer, err);
}

static cut_status run_locally(const cut_snapshot_run *run, cut_error *err) {
    if (run->spine) return run_spine(run, err);
    if (cut_plan_has_events(cut_request_plan(run->request))) return run_events(run, err);
    const cut_times *cuts = &run->request->cuts;
    size_t count = cuts->count;
    while (count > 0 && cuts->items[count - 1] > run->last_cut_us) count--;
    return cut_evaluate_cuts(run->evaluator, cuts->items, count, run->request->slice, run->consumer,
                             run->observer, err);
}

static cut_status refuse_per_shard(const cut_snapshot_request *request,
                                   const cut_shard_files *files, const cut_observer *observer,
                                   cut_error *err) {
    (void)request, (void)files, (void)observer;
    return CUT_FAIL(err, CUT_BAD_REQUEST, CUT_PER_SHARD_NEEDS);
}

static cut_status visit_own_rejects(const cut_view *view, const cut_node *node, int64_t most,
                                    cut_reject_visitor visit, void *context,
                                    const cut_observer *observer, cut_error *err) {
    (void)most, (void)observer;
    return cut_store_rejects(view->store, node, visit, context, err);
}

static json_t *describe_no_shards(const cut_view *view) {
    (void)view;
    return NULL;
}

/* A view of a store stays good for as long as it is held. */
static cut_status keep_view(const cut_view *view, cut_view **out, cut_error *err) {
    (void)view, (void)out, (void)err;
    return CUT_OK;
}

const cut_backend *cut_backend_of(const cut_view *view) {
    static const cut_backend local = {cut_look_up_locally, run_locally,          false,
                                      refuse_per_shard,    visit_own_rejects,    NULL,
                                      describe_no_shards,  cut_positions_report, keep_view};
    return view->remote ? view->remote->backend : &local;
}

cut_status cut_look_up(const cut_view *view, const cut_lookup *lookup, cut_lookup_cache *cache,
                       const cut_lookup_consumer *consumer, const cut_observer *observer,
                       cut_error *err) {
    cut_status status = cut_view_check_has_all_nodes(view, err);
    if (status == CUT_OK) status = cut_lookup_cache_prepare(cache, view->store, lookup, err);
    return status == CUT_OK
               ? cut_backend_of(view)->look_up(view, lookup, cache, consumer, observer, err)
               : status;
}
