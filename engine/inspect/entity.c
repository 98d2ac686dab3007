#include "engine/inspect/entity.h"

#include "base/json.h"
#include "engine/inspect/report.h"
#include "graph/finality.h"

cut_status cut_entity_open(const cut_inspection *inspection, const cut_column_ids *columns,
                           cut_entity *out, cut_error *err) {
    const cut_snapshot_request *request = inspection->request;
    const cut_plan *plan = cut_inspection_plan(inspection);
    *out = (cut_entity){.inspection = inspection,
                        .store = request->view->store,
                        .plan = plan,
                        .audience.role = request->audience.role};
    CUT_EACH(id, *columns) out->audience.labels |= plan->columns.items[*id].is_label;
    if (request->has_given_cuts && cut_plan_has_events(plan))
        return CUT_FAIL(err, CUT_BAD_REQUEST, "an event is cut at its own date; give no cut");
    return cut_plan_parse_key(plan, cut_bytes_of_text(inspection->operands[0]), &out->arena,
                              &out->key, err);
}

void cut_entity_prepare(cut_entity *entity, const cut_column_ids *columns, const cut_trace *trace) {
    const cut_snapshot_request *request = entity->inspection->request;
    const cut_plan *plan = trace ? &trace->plan : entity->plan;
    int64_t *watermarks_us = CUT_ARRAY(&entity->arena, int64_t, plan->nodes.count);
    CUT_EACH(node, plan->nodes)
        watermarks_us[(*node)->index] =
            request->has_complete_until ? request->complete_until_us
                                        : cut_store_node_state(entity->store, *node)->watermark_us;
    entity->last_final_us = cut_last_final_cuts(plan, watermarks_us, &entity->arena);
    entity->evaluator = cut_evaluator_new(entity->store, plan, columns, entity->audience);
    cut_evaluator_set_final_cuts(entity->evaluator, entity->last_final_us);
    if (trace) cut_evaluator_set_trace(entity->evaluator, trace);
}

static cut_status hold_rows(void *context, const cut_batch *rows, cut_buffer *out, cut_error *err) {
    (void)out;
    enum { MOST_BYTES = 16 << 20 };
    cut_entity *entity = context;
    cut_builder_append(&entity->held, rows);
    if (cut_builder_bytes(&entity->held) <= MOST_BYTES) return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_REQUEST,
                    "the graph expands the entity into over %d MiB of rows, the limit; export it "
                    "with --slice-key",
                    MOST_BYTES >> 20);
}

cut_status cut_entity_evaluate(cut_entity *entity, cut_error *err) {
    const cut_inspection *inspection = entity->inspection;
    cut_observer silent = {inspection->observer->context, NULL, inspection->observer->progress};
    cut_builder_clear(&entity->held);
    cut_status status =
        cut_evaluate_pair(entity->evaluator, entity->key, inspection->request->cuts.items[0],
                          &(cut_row_consumer){entity, hold_rows, NULL}, &silent, err);
    if (status != CUT_OK) return status;
    cut_batch rows = entity->rows = cut_builder_view(&entity->held, &entity->arena);
    entity->cut_us = cut_batch_column(&rows, CUT_COLUMN_CUT)->cells[0].integer;
    for (size_t row = 0; row < rows.rows; row++)
        entity->is_known |= rows.columns[rows.width - 1].cells[row].integer != 0;
    return CUT_OK;
}

void cut_entity_close(cut_entity *entity) {
    cut_evaluator_free(entity->evaluator);
    cut_builder_free(&entity->held);
    cut_arena_free(&entity->arena);
}

json_t *cut_entity_report(const cut_entity *entity) {
    return json_pack("{s:o,s:o,s:b}", "key", cut_json_text(entity->inspection->operands[0]), "cut",
                     cut_json_time(entity->cut_us), "known", entity->is_known);
}

json_t *cut_entity_report_column(const cut_entity *entity, cut_column_id id) {
    const cut_plan_column *column = &entity->plan->columns.items[id];
    const cut_column *values = cut_batch_column(&entity->rows, id);
    json_t *report =
        json_pack("{s:s,s:s?,s:s,s:b,s:b,s:o}", "column", column->name, "node",
                  column->node ? column->node->name : NULL, "type",
                  cut_type_name(column->type).text, "is_label", column->is_label, "final",
                  cut_entity_is_final(entity, id), "value", cut_report_cell(values, 0));
    if (entity->rows.rows == 1) return report;
    json_t *all = json_array();
    for (size_t row = 0; row < CUT_MIN(entity->rows.rows, entity->inspection->limit); row++)
        json_array_append_new(all, cut_report_cell(values, row));
    json_object_update_new(report, json_pack("{s:o,s:I}", "values", all, "value_count",
                                             (json_int_t)entity->rows.rows));
    return report;
}
