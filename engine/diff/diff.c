#include "engine/diff/diff.h"

#include "base/json.h"
#include "engine/diff/compare_results.h"
#include "engine/diff/compared_views.h"
#include "engine/diff/diff_text.h"
#include "engine/diff/merge.h"
#include "engine/diff/same_values.h"
#include "engine/eval/evaluator.h"
#include "engine/inspect/report_cuts.h"
#include "graph/explain/formula.h"

static bool have_same_types(const cut_plan *plan, const cut_key *key, const cut_plan *other_plan,
                            const cut_key *other) {
    bool are_same = key->parts.count == other->parts.count;
    for (size_t i = 0; are_same && i < key->parts.count; i++)
        are_same = cut_plan_type(plan, key->parts.items[i]) ==
                   cut_plan_type(other_plan, other->parts.items[i]);
    return are_same;
}

/* A new prefix makes no other entity. */
static bool have_same_entity(const cut_plan *old, const cut_plan *new) {
    const cut_node *before = cut_plan_parent(old);
    const cut_node *after = cut_plan_parent(new);
    bool is_same = have_same_types(old, &before->entity, new, &after->entity);
    for (size_t i = 0; is_same && i < before->entity.parts.count; i++)
        is_same =
            strcmp(cut_plan_name(old, before->entity.parts.items[i]) + strlen(before->prefix),
                   cut_plan_name(new, after->entity.parts.items[i]) + strlen(after->prefix)) == 0;
    return is_same;
}

static cut_status check_rows_can_be_paired(const cut_inspection *inspection, cut_error *err) {
    const cut_plan *old = cut_inspection_plan(inspection);
    const cut_plan *new = inspection->graph;
    const cut_snapshot_request *request = inspection->request;
    if (cut_plan_has_events(old) != cut_plan_has_events(new) ||
        !have_same_types(old, &cut_plan_parent(old)->key, new, &cut_plan_parent(new)->key))
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "%s has another grain or another type of key than the store's graph, so no "
                        "row of one is a row of the other; give a graph of the same entities",
                        new->path);
    bool is_sliced = request->slice || cut_store_slice(request->view->store);
    if (is_sliced && cut_plan_has_events(old) && !have_same_entity(old, new))
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "%s has another `entity`, so a slice would hold other events; compare the "
                        "graphs on a whole store, with no slice",
                        new->path);
    return cut_check_slice(request->view->store, request->slice, err);
}

/* The new graph cannot show a role a node that the store hides from it. */
static cut_status find_new_audience(const cut_inspection *inspection, cut_audience *out,
                                    cut_error *err) {
    const cut_plan *old = cut_inspection_plan(inspection);
    cut_audience before = inspection->request->audience;
    cut_status status =
        cut_audience_of(inspection->graph, before.labels, inspection->role, out, err);
    CUT_EACH(node, inspection->graph->nodes) {
        const cut_node *stored = cut_plan_find(old, (*node)->name);
        if (status == CUT_OK && stored && cut_sees_node(*out, *node))
            status = cut_check_node_role(before, stored, err);
    }
    return status;
}

/* By name, the ids of the outputs that the side's audience sees, but for the cut. */
static json_t *list_outputs(const cut_compared_side *side) {
    const cut_plan *plan = cut_store_plan(side->view->store);
    json_t *ids = json_object();
    for (size_t i = 1; i < plan->outputs.count; i++) {
        cut_column_id id = plan->outputs.items[i];
        if (cut_sees_column(side->audience, &plan->columns.items[id]))
            json_object_set_new(ids, cut_plan_name(plan, id), json_integer(id));
    }
    return ids;
}

static cut_type type_in(const cut_compared_side *side, cut_column_id id) {
    return cut_plan_type(cut_store_plan(side->view->store), id);
}

static json_t *report_only_in(const cut_compared_side *side, json_t *own, const json_t *other) {
    json_t *columns = json_array();
    const char *name = NULL;
    json_t *id = NULL;
    json_object_foreach(own, name, id) {
        cut_type type = type_in(side, (cut_column_id)json_integer_value(id));
        if (!json_object_get(other, name))
            json_array_append_new(
                columns, json_pack("{s:s,s:s}", "column", name, "type", cut_type_name(type).text));
    }
    return columns;
}

static bool is_of_key(const cut_compared_side *side, cut_column_id id) {
    return cut_ids_hold(&cut_plan_parent(cut_store_plan(side->view->store))->key.parts, id);
}

