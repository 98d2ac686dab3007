#include "cluster/answer_lookup.h"

#include "base/builder.h"
#include "base/timestamp.h"
#include "cluster/frames.h"
#include "cluster/group_log.h"
#include "cluster/packed_rows.h"
#include "service/http/routes.h"
#include "service/served_lookup.h"

enum { FRAME_BYTES = 1 << 18 };

typedef struct {
    cut_host *host;
    cut_lookup lookup; /* Its keys are those of the shard at hand. */
    cut_batch requests;
    size_t earlier_keys; /* Of the question's other shards. */
    int64_t deadline_us;
    cut_held_store *held;
    cut_lookup_start start;
    cut_buffer *answer;
    size_t earlier_bytes; /* Of the answer. */
    cut_builder rows;     /* For the next frame, each with its key's place in the question. */
    cut_arena arena, scratch;
} looking;

static cut_status send_frame(looking *at, cut_error *err) {
    cut_buffer frame = {0};
    cut_batch rows = cut_builder_view(&at->rows, &at->scratch);
    cut_wire_add_rows(&frame, &rows);
    if (rows.rows > 0) cut_frame_add(at->answer, CUT_FRAME_ROWS, cut_bytes_of(&frame));
    cut_buffer_free(&frame);
    cut_builder_free(&at->rows);
    return cut_check_answer_size(at->answer->size, err);
}

/* A lookup that turns out to be heavy starts again, and so comes here twice. */
static void start_shard(looking *at, const cut_headings *headings) {
    cut_builder_free(&at->rows);
    cut_buffer frame = {0};
    cut_wire_add_headings(&frame, headings);
    cut_frame_add(at->answer, CUT_FRAME_HEADINGS, cut_bytes_of(&frame));
    cut_buffer_free(&frame);
}

static cut_status add_rows(void *context, size_t key, const cut_headings *headings,
                           const cut_batch *rows, cut_error *err) {
    looking *at = context;
    if (at->answer->size == at->earlier_bytes) start_shard(at, headings);
    cut_arena_reset(&at->scratch);
    size_t width = headings->count;
    cut_batch placed = {rows->rows, width + 1, CUT_ARRAY(&at->scratch, cut_column, width + 1)};
    memcpy(placed.columns, rows->columns, width * sizeof(cut_column));
    cut_cell place = {.integer = (int64_t)(at->earlier_keys + key)};
    placed.columns[width] = cut_column_repeat(&at->scratch, 0, CUT_INT, place, rows->rows);
    for (size_t i = 0; i <= width; i++) placed.columns[i].id = (cut_column_id)i;
    cut_builder_append(&at->rows, &placed);
    return cut_builder_bytes(&at->rows) > FRAME_BYTES ? send_frame(at, err) : CUT_OK;
}

static bool may_go_on(void *context, const char *activity, int64_t rows, double fraction) {
    (void)activity, (void)rows, (void)fraction;
    const looking *at = context;
    return at->held->is_open && cut_steady_us() < at->deadline_us;
}

static void note_view(void *context, const cut_view *view) {
    const looking *at = context;
    cut_frame_add_commit(at->answer, &at->host->worker->group, view, at->start,
                         at->lookup.outcome->freshness.age_us);
}

static cut_status look_up_keys(looking *at, cut_error *err) {
    cut_answer_outcome outcome = {0};
    at->lookup.outcome = &outcome;
    at->earlier_bytes = at->answer->size;
    bool has_log = at->host->worker->group.plan->log.folder;
    if (has_log) at->start = cut_lookup_start_in(at->held);
    cut_served_lookup served = {at->held->service_status,
                                &at->lookup,
                                {at, add_rows, NULL},
                                at->answer,
                                &(cut_observer){at, NULL, may_go_on},
                                CUT_ANY_WEIGHT,
                                false,
                                has_log ? note_view : NULL};
    cut_status status = cut_serve_lookup(&served, err);
    if (status == CUT_OK) status = send_frame(at, err);
    at->lookup.outcome = NULL;
    at->earlier_keys += at->lookup.keys.count;
    if (status == CUT_OK) cut_frame_add_freshness(at->answer, outcome.freshness);
    if (outcome.is_busy) cut_frame_add(at->answer, CUT_FRAME_BUSY, (cut_bytes){0});
    if (outcome.is_unavailable) cut_held_store_name_in_error(at->held, err);
    if (status != CUT_CANCELLED) return status;
    return at->held->is_open ? CUT_FAIL(err, CUT_IO, CUT_TOOK_TOO_LONG)
                             : cut_refuse_moved_shard(at->held->number, err);
}

static cut_names read_names(cut_wire *wire, cut_arena *arena) {
    cut_names names = {0};
    for (uint64_t left = cut_wire_number(wire); left > 0 && !wire->damaged; left--) {
        const char *name = cut_wire_text_in(wire, arena);
        CUT_ARENA_PUSH(arena, names, name);
    }
    return names;
}

static cut_status look_up_in_shard(looking *at, cut_wire *wire, cut_error *err) {
    uint32_t shard = (uint32_t)cut_wire_number(wire);
    at->lookup.keys = read_names(wire, &at->arena);
    if (wire->damaged) return CUT_OK;
    cut_status status = cut_host_enter_any(at->host, shard, &at->held, err);
    if (status != CUT_OK) return status;
    status = look_up_keys(at, err);
    cut_held_store_leave(at->held);
    return status;
}

static cut_lookup read_lookup(cut_wire *wire, cut_arena *arena) {
    cut_lookup lookup = {.need = cut_wire_need(wire)};
    lookup.cut_us = (int64_t)cut_wire_number(wire);
    wire->damaged |= !cut_timestamp_fits(lookup.cut_us);
    lookup.has_given_cut = cut_wire_number(wire);
    bool has_role = cut_wire_number(wire);
    const char *role = cut_wire_text_in(wire, arena);
    lookup.role = has_role ? role : NULL;
    lookup.columns = read_names(wire, arena);
    return lookup;
}

static cut_status read_requests(looking *at, cut_wire *wire, cut_error *err) {
    if (!cut_wire_number(wire)) return CUT_OK;
    const cut_plan *plan = at->host->worker->group.plan;
    cut_status status = cut_check_same_plan(wire, plan, err);
    cut_batch shape = cut_wire_shape(wire, &at->arena);
    at->requests = cut_wire_rows(wire, &shape, &at->arena);
    at->lookup.requests = &at->requests;
    return status == CUT_OK ? cut_check_takes_requests(plan, err) : status;
}

void cut_host_answer_lookup(void *context, cut_bytes question, cut_buffer *answer) {
    cut_error err;
    cut_wire wire = {.rest = question};
    cut_status status = cut_check_protocol(&wire, &err);
    looking at = {.host = context, .answer = answer};
    at.lookup = read_lookup(&wire, &at.arena);
    if (status == CUT_OK) status = read_requests(&at, &wire, &err);
    at.deadline_us = cut_steady_us() + at.host->request_us;
    while (status == CUT_OK && wire.rest.size > 0 && !wire.damaged)
        status = look_up_in_shard(&at, &wire, &err);
    if (status == CUT_OK && wire.damaged) status = cut_refuse_damaged_question(&err);
    cut_frame_add_end(answer, status, &err);
    cut_builder_free(&at.rows);
    cut_arena_free(&at.scratch);
    cut_arena_free(&at.arena);
}
