#include "cluster/shard_request.h"

#include "base/timestamp.h"
#include "cluster/frames.h"
#include "cluster/packed_rows.h"
#include "engine/profile/variants.h"
#include "engine/query/query.h"
#include "state/slice_bytes.h"

/* It is sent as it is. */
typedef struct {
    int64_t last_final_us, final_only, has_complete_until, complete_until_us;
    int64_t labels, role, lists_keys, variant_kind, variant_node;
    int64_t is_query, history, has_changed_since, changed_since_us;
    int64_t has_given_cuts, has_first, first_us, has_last, last_us, has_requests;
} request_numbers;

static request_numbers numbers_of(const cut_snapshot_request *request,
                                  const cut_shard_request *part) {
    const cut_query *query = &request->query;
    const cut_asked_events *events = &request->events;
    /* A shard leaves out the cuts after the last final one, whereas events are judged where they
     * are. */
    bool final_only = request->final_only || !cut_plan_has_events(cut_request_plan(request));
    return (request_numbers){part->last_final_us,
                             final_only,
                             request->has_complete_until,
                             request->complete_until_us,
                             request->audience.labels,
                             (int64_t)request->audience.role,
                             request->lists_keys,
                             request->variant.kind,
                             (int64_t)request->variant.node,
                             query->sql != NULL,
                             query->history,
                             query->has_changed_since,
                             query->changed_since_us,
                             request->has_given_cuts,
                             events->has_first,
                             events->first_us,
                             events->has_last,
                             events->last_us,
                             request->spine && request->spine->has_requests};
}

static void add_slice(cut_buffer *out, const cut_slice *slice) {
    cut_buffer bytes = {0};
    if (slice) cut_slice_encode(slice, &bytes);
    cut_wire_add_bytes(out, bytes.bytes, bytes.size);
    cut_buffer_free(&bytes);
}

void cut_wire_add_request(cut_buffer *out, const cut_snapshot_request *request,
                          const cut_shard_request *part) {
    request_numbers numbers = numbers_of(request, part);
    cut_buffer_add(out, &numbers, sizeof numbers);
    cut_wire_add_bytes(out, (const char *)request->watermarks.items,
                       request->watermarks.count * sizeof(int64_t));
    cut_wire_add_text(out, request->query.sql);
    cut_wire_add_bytes(out, (const char *)request->cuts.items,
                       request->cuts.count * sizeof(int64_t));
    cut_wire_add(out, request->columns.count);
    CUT_EACH(id, request->columns) cut_wire_add(out, (uint64_t)*id);
    add_slice(out, part->slice);
    add_slice(out, request->events.keys);
    if (!part->spine) return;
    cut_wire_add_shape(out, part->spine);
    cut_wire_add_rows(out, part->spine);
}

/* A spine whose rows are all at hand. */
typedef struct {
    cut_spine_reader reader;
    cut_heading number;
    cut_batch rows;
    cut_arena arena;
} given_spine;

static cut_status read_given(cut_spine_reader *reader, cut_batch *out, cut_error *err) {
    (void)err;
    given_spine *self = (given_spine *)reader;
    *out = self->rows;
    self->rows.rows = 0;
    return CUT_OK;
}

static void free_given(cut_spine_reader *reader) {
    cut_arena_free(&((given_spine *)reader)->arena);
    free(reader);
}

static cut_spine_reader *read_spine(cut_wire *wire, cut_type key_type, bool has_requests) {
    given_spine *self = cut_alloc(1, sizeof *self);
    *self = (given_spine){.reader = {read_given, free_given, .passed = {&self->number, 1, 1},
                                     .has_requests = has_requests},
                          .number = {"", CUT_INT}};
    cut_batch shape = cut_wire_shape(wire, &self->arena);
    wire->damaged |= shape.width < 3 || shape.columns[0].type != key_type ||
                     shape.columns[1].type != CUT_TIMESTAMP || shape.columns[2].type != CUT_INT;
    self->rows = cut_wire_rows(wire, &shape, &self->arena);
    return &self->reader;
}

