/* Where a column comes from. A column that is read twice is followed only once. */
#include "base/suggest.h"
#include "graph/explain/describe.h"
#include "graph/explain/formula.h"
#include "graph/explain/json.h"
#include "graph/secrets.h"

#include <strings.h>

enum { DEEPEST_INDENT = 30 };

typedef struct {
    cut_column_id id;
    int depth;
} visit;

static cut_status find_column(const cut_plan *plan, const char *name, cut_column_id *out,
                              cut_error *err) {
    cut_suggestion suggestion = {.typed = name};
    *out = CUT_NO_COLUMN;
    CUT_EACH(id, plan->outputs) {
        const char *own = cut_plan_name(plan, *id);
        if (strcmp(own, name) == 0 || (*out == CUT_NO_COLUMN && strcasecmp(own, name) == 0))
            *out = *id;
        cut_suggestion_consider(&suggestion, own);
    }
    /* A column that stops short of the output is worth asking about too. */
    for (size_t id = plan->columns.count; *out == CUT_NO_COLUMN && id-- > CUT_FIRST_PLAN_COLUMN;) {
        if (*name && strcasecmp(plan->columns.items[id].name, name) == 0) *out = (cut_column_id)id;
    }
    if (*out != CUT_NO_COLUMN) return CUT_OK;
    cut_error_set(err, "--lineage: there is no column %s", cut_quote(cut_bytes_of_text(name)).text);
    cut_suggestion_append(&suggestion, err);
    return CUT_BAD_REQUEST;
}

static void describe_origin(const cut_node *node, cut_column_id id, cut_buffer *out) {
    cut_arena arena = {0};
    CUT_EACH(field, node->source.fields) {
        if (field->id == id) cut_buffer_add_text(out, cut_field_path(field, &arena));
    }
    node = cut_node_base(node);
    CUT_EACH(address, node->source.addresses)
        cut_buffer_printf(out, "%s %s", address == node->source.addresses.items ? " in" : ", then",
                          cut_shown_address(address->uri, &arena));
    if (!cut_node_has_source(node))
        cut_buffer_add_text(out, node->holds_events ? " in a request"
                                                    : " in the keys of the nodes below");
    cut_arena_free(&arena);
}

static json_t *describe_step(const cut_plan *plan, visit step, bool is_repeated) {
    const cut_plan_column *column = &plan->columns.items[step.id];
    cut_buffer formula = {0};
    column->kind == CUT_KIND_FIELD ? describe_origin(column->node, step.id, &formula)
                                   : cut_column_describe(plan, column, &formula);
    json_t *described = cut_json_of_column(plan, step.id);
    json_object_update_new(described,
                           json_pack("{s:i,s:s?,s:s,s:i,s:s?,s:b}", "depth", step.depth, "node",
                                     column->node ? column->node->name : NULL, "kind",
                                     cut_column_kind_name(column->kind), "line", column->line,
                                     "formula", formula.size ? cut_buffer_text(&formula) : NULL,
                                     "repeated", is_repeated));
    cut_buffer_free(&formula);
    return described;
}

/* Depth first, without recursion: a chain of annotations may be thousands long. */
json_t *cut_json_of_lineage(const cut_plan *plan, cut_column_id id) {
    json_t *steps = json_array();
    bool *is_seen = cut_alloc(plan->columns.count, sizeof(bool));
    CUT_LIST(visit) waiting = {0};
    CUT_PUSH(waiting, (visit){id, 0});
    while (waiting.count > 0) {
        visit step = waiting.items[--waiting.count];
        const cut_column_ids *inputs = &plan->columns.items[step.id].inputs;
        json_array_append_new(steps, describe_step(plan, step, is_seen[step.id]));
        for (size_t i = is_seen[step.id] ? 0 : inputs->count; i-- > 0;)
            CUT_PUSH(waiting, (visit){inputs->items[i], step.depth + 1});
        is_seen[step.id] = true;
    }
    free(waiting.items);
    free(is_seen);
    return steps;
}

static void lay_out_step(const cut_plan *plan, const json_t *step, cut_buffer *out) {
    int indent =
        2 * (int)CUT_MIN(json_integer_value(json_object_get(step, "depth")), DEEPEST_INDENT);
    const char *formula = cut_json_member(step, "formula");
    const char *node = cut_json_member(step, "node");
    cut_buffer_printf(out, "%*s%s: %s", indent, "", cut_json_member(step, "name"),
                      cut_json_member(step, "type"));
    if (json_is_true(json_object_get(step, "repeated"))) {
        cut_buffer_add_text(out, ", as above");
    } else if (node) {
        cut_lay_out_marks(step, out);
        cut_buffer_printf(out, ", %s of %s at %s:%lld", cut_json_member(step, "kind"), node,
                          plan->path, json_integer_value(json_object_get(step, "line")));
        if (formula) cut_buffer_printf(out, "\n%*s= %s", indent, "", formula);
    }
    cut_buffer_add_byte(out, '\n');
}

cut_status cut_plan_trace(const cut_plan *plan, const char *column, bool as_json, cut_buffer *out,
                          cut_error *err) {
    cut_column_id id = CUT_NO_COLUMN;
    cut_status status = find_column(plan, column, &id, err);
    if (status != CUT_OK) return status;
    json_t *steps = cut_json_of_lineage(plan, id);
    if (as_json) cut_json_append(steps, out);
    for (size_t i = 0; !as_json && i < json_array_size(steps); i++)
        lay_out_step(plan, json_array_get(steps, i), out);
    json_decref(steps);
    return CUT_OK;
}
