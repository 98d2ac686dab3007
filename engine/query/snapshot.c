#include "engine/query/snapshot.h"

#include "base/timestamp.h"
#include "engine/eval/wanted.h"
#include "engine/query/backend.h"
#include "graph/finality.h"

typedef struct {
    cut_result result;
    cut_snapshot_request *request;
    cut_evaluator *evaluator;
    const int64_t *final_cuts_us; /* By column of the request's plan. */
    /* Labels are final up to this cut, and this node's are the first that are not. */
    int64_t last_final_us;
    const cut_node *lagging;
    _Atomic int64_t early_count; /* Of the cuts after that. */
    const cut_row_consumer *consumer;

    cut_arena arena, scratch;
} snapshot;

static void find_watermarks(cut_snapshot_request *request) {
    const cut_store *store = request->view->store;
    request->watermarks.count = 0;
    CUT_EACH(node, cut_store_plan(store)->nodes)
        CUT_PUSH(request->watermarks, request->has_complete_until
                                          ? request->complete_until_us
                                          : cut_store_node_state(store, *node)->watermark_us);
}

/* A query's plan may have other nodes than the store's, and in other places. */
static int64_t watermark_of(const cut_snapshot_request *request, const cut_node *node) {
    const cut_node *stored = cut_plan_find(cut_store_plan(request->view->store), node->name);
    return stored ? request->watermarks.items[stored->index] : INT64_MIN;
}

static const int64_t *final_cuts_of(snapshot *self, const cut_plan *plan) {
    int64_t *watermarks_us = CUT_ARRAY(&self->arena, int64_t, plan->nodes.count);
    CUT_EACH(node, plan->nodes) watermarks_us[(*node)->index] = watermark_of(self->request, *node);
    return cut_last_final_cuts(plan, watermarks_us, &self->arena);
}

static void find_last_final_cut(snapshot *self) {
    /* Only the labels that are shown call for a warning, but all decide which cuts are left out. */
    const cut_snapshot_request *request = self->request;
    const cut_plan *plan =
        request->final_only ? cut_store_plan(request->view->store) : cut_request_plan(request);
    cut_column_ids readable = {0};
    CUT_EACH(id, plan->outputs) {
        if (cut_sees_column((cut_audience){true, request->audience.role},
                            &plan->columns.items[*id]))
            CUT_ARENA_PUSH(&self->arena, readable, *id);
    }
    cut_wanted wanted = cut_find_wanted(
        plan, request->final_only ? &readable : cut_evaluator_columns(self->evaluator),
        request->audience, &self->arena);
    const int64_t *final_cuts_us = final_cuts_of(self, plan);
    self->last_final_us = INT64_MAX;
    CUT_EACH(node, plan->nodes) {
        CUT_EACH(label, (*node)->labels.outputs) {
            if (!wanted.columns[label->id] || final_cuts_us[label->id] >= self->last_final_us)
                continue;
            self->last_final_us = final_cuts_us[label->id];
            self->lagging = cut_node_label_clock(*node);
        }
    }
}

static void warn_of_early_labels(const snapshot *self, const cut_observer *observer) {
    if (self->early_count == 0) return;
    const cut_snapshot_request *request = self->request;
    int64_t watermark_us = watermark_of(request, self->lagging);
    char watermark[CUT_TIMESTAMP_TEXT_BYTES] = "none";
    if (watermark_us != INT64_MIN) cut_timestamp_format(watermark_us, watermark);
    cut_error outcome;
    if (request->final_only) cut_error_set(&outcome, "they are left out");
    if (!request->final_only)
        cut_error_set(&outcome, "they are NULL; --final-only leaves such cuts out; if the data is "
                                "whole up to a later time, give that as --complete-until");
    const char *what = cut_plan_has_events(cut_request_plan(request)) ? "event"
                       : request->spine                               ? "spine row"
                                                                      : "cut";
    cut_warn(observer,
             "the labels of %ld %s%s are not final, since their window ends after the watermark of "
             "%s (%s); %s",
             (long)self->early_count, what, self->early_count == 1 ? "" : "s", self->lagging->name,
             watermark, outcome.message);
}