static void read_cuts(cut_wire *wire, cut_times *out) {
    cut_wire cuts = {.rest = cut_wire_bytes(wire)};
    while (cuts.rest.size > 0 && !cuts.damaged) {
        int64_t cut_us = (int64_t)cut_wire_number(&cuts);
        cuts.damaged |=
            !cut_timestamp_fits(cut_us) || (out->count > 0 && cut_us <= out->items[out->count - 1]);
        CUT_PUSH(*out, cut_us);
    }
    wire->damaged |= cuts.damaged || out->count == 0 || out->count > CUT_MOST_CUTS;
}

static void read_columns(cut_wire *wire, const cut_plan *plan, cut_snapshot_request *request) {
    for (uint64_t left = cut_wire_number(wire); left > 0 && !wire->damaged; left--) {
        cut_column_id id = (cut_column_id)cut_wire_number(wire);
        wire->damaged |= !cut_ids_hold(&plan->outputs, id);
        cut_ids_add(&request->columns, id, &request->arena);
    }
}

static cut_slice *read_slice(cut_wire *wire, cut_type key_type) {
    cut_bytes bytes = cut_wire_bytes(wire);
    if (bytes.size == 0) return NULL;
    cut_slice *slice = cut_slice_decode(bytes);
    wire->damaged |= !slice || (cut_slice_is_list(slice) && slice->key_type != key_type);
    return slice;
}

static void read_watermarks(cut_wire *wire, const cut_plan *plan, cut_times *out) {
    cut_wire times = {.rest = cut_wire_bytes(wire)};
    for (size_t i = 0; i < plan->nodes.count; i++)
        CUT_PUSH(*out, cut_wire_number_or(&times, INT64_MIN));
}

static void take_numbers(const request_numbers *given, cut_snapshot_request *request) {
    request->is_part = true;
    request->last_final_us = given->last_final_us;
    request->final_only = given->final_only;
    request->has_complete_until = given->has_complete_until;
    request->complete_until_us = given->complete_until_us;
    request->audience = (cut_audience){given->labels != 0, (cut_name_set)given->role};
    request->lists_keys = given->lists_keys;
    request->variant =
        (cut_variant){(cut_variant_kind)given->variant_kind, (size_t)given->variant_node};
    request->has_given_cuts = given->has_given_cuts;
    request->events = (cut_asked_events){given->has_first, given->has_last, given->first_us,
                                         given->last_us, NULL};
}

cut_snapshot_request *cut_wire_request(cut_wire *wire, cut_view *view, cut_query *query) {
    const cut_plan *plan = cut_store_plan(view->store);
    cut_type key_type = cut_plan_type(plan, cut_plan_parent(plan)->key.id);
    cut_snapshot_request *request = cut_snapshot_request_new(view);
    request_numbers given;
    cut_wire_copy(wire, &given, sizeof given);
    wire->damaged |= (uint64_t)given.variant_kind >= CUT_VARIANT_KINDS ||
                     (uint64_t)given.variant_node >= plan->nodes.count;
    take_numbers(&given, request);
    read_watermarks(wire, plan, &request->watermarks);
    char *sql = cut_wire_text(wire);
    read_cuts(wire, &request->cuts);
    read_columns(wire, plan, request);
    request->slice = read_slice(wire, cut_plan_type(plan, cut_plan_entity(plan)->id));
    request->events.keys = read_slice(wire, key_type);
    if (wire->rest.size > 0 && !given.is_query)
        request->spine = read_spine(wire, key_type, given.has_requests);
    if (!given.is_query) free(sql);
    *query = (cut_query){given.is_query ? sql : NULL, given.history != 0,
                         given.has_changed_since != 0, given.changed_since_us};
    return request;
}

cut_status cut_shard_request_open(cut_wire *wire, cut_view *view, cut_result **out,
                                  cut_error *err) {
    cut_query query;
    cut_snapshot_request *request = cut_wire_request(wire, view, &query);
    cut_status status = wire->damaged ? cut_refuse_damaged_question(err) : CUT_OK;
    if (status == CUT_OK) {
        status = query.sql ? cut_query_open(&query, request, out, err)
                           : cut_variant_open(request, out, err);
    } else {
        cut_snapshot_request_free(request);
    }
    free((void *)query.sql);
    return status;
}
