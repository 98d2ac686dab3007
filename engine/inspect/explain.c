#include "engine/inspect/explain.h"

#include "base/json.h"
#include "engine/inspect/counted_rows.h"
#include "engine/inspect/report.h"
#include "engine/inspect/windows.h"
#include "engine/query/chosen_columns.h"
#include "graph/explain/formula.h"

#include <strings.h>

json_t *cut_sql_report(const cut_plan *plan, cut_column_id id) {
    const cut_expression *expression = plan->columns.items[id].expression;
    if (!expression) return json_null();
    cut_buffer sql = {0};
    cut_expression_describe(plan, expression, &sql);
    json_t *report = cut_json_text(cut_buffer_text(&sql));
    cut_buffer_free(&sql);
    return report;
}

static json_t *report_formula(const cut_entity *entity, cut_column_id id) {
    const cut_plan_column *column = &entity->plan->columns.items[id];
    return json_pack("{s:s,s:s?,s:s,s:o,s:o,s:s*}", "column", column->name, "node",
                     column->node ? column->node->name : NULL, "kind",
                     cut_column_kind_name(column->kind), "sql", cut_sql_report(entity->plan, id),
                     "window", cut_window_report(entity->plan, id, entity->cut_us), "known_at",
                     column->known_at ? cut_plan_name(entity->plan, column->known_at) : NULL);
}

/* Nearest first. A role that may read a column may read all of these. */
static json_t *report_inputs(cut_entity *entity, cut_column_id output) {
    const cut_plan *plan = entity->plan;
    json_t *inputs = json_array();
    bool *is_found = CUT_ZEROED(&entity->arena, bool, plan->columns.count);
    cut_column_ids found = {0};
    CUT_ARENA_PUSH(&entity->arena, found, output);
    for (size_t i = 0; i < found.count; i++) {
        CUT_EACH(input, plan->columns.items[found.items[i]].inputs) {
            if (is_found[*input] || *input < CUT_FIRST_PLAN_COLUMN) continue;
            is_found[*input] = true;
            CUT_ARENA_PUSH(&entity->arena, found, *input);
            json_t *formula = report_formula(entity, *input);
            const cut_column *values = cut_batch_find(&entity->rows, *input);
            if (values) json_object_set_new(formula, "value", cut_report_cell(values, 0));
            json_array_append_new(inputs, formula);
        }
    }
    return inputs;
}

/* The cut and the key come first among the chosen, and the column is not added if it is one. */
static cut_status find_output(const cut_inspection *inspection, cut_column_id *out,
                              cut_error *err) {
    const cut_plan *plan = cut_inspection_plan(inspection);
    const char *name = inspection->operands[1];
    cut_arena arena = {0};
    cut_column_ids ids = {0};
    cut_status status = cut_choose_columns(plan, inspection->request->audience,
                                           &(cut_names){&name, 1, 1}, &ids, &arena, err);
    CUT_EACH(id, ids) {
        if (strcasecmp(cut_plan_name(plan, *id), name) == 0) *out = *id;
    }
    cut_arena_free(&arena);
    return status;
}

static cut_status run(const cut_inspection *inspection, json_t **report, cut_error *err) {
    cut_column_id output = CUT_NO_COLUMN;
    cut_status status = find_output(inspection, &output, err);
    if (status != CUT_OK) return status;
    cut_entity entity;
    json_t *rows = json_pack("{s:I}", "limit", (json_int_t)inspection->limit);
    status = cut_entity_open(inspection, &(cut_column_ids){&output, 1, 1}, &entity, err);
    if (status == CUT_OK) status = cut_report_counted_rows(&entity, output, rows, err);
    if (status == CUT_OK) {
        *report = cut_entity_report(&entity);
        json_object_update_new(*report, cut_entity_report_column(&entity, output));
        json_object_update_new(*report, report_formula(&entity, output));
        json_object_set_new(*report, "inputs", report_inputs(&entity, output));
        json_object_update(*report, rows);
    }
    json_decref(rows);
    cut_entity_close(&entity);
    return status;
}