/* Columns are paired by name. It reports those that have no pair. */
static void pair_columns(cut_compared_side *old, cut_compared_side *new, cut_differences *found,
                         json_t *report) {
    json_t *before = list_outputs(old);
    json_t *after = list_outputs(new);
    const bool *was_rounded =
        cut_find_rounded_columns(cut_store_plan(old->view->store), &found->scratch);
    const bool *is_rounded =
        cut_find_rounded_columns(cut_store_plan(new->view->store), &found->scratch);
    const char *name = NULL;
    json_t *id = NULL;
    json_object_foreach(after, name, id) {
        if (!json_object_get(before, name)) continue;
        cut_column_id old_id = (cut_column_id)json_integer_value(json_object_get(before, name));
        cut_column_id new_id = (cut_column_id)json_integer_value(id);
        if (is_of_key(old, old_id) && is_of_key(new, new_id)) continue;
        CUT_PUSH(old->values, old_id);
        CUT_PUSH(new->values, new_id);
        CUT_PUSH(found->columns,
                 (cut_compared_column){.is_rounded = was_rounded[old_id] && is_rounded[new_id]});
    }
    json_object_set_new(report, "added", report_only_in(new, after, before));
    json_object_set_new(report, "removed", report_only_in(old, before, after));
    json_decref(before);
    json_decref(after);
}

/* With its window. */
static json_t *report_sql(const cut_compared_side *side, size_t index) {
    const cut_plan *plan = cut_store_plan(side->view->store);
    cut_buffer sql = {0};
    cut_column_describe(plan, &plan->columns.items[side->values.items[index]], &sql);
    json_t *report = sql.size > 0 ? cut_json_text(cut_buffer_text(&sql)) : json_null();
    cut_buffer_free(&sql);
    return report;
}

static void report_differences(const cut_compared_side *old, const cut_compared_side *new,
                               const cut_differences *found, json_t *report) {
    json_t *changed = json_array();
    for (size_t i = 0; i < found->columns.count; i++) {
        cut_type before = type_in(old, old->values.items[i]);
        cut_type after = type_in(new, new->values.items[i]);
        const cut_tally *tally = &found->columns.items[i].changed;
        if (tally->rows == 0 && before == after) continue;
        json_t *column =
            json_pack("{s:s,s:s,s:s,s:o,s:o}", "column",
                      cut_plan_name(cut_store_plan(new->view->store), new->values.items[i]),
                      "old_type", cut_type_name(before).text, "new_type", cut_type_name(after).text,
                      "old_sql", report_sql(old, i), "new_sql", report_sql(new, i));
        json_object_update_new(column, cut_tally_report(tally));
        json_array_append_new(changed, column);
    }
    json_int_t unchanged = (json_int_t)(found->columns.count - json_array_size(changed));
    json_object_update_new(report, json_pack("{s:o,s:I,s:I,s:I,s:o,s:o}", "changed", changed,
                                             "unchanged", unchanged, "rows", found->shared_rows,
                                             "changed_rows", found->changed_rows, "entered",
                                             cut_tally_report(&found->entered), "left",
                                             cut_tally_report(&found->left)));
}

static cut_status compare(const cut_inspection *inspection, cut_compared_side old,
                          cut_compared_side new, json_t *report, cut_error *err) {
    cut_differences found = {.most_examples = inspection->limit};
    pair_columns(&old, &new, &found, report);
    cut_status status = cut_compare_results(inspection, &old, &new, &found, err);
    if (status == CUT_OK) report_differences(&old, &new, &found, report);
    cut_differences_clear(&found);
    free(found.columns.items);
    free(old.values.items);
    free(new.values.items);
    return status;
}

static cut_status run(const cut_inspection *inspection, json_t **report, cut_error *err) {
    cut_audience new_audience;
    cut_status status = cut_inspection_check_is_local(inspection, "diff", err);
    if (status == CUT_OK) status = check_rows_can_be_paired(inspection, err);
    if (status == CUT_OK) status = find_new_audience(inspection, &new_audience, err);
    if (status != CUT_OK) return status;
    cut_compared_views views;
    status = cut_compared_views_open(inspection, new_audience, &views, err);
    *report = json_pack("{s:o,s:O}", "cuts", cut_report_cuts(inspection->request), "rebuilt",
                        views.rebuilt);
    if (status == CUT_OK)
        status = compare(
            inspection,
            (cut_compared_side){.view = views.old, .audience = inspection->request->audience},
            (cut_compared_side){.view = views.new, .audience = new_audience}, *report, err);
    cut_compared_views_close(&views);
    return status;
}

const cut_inspector cut_diff_inspector = {"diff",
                                          {NULL},
                                          CUT_TAKES_GRAPH | CUT_TAKES_CUTS | CUT_TAKES_LABELS |
                                              CUT_TAKES_SLICE | CUT_TAKES_LIMIT,
                                          false,
                                          run,
                                          cut_diff_write_text,
                                          NULL,
                                          cut_diff_merge};
