#include "cluster/shard_request.h"

#include "base/timestamp.h"
#include "cluster/frames.h"
#include "cluster/packed_rows.h"
#include "engine/profile/variants.h"
#include "engine/query/query.h"
#include "state/slice_bytes.h"

void cut_shard_request_encode(const cut_snapshot_request *request, const cut_shard_request *part,
                              cut_buffer *out) {
    const cut_query *query = &request->query;
    cut_wire_add(out, CUT_PROTOCOL);
    cut_wire_add_text(out, cut_store_plan(request->view->store)->digest.text);
    cut_wire_add_need(out, request->need);
    const int64_t numbers[] = {part->shard,
                               part->last_final_us,
                               request->audience.labels,
                               (int64_t)request->audience.role,
                               query->sql != NULL,
                               query->history,
                               query->has_changed_since,
                               query->changed_since_us,
                               request->lists_keys,
                               request->variant.kind,
                               (int64_t)request->variant.node};
    cut_buffer_add(out, numbers, sizeof numbers);
    cut_buffer_add(out, request->watermarks.items, request->watermarks.count * sizeof(int64_t));
    cut_wire_add_text(out, query->sql);
    cut_wire_add_bytes(out, (const char *)request->cuts.items,
                       request->cuts.count * sizeof(int64_t));
    cut_wire_add(out, request->columns.count);
    CUT_EACH(id, request->columns) cut_wire_add(out, (uint64_t)*id);
    cut_buffer slice = {0};
    cut_slice_encode(part->slice, &slice);
    cut_wire_add_bytes(out, slice.bytes, slice.size);
    cut_buffer_free(&slice);
    if (part->spine) cut_wire_add_rows(out, part->spine);
}

static cut_status read_head(cut_wire *wire, const cut_plan *plan, cut_shard_request_head *out,
                            cut_error *err) {
    cut_status status = cut_check_protocol(wire, err);
    if (status == CUT_OK &&
        !cut_bytes_equal(cut_wire_bytes(wire), cut_bytes_of_text(plan->digest.text)))
        return CUT_FAIL(err, CUT_IO,
                        "the workers do not all run the same graph; try again once they do");
    out->need = cut_wire_need(wire);
    out->shard = (uint32_t)cut_wire_number(wire);
    return status;
}

cut_status cut_shard_request_read_head(cut_bytes question, const cut_plan *plan,
                                       cut_shard_request_head *out, cut_error *err) {
    return read_head(&(cut_wire){.rest = question}, plan, out, err);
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

static cut_spine_reader *read_spine(cut_wire *wire, cut_type key_type) {
    given_spine *self = cut_alloc(1, sizeof *self);
    *self = (given_spine){.reader = {read_given, free_given, .passed = {&self->number, 1, 1}},
                          .number = {"", CUT_INT}};
    const cut_heading columns[] = {{"", key_type}, {"", CUT_TIMESTAMP}, self->number};
    cut_batch shape = cut_shape_of(columns, CUT_COUNT_OF(columns), &self->arena);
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

/* The query's text is from malloc, or NULL. */
static cut_query read_request(cut_wire *wire, cut_snapshot_request *request) {
    const cut_plan *plan = cut_store_plan(request->view->store);
    cut_type key_type = cut_plan_type(plan, cut_plan_parent(plan)->key.id);
    int64_t numbers[10];
    cut_wire_copy(wire, numbers, sizeof numbers);
    request->last_final_us = numbers[0];
    request->lists_keys = numbers[7] != 0;
    request->variant = (cut_variant){(cut_variant_kind)numbers[8], (size_t)numbers[9]};
    wire->damaged |=
        (uint64_t)numbers[8] >= CUT_VARIANT_KINDS || request->variant.node >= plan->nodes.count;
    request->audience = (cut_audience){numbers[1] != 0, (cut_name_set)numbers[2]};
    for (size_t i = 0; i < plan->nodes.count; i++)
        CUT_PUSH(request->watermarks, (int64_t)cut_wire_number(wire));
    char *sql = cut_wire_text(wire);
    read_cuts(wire, &request->cuts);
    read_columns(wire, plan, request);
    request->slice = cut_slice_decode(cut_wire_bytes(wire));
    wire->damaged |= !request->slice ||
                     (cut_slice_is_list(request->slice) && request->slice->key_type != key_type);
    if (wire->rest.size > 0 && !numbers[3]) request->spine = read_spine(wire, key_type);
    if (!numbers[3]) free(sql);
    return (cut_query){numbers[3] ? sql : NULL, numbers[4] != 0, numbers[5] != 0, numbers[6]};
}

cut_status cut_shard_request_open(cut_bytes question, cut_view *view, cut_result **out,
                                  cut_error *err) {
    cut_snapshot_request *request = cut_alloc(1, sizeof *request);
    *request = (cut_snapshot_request){.view = view, .final_only = true, .is_part = true};
    cut_wire wire = {.rest = question};
    cut_status status =
        read_head(&wire, cut_store_plan(view->store), &(cut_shard_request_head){0}, err);
    cut_query query = read_request(&wire, request);
    if (status == CUT_OK && wire.damaged)
        status = CUT_FAIL(err, CUT_IO, "a worker was asked a question that is not whole");
    if (status == CUT_OK) {
        status = query.sql ? cut_query_open(&query, request, out, err)
                           : cut_variant_open(request, out, err);
    } else {
        cut_snapshot_request_free(request);
    }
    free((void *)query.sql);
    return status;
}
