#include "graph/explain/columns.h"

#include "graph/explain/formula.h"
#include "graph/sql/function.h"

json_t *cut_json_of_ids(const cut_column_ids *ids) {
    json_t *list = json_array();
    CUT_EACH(id, *ids) json_array_append_new(list, json_integer(*id));
    return list;
}

static json_t *describe_frame(const cut_window_frame *frame) {
    if (frame->kind == CUT_LAST_ROWS) return json_integer(frame->rows);
    return json_string(frame->kind == CUT_LAST_SESSION ? frame->gap.spelling : frame->unit->name);
}

/* With the keys that an entry under `reduce` would have. */
static json_t *describe_scope(const cut_plan_column *feature, int64_t window_us) {
    json_t *scope = json_object();
    if (window_us > 0)
        json_object_set_new(scope, "windows", json_string(cut_duration_of(window_us).spelling));
    if (feature->offset_us > 0)
        json_object_set_new(scope, "offset",
                            json_string(cut_duration_of(feature->offset_us).spelling));
    if (feature->frame.kind != CUT_NO_FRAME)
        json_object_set_new(scope, cut_window_frame_key(&feature->frame),
                            describe_frame(&feature->frame));
    return scope;
}

static void add_calls(const cut_expression *expression, cut_buffer *out) {
    if (!expression || !expression->function) return;
    cut_buffer_printf(out, " %s(", expression->function->name);
    for (size_t i = 0; i < expression->count; i++) add_calls(expression->arguments[i], out);
    cut_buffer_add_byte(out, ')');
}

static int compare_id(const void *id, const void *aggregate) {
    return (int)*(const cut_column_id *)id - (int)((const cut_aggregate *)aggregate)->id;
}

/* A formula rounds an aggregate's parameter, and does not show which of its rows count as NULL. */
static json_t *describe_details(const cut_plan_column *feature, cut_column_id id) {
    const cut_reductions *own =
        feature->kind == CUT_KIND_LABEL ? &feature->node->labels : &feature->node->features;
    const cut_aggregate *aggregate = bsearch(&id, own->aggregates.items, own->aggregates.count,
                                             sizeof(cut_aggregate), compare_id);
    if (!aggregate) return json_null();
    cut_buffer text = {0};
    cut_buffer_printf(&text, "%.17g", aggregate->parameter);
    add_calls(aggregate->argument, &text);
    json_t *details = json_string(cut_buffer_text(&text));
    cut_buffer_free(&text);
    return details;
}

typedef struct {
    const cut_plan *plan;
    const cut_plan_column *feature;
    json_t *scopes, *details;
} scope_list;

static void add_scope(void *context, cut_column_id id) {
    scope_list *list = context;
    const cut_plan_column *input = &list->plan->columns.items[id];
    if (input->kind != CUT_KIND_AGGREGATE) return;
    json_array_append_new(list->scopes, describe_scope(list->feature, input->window_us));
    json_array_append_new(list->details, describe_details(list->feature, id));
}

static json_t *describe_column(const cut_plan *plan, cut_column_id id) {
    const cut_plan_column *column = &plan->columns.items[id];
    cut_buffer formula = {0};
    scope_list list = {plan, column, json_array(), json_array()};
    if (column->expression) {
        cut_expression_describe(plan, column->expression, &formula);
        cut_expression_visit_inputs(column->expression, add_scope, &list);
    }
    json_t *described =
        json_pack("{s:i,s:s,s:s?,s:s,s:s,s:b,s:i,s:s?,s:o,s:o,s:o}", "id", (int)id, "name",
                  column->name, "node", column->node ? column->node->name : NULL, "kind",
                  cut_column_kind_name(column->kind), "type", cut_type_name(column->type).text,
                  "label", column->is_label, "line", column->line, "formula",
                  formula.size ? cut_buffer_text(&formula) : NULL, "scopes", list.scopes, "details",
                  list.details, "inputs", cut_json_of_ids(&column->inputs));
    cut_buffer_free(&formula);
    return described;
}

json_t *cut_json_of_columns(const cut_plan *plan) {
    json_t *columns = json_array();
    for (size_t id = 0; id < plan->columns.count; id++) {
        bool is_internal = id != CUT_COLUMN_CUT && id < CUT_FIRST_PLAN_COLUMN;
        if (!is_internal && plan->columns.items[id].kind != CUT_KIND_AGGREGATE)
            json_array_append_new(columns, describe_column(plan, (cut_column_id)id));
    }
    return columns;
}