static void write_window(const json_t *window, cut_buffer *out) {
    if (!json_is_object(window)) return;
    cut_report_write_member("\n    window: ", window, "text", out);
    if (json_is_string(json_object_get(window, "from")))
        cut_report_write_member(json_is_true(json_object_get(window, "includes_from")) ? ", from "
                                                                                       : ", after ",
                                window, "from", out);
    cut_report_write_member(json_is_true(json_object_get(window, "includes_to"))
                                ? ", up to and including "
                                : ", before ",
                            window, "to", out);
}

static void write_formula(const json_t *formula, cut_buffer *out) {
    if (json_object_get(formula, "known_at")) {
        cut_report_write_member("  ", formula, "column", out);
        cut_report_write_member(" is NULL until its known_at, ", formula, "known_at", out);
        cut_buffer_add_byte(out, '\n');
    }
    if (!json_is_string(json_object_get(formula, "sql"))) return;
    cut_report_write_member("  ", formula, "column", out);
    cut_report_write_member(" = ", formula, "sql", out);
    write_window(json_object_get(formula, "window"), out);
    cut_buffer_add_byte(out, '\n');
}

static void write_row(const json_t *row, cut_buffer *out) {
    cut_report_write_member("  ", row, "place", out);
    if (json_object_get(row, "item")) cut_report_write_member(", item ", row, "item", out);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(json_object_get(row, "values"), name, value) {
        json_t *heading = cut_json_text(name);
        cut_buffer_add_text(out, "  ");
        cut_report_write_plain(heading, out);
        cut_buffer_add_byte(out, '=');
        cut_report_write_plain(value, out);
        json_decref(heading);
    }
    cut_buffer_add_byte(out, '\n');
}

static bool reads_known_at(const json_t *report) {
    const json_t *inputs = json_object_get(report, "inputs");
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        if (json_object_get(json_array_get(inputs, i), "known_at")) return true;
    }
    return false;
}

static void write_node(const json_t *node, bool may_be_hidden, cut_buffer *out) {
    long long count = cut_report_count(node, "rows");
    cut_report_write_member("\n", node, "node", out);
    cut_buffer_printf(out, ": %lld row%s", count, count == 1 ? "" : "s");
    if (cut_report_count(node, "skipped") > 0)
        cut_buffer_printf(out, ", beside %lld passed over for %sa NULL or a filter",
                          cut_report_count(node, "skipped"),
                          may_be_hidden ? "a value that was not yet known, " : "");
    if (cut_report_count(node, "listed") < count)
        cut_buffer_printf(out, "; here are the newest %lld", cut_report_count(node, "listed"));
    cut_buffer_add_byte(out, '\n');
}

static void write_value(const json_t *report, cut_buffer *out) {
    cut_report_write_member("", report, "column", out);
    cut_report_write_member(" of ", report, "key", out);
    cut_report_write_member(" at ", report, "cut", out);
    if (json_object_get(report, "values")) {
        cut_buffer_printf(out, ", in %lld rows,", cut_report_count(report, "value_count"));
        cut_report_write_member(" is ", report, "values", out);
    } else {
        cut_report_write_member(" is ", report, "value", out);
    }
    if (!json_is_true(json_object_get(report, "final")))
        cut_buffer_add_text(out, "\nIt rests on a label whose window ends after the watermark.");
    if (!json_is_true(json_object_get(report, "known")))
        cut_buffer_add_text(out, "\nAn export at that cut would not hold this entity.");
    cut_buffer_add_byte(out, '\n');
}

static void write_text(const json_t *report, cut_buffer *out) {
    write_value(report, out);
    write_formula(report, out);
    size_t index = 0;
    json_t *each = NULL;
    json_array_foreach(json_object_get(report, "inputs"), index, each) write_formula(each, out);
    size_t next_row = 0;
    json_array_foreach(json_object_get(report, "nodes"), index, each) {
        write_node(each, reads_known_at(report), out);
        for (long long i = 0; i < cut_report_count(each, "listed"); i++)
            write_row(json_array_get(json_object_get(report, "rows"), next_row++), out);
    }
}

const cut_inspector cut_explain_inspector = {"explain",
                                             {"key", "column"},
                                             CUT_TAKES_CUT | CUT_TAKES_LABELS | CUT_TAKES_LIMIT,
                                             true,
                                             run,
                                             write_text,
                                             NULL,
                                             NULL};
