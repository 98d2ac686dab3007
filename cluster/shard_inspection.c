#include "cluster/shard_inspection.h"

#include "cluster/fan_out.h"
#include "cluster/packed_report.h"
#include "cluster/shard_request.h"
#include "engine/inspect/replay.h"
#include "graph/sent_graph.h"

typedef struct {
    const cut_inspector *inspector;
    const cut_inspection *inspection;
    json_t *report;
} asking;

static cut_status take_report(void *context, cut_bytes piece, cut_error *err) {
    asking *at = context;
    cut_wire wire = {.rest = piece};
    json_t *part = cut_wire_report(&wire);
    bool is_whole = !wire.damaged && json_is_object(part) && (!at->report || at->inspector->merge);
    if (is_whole && at->report) at->inspector->merge(at->inspection, at->report, part);
    if (is_whole && !at->report) at->report = json_incref(part);
    json_decref(part);
    return is_whole ? CUT_OK : cut_refuse_damaged_answer(err);
}

static cut_status find_store(const cut_shard_map *map, const char *text, uint32_t *out,
                             cut_error *err) {
    cut_arena arena = {0};
    cut_cell key;
    cut_status status = cut_plan_parse_key(map->plan, cut_bytes_of_text(text), &arena, &key, err);
    if (status == CUT_OK)
        *out = cut_shard_map_store_of_key(
            map, cut_plan_type(map->plan, cut_plan_parent(map->plan)->key.id), key);
    cut_arena_free(&arena);
    return status;
}

static void write_question(const char *name, const cut_inspection *inspection, cut_buffer *out) {
    cut_wire_add_text(out, name);
    for (size_t i = 0; i < CUT_MOST_OPERANDS; i++) cut_wire_add_text(out, inspection->operands[i]);
    cut_wire_add(out, inspection->limit);
    cut_wire_add_text(out, inspection->role);
    cut_wire_add_text(out, inspection->graph ? inspection->graph->text : NULL);
    cut_wire_add_request(out, inspection->request,
                         &(cut_shard_request){.slice = inspection->request->slice});
}

cut_status cut_ask_for_inspection(const char *name, const cut_inspection *inspection,
                                  json_t **report, cut_error *err) {
    const cut_snapshot_request *request = inspection->request;
    const cut_shard_map *map = cut_shard_map_of(request->view);
    asking at = {cut_inspector_find(name), inspection, NULL};
    bool has_events = cut_plan_has_events(map->plan);
    bool is_replay = at.inspector == &cut_replay_inspector;
    if (is_replay && inspection->operands[0] && !inspection->is_over_http)
        return CUT_FAIL(
            err, CUT_BAD_REQUEST,
            "a group's workers replay the log that they write; give no path, and choose "
            "rows with --from, --to or a slice");
    cut_part_head head = {is_replay ? CUT_PART_REPLAY : CUT_PART_INSPECTION,
                          has_events ? map->plan->group.shards : 0, request->need};
    uint32_t count = has_events || at.inspector->is_of_one_entity ? 1 : map->plan->group.shards;
    cut_status status = at.inspector->is_of_one_entity
                            ? find_store(map, inspection->operands[0], &head.store, err)
                            : CUT_OK;
    if (status != CUT_OK) return status;
    cut_buffer body = {0};
    write_question(name, inspection, &body);
    status = cut_ask_stores(map,
                            &(cut_common_question){head,
                                                   count,
                                                   cut_bytes_of(&body),
                                                   {&at, take_report},
                                                   inspection->observer,
                                                   request->outcome},
                            err);
    cut_buffer_free(&body);
    *report = at.report;
    return status == CUT_OK && !at.report ? cut_refuse_damaged_answer(err) : status;
}

static void narrow_to_shard(cut_snapshot_request *request) {
    const cut_slice *held = cut_store_slice(request->view->store);
    cut_slice *asked = request->slice;
    if (!asked || !cut_slice_is_partition(held)) return;
    request->slice = cut_slice_in_partition(asked, held->partition, held->partitioner);
    cut_slice_free(asked);
}

/* Rows that are served meanwhile may be from commits that the view lacks. */
static void leave_out_later(cut_asked_events *times, int64_t time_us) {
    times->last_us = times->has_last ? CUT_MIN(times->last_us, time_us) : time_us;
    times->has_last = true;
}

static cut_status inspect(const cut_inspector *inspector, const cut_inspection *inspection,
                          cut_piece_consumer answer, cut_error *err) {
    json_t *report = NULL;
    cut_buffer piece = {0};
    cut_status status = inspector->run(inspection, &report, err);
    if (status == CUT_OK) {
        cut_wire_add_report(&piece, report);
        status = answer.take(answer.context, cut_bytes_of(&piece), err);
    }
    cut_buffer_free(&piece);
    json_decref(report);
    return status;
}

cut_status cut_answer_with_inspection(cut_part *part, cut_error *err) {
    cut_wire *wire = &part->question;
    cut_arena arena = {0};
    const cut_inspector *inspector = cut_inspector_find(cut_wire_text_in(wire, &arena));
    cut_inspection inspection = {.is_over_http = true, .observer = part->observer};
    for (size_t i = 0; i < CUT_MOST_OPERANDS; i++)
        inspection.operands[i] = cut_wire_text_in(wire, &arena);
    inspection.limit = cut_wire_number(wire);
    const char *role = cut_wire_text_in(wire, &arena);
    const char *graph = cut_wire_text_in(wire, &arena);
    cut_query query;
    cut_snapshot_request *request = cut_wire_request(wire, part->view, &query);
    request->is_part = request->final_only = false;
    request->watermarks.count = 0;
    narrow_to_shard(request);
    if (part->asked_us) leave_out_later(&request->events, part->asked_us);
    bool is_whole = !wire->damaged && inspector &&
                    (inspector->is_of_one_entity || inspector->merge) &&
                    inspection.limit <= CUT_MOST_LISTED;
    cut_status status = is_whole ? CUT_OK : cut_refuse_damaged_question(err);
    cut_plan *plan = NULL;
    if (is_whole && inspector->takes & CUT_TAKES_GRAPH)
        status = cut_plan_parse_sent(graph, "graph", cut_store_plan(part->view->store)->folder,
                                     &plan, err);
    inspection.request = request;
    inspection.role = *role ? role : NULL;
    inspection.graph = plan;
    if (is_whole && status == CUT_OK) status = inspect(inspector, &inspection, part->answer, err);
    cut_plan_free(plan);
    free((void *)query.sql);
    cut_snapshot_request_free(request);
    cut_arena_free(&arena);
    return status;
}