const int64_t *cut_snapshot_final_cuts(const cut_result *result) {
    return ((const snapshot *)result)->final_cuts_us;
}

/* Counts the rows whose labels are not final, and leaves them out if that was asked for. */
static cut_batch sift_early(snapshot *self, const cut_batch *rows, const cut_cell *cuts,
                            cut_arena *arena) {
    uint32_t *final = CUT_ARRAY(arena, uint32_t, rows->rows);
    size_t count = 0;
    for (uint32_t row = 0; row < rows->rows; row++) {
        if (cuts[row].integer <= self->last_final_us) final[count++] = row;
    }
    self->early_count += (int64_t)(rows->rows - count);
    return self->request->final_only ? cut_batch_gather(rows, final, count, arena) : *rows;
}

static cut_status read_spine(void *context, cut_batch *out, cut_error *err) {
    snapshot *self = context;
    for (;;) {
        cut_status status = self->request->spine->read(self->request->spine, out, err);
        if (status != CUT_OK || out->rows == 0 || self->consumer) return status;
        cut_arena_reset(&self->scratch);
        *out = sift_early(self, out, out->columns[1].cells, &self->scratch);
        if (out->rows > 0) return CUT_OK;
    }
}

/* An event's cut is known only once its row is. */
static cut_status encode_events(void *context, const cut_batch *rows, cut_buffer *out,
                                cut_error *err) {
    snapshot *self = context;
    cut_arena arena = {0};
    cut_batch kept = sift_early(self, rows, cut_batch_column(rows, CUT_COLUMN_CUT)->cells, &arena);
    cut_status status =
        kept.rows > 0 ? self->consumer->encode(self->consumer->context, &kept, out, err) : CUT_OK;
    cut_arena_free(&arena);
    return status;
}

static cut_status write_events(void *context, cut_buffer *bytes, cut_error *err) {
    const cut_row_consumer *consumer = ((const snapshot *)context)->consumer;
    return consumer->write(consumer->context, bytes, err);
}

static cut_status run_on_backend(snapshot *self, const cut_row_consumer *consumer,
                                 const cut_observer *observer, cut_error *err) {
    const cut_snapshot_request *request = self->request;
    cut_snapshot_run run = {request,
                            self->evaluator,
                            &self->result.headings,
                            NULL,
                            request->final_only ? self->last_final_us : INT64_MAX,
                            consumer,
                            observer};
    bool has_events = cut_plan_has_events(cut_request_plan(request));
    cut_row_consumer of_events = {self, encode_events, write_events};
    if (has_events) {
        self->consumer = consumer;
        if (!request->view->remote) run.consumer = &of_events;
    }
    cut_spine spine = {.context = self, .read = read_spine};
    if (request->spine) {
        const cut_headings *passed = &request->spine->passed;
        cut_type *types = CUT_ARRAY(&self->arena, cut_type, passed->count);
        for (size_t i = 0; i < passed->count; i++) types[i] = passed->items[i].type;
        spine.passed_types = types;
        spine.passed_count = passed->count;
        spine.has_requests = request->spine->has_requests;
        run.spine = &spine;
    } else if (!has_events) {
        CUT_EACH(cut, request->cuts) self->early_count += *cut > self->last_final_us;
    }
    return cut_backend_of(request->view)->run(&run, err);
}

void cut_warn_if_role_changes_rows(cut_audience audience, const cut_plan *plan,
                                   const cut_observer *observer) {
    if (cut_role_changes_rows(audience, plan))
        cut_warn(observer, "some of the graph's rows or filters rest on nodes that this role may "
                           "not read, so the rows here are not those that others get");
}

/* In a group, one worker has all of an event graph, so it knows best which labels are final. */
static bool judges_labels(const cut_snapshot_request *request) {
    return !request->is_part || cut_plan_has_events(cut_request_plan(request));
}

