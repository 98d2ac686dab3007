#include "service/snapshot_rows.h"

#include "base/json.h"
#include "engine/query/entity_lists.h"
#include "state/snapshot_progress.h"

typedef struct {
    cut_result result;
    cut_result *whole; /* For its headings. */
    const cut_snapshot_order *order;
    cut_skipped_entities *skipped;
    cut_spill *spill;
    cut_key_bag computable;
    const cut_row_consumer *consumer;
    cut_arena arena;
} computable_rows;

cut_snapshot_request *cut_request_of_order(const cut_snapshot_order *order) {
    cut_snapshot_request *request = cut_alloc(1, sizeof *request);
    /* A quiet node's own watermark stands still, but the graph's has gone on without it. */
    *request = (cut_snapshot_request){.view = cut_view_hold(order->view),
                                      .audience.labels = order->labels,
                                      .has_complete_until = true,
                                      .complete_until_us = order->watermark_us};
    CUT_PUSH(request->cuts, order->cut_us);
    const cut_plan *plan = cut_store_plan(order->view->store);
    if (cut_plan_has_events(plan))
        request->events = (cut_asked_events){
            true, true, cut_schedule_first_date(plan, order->cut_us), order->cut_us - 1, NULL};
    return request;
}

static cut_status compute(void *context, const cut_slice *keys, cut_error *err) {
    const computable_rows *self = context;
    cut_snapshot_request *request = cut_request_of_order(self->order);
    *(request->events.has_first ? &request->events.keys : &request->slice) = cut_slice_copy(keys);
    cut_result *result = NULL;
    cut_status status = cut_snapshot_open(request, NULL, &result, err);
    if (status == CUT_OK) status = result->run(result, self->consumer, self->order->observer, err);
    result->free(result);
    return status;
}

static cut_status keep_if_computable(void *context, const cut_slice *keys, cut_error *err) {
    computable_rows *self = context;
    cut_status status = compute(self, keys, err);
    if (status != CUT_OK) return status;
    return cut_key_bag_add(&self->computable,
                           &(cut_column){.type = keys->key_type, .cells = keys->keys}, NULL,
                           keys->key_count, err);
}

static cut_status skip(void *context, const cut_slice *keys, cut_error *err) {
    computable_rows *self = context;
    if (++self->skipped->count > CUT_MOST_NAMED_ENTITIES) return CUT_OK;
    cut_bytes key = cut_text_of_key(keys->key_type, keys->keys[0], &self->arena);
    json_array_append_new(self->skipped->named, json_pack("{s:s%,s:o}", "key", key.bytes, key.size,
                                                          "reason", cut_json_text(err->message)));
    return CUT_OK;
}

static cut_status encode_nothing(void *context, const cut_batch *rows, cut_buffer *out,
                                 cut_error *err) {
    (void)context, (void)rows, (void)out, (void)err;
    return CUT_OK;
}

static cut_status run(cut_result *result, const cut_row_consumer *consumer,
                      const cut_observer *observer, cut_error *err) {
    (void)observer;
    computable_rows *self = (computable_rows *)result;
    self->consumer = consumer;
    return cut_drain_entities(&self->computable, compute, self, err);
}

static void free_result(cut_result *result) {
    computable_rows *self = (computable_rows *)result;
    cut_key_bag_clear(&self->computable);
    cut_spill_free(self->spill);
    self->whole->free(self->whole);
    cut_arena_free(&self->arena);
    free(self);
}

cut_status cut_open_computable_rows(const cut_snapshot_order *order, cut_skipped_entities *skipped,
                                    cut_result **out, cut_error *err) {
    static const cut_row_consumer nowhere = {NULL, encode_nothing, NULL};
    const cut_plan *plan = cut_store_plan(order->view->store);
    const cut_limits *limits = cut_store_limits(order->view->store);
    computable_rows *self = cut_alloc(1, sizeof *self);
    *self = (computable_rows){.order = order,
                              .skipped = skipped,
                              .spill = cut_spill_new(limits->lookup_bytes),
                              .consumer = &nowhere};
    self->computable =
        cut_key_bag_empty(cut_plan_type(plan, cut_plan_parent(plan)->key.id), self->spill, limits);
    cut_snapshot_request *request = cut_request_of_order(order);
    cut_status status = cut_snapshot_open(request, NULL, &self->whole, err);
    self->result = (cut_result){.headings = self->whole->headings, .run = run, .free = free_result};
    *out = &self->result;
    if (status != CUT_OK) return status;
    return cut_visit_entities(order->view, &request->cuts, request->events, order->observer,
                              cut_attempt_in_halves, &(cut_halving){self, keep_if_computable, skip},
                              err);
}
