#include "engine/inspect/entity_timeline.h"

#include "engine/inspect/entity_records.h"
#include "engine/inspect/report.h"
#include "engine/inspect/windows.h"

/* The cut and the key come first, and are no features. */
static json_t *report_features(const cut_entity *entity, const cut_column_ids *columns) {
    json_t *features = json_array();
    for (size_t i = 1 + cut_plan_parent(entity->plan)->key.parts.count; i < columns->count; i++) {
        json_t *feature = cut_entity_report_column(entity, columns->items[i]);
        json_object_set_new(feature, "windows",
                            cut_windows_report(entity->plan, columns->items[i], entity->cut_us));
        json_array_append_new(features, feature);
    }
    return features;
}

static cut_status report_entity(cut_entity *entity, const cut_column_ids *columns, json_t **report,
                                cut_error *err) {
    cut_entity_prepare(entity, columns, NULL);
    cut_status status = cut_entity_evaluate(entity, err);
    if (status != CUT_OK) return status;
    size_t limit = entity->inspection->limit;
    json_t *nodes = json_array();
    *report = cut_entity_report(entity);
    json_object_update_new(*report,
                           json_pack("{s:o,s:I,s:o}", "features", report_features(entity, columns),
                                     "limit", (json_int_t)limit, "nodes", nodes));
    return limit > 0 ? cut_report_entity_records(entity, nodes, err) : CUT_OK;
}

static cut_status run(const cut_inspection *inspection, json_t **report, cut_error *err) {
    const cut_snapshot_request *request = inspection->request;
    const cut_plan *plan = cut_inspection_plan(inspection);
    cut_column_ids columns = {0};
    const cut_column_ids *asked = request->columns.count > 0 ? &request->columns : &plan->outputs;
    CUT_EACH(id, *asked) {
        if (cut_sees_column(request->audience, &plan->columns.items[*id])) CUT_PUSH(columns, *id);
    }
    cut_entity entity;
    cut_status status = cut_entity_open(inspection, &columns, &entity, err);
    if (status == CUT_OK) status = report_entity(&entity, &columns, report, err);
    cut_entity_close(&entity);
    free(columns.items);
    return status;
}

const cut_inspector cut_timeline_inspector = {"timeline",
                                              {"key"},
                                              CUT_TAKES_CUT | CUT_TAKES_DATES | CUT_TAKES_LABELS |
                                                  CUT_TAKES_COLUMNS | CUT_TAKES_LIMIT,
                                              true,
                                              run,
                                              cut_report_write,
                                              NULL,
                                              NULL};