static cut_status run(cut_result *result, const cut_row_consumer *consumer,
                      const cut_observer *observer, cut_error *err) {
    snapshot *self = (snapshot *)result;
    const cut_snapshot_request *request = self->request;
    if (!judges_labels(request)) return run_on_backend(self, consumer, observer, err);
    if (!request->is_part)
        cut_warn_if_role_changes_rows(request->audience, cut_request_plan(request), observer);
    cut_status status = run_on_backend(self, consumer, observer, err);
    /* A query that reaches its limit is cancelled too. */
    if (status == CUT_OK || status == CUT_CANCELLED) warn_of_early_labels(self, observer);
    return status;
}

static void free_result(cut_result *result) {
    snapshot *self = (snapshot *)result;
    cut_evaluator_free(self->evaluator);
    cut_snapshot_request_free(self->request);
    cut_arena_free(&self->arena);
    cut_arena_free(&self->scratch);
    free(self);
}

cut_status cut_add_passed_headings(const cut_headings *passed, cut_headings *headings,
                                   cut_arena *arena, cut_error *err) {
    CUT_EACH(added, *passed) {
        CUT_EACH(heading, *headings) {
            if (strcmp(heading->name, added->name) == 0)
                return CUT_FAIL(
                    err, CUT_BAD_REQUEST,
                    "the output would have two columns called %s; rename or remove the spine's",
                    added->name);
        }
        CUT_ARENA_PUSH(arena, *headings, *added);
    }
    return CUT_OK;
}

static cut_status check_times(const cut_snapshot_request *request, cut_error *err) {
    const cut_node *parent = cut_plan_parent(cut_request_plan(request));
    bool has_dates = request->events.has_first || request->events.has_last;
    if (!parent->holds_events && has_dates)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "this reduces a node at cuts, and has no events to choose by date; give "
                        "--cut, or all of --from, --to and --every");
    if (!parent->holds_events) return CUT_OK;
    if (request->has_given_cuts)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "each event is cut at its own date, so give no cut; choose events with "
                        "--from and --to");
    if (request->spine && has_dates)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "a spine gives all of the rows; remove it, or --from and --to");
    if (request->spine || cut_node_has_source(parent)) return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_REQUEST,
                    "%s has no source, so it has only requests; give them with --spine",
                    parent->name);
}

cut_status cut_snapshot_open(cut_snapshot_request *request, const cut_column_ids *columns,
                             cut_result **out, cut_error *err) {
    const cut_plan *plan = cut_request_plan(request);
    if (!columns && request->columns.count > 0) columns = &request->columns;
    snapshot *self = cut_alloc(1, sizeof *self);
    *self = (snapshot){.result = {.run = run, .free = free_result},
                       .request = request,
                       .evaluator = request->lists_keys
                                        ? cut_evaluator_of_keys(request->view->store)
                                        : cut_evaluator_new(request->view->store, plan, columns,
                                                            request->audience)};
    *out = &self->result;
    if (request->variant.kind == CUT_BY_EVENT_TIME)
        cut_evaluator_ignore_known_keys(self->evaluator);
    self->last_final_us = request->last_final_us;
    if (judges_labels(request)) {
        find_watermarks(request);
        find_last_final_cut(self);
    }
    self->final_cuts_us = final_cuts_of(self, plan);
    cut_evaluator_set_final_cuts(self->evaluator, self->final_cuts_us);
    CUT_EACH(id, *cut_evaluator_columns(self->evaluator))
        CUT_ARENA_PUSH(&self->arena, self->result.headings,
                       (cut_heading){cut_plan_name(plan, *id), cut_plan_type(plan, *id)});
    cut_status status = check_times(request, err);
    if (status == CUT_OK) status = cut_check_slice(request->view->store, request->slice, err);
    if (status == CUT_OK && request->spine)
        status = cut_add_passed_headings(&request->spine->passed, &self->result.headings,
                                         &self->arena, err);
    return status;
}
