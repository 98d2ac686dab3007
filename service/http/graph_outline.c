#include "service/http/graph_outline.h"

#include "base/json.h"
#include "base/timestamp.h"
#include "graph/aggregates/function.h"
#include "graph/saved.h"
#include "graph/secrets.h"
#include "graph/sql/function.h"
#include "service/http/routes.h"

#include <math.h>

enum { ENTITIES_TO_LOOK_AT = 2000, ROWS_TO_LOOK_AT = 200000 };

static json_t *name_parts(const cut_plan *plan, const cut_key *key) {
    json_t *names = json_array();
    CUT_EACH(part, key->parts)
        json_array_append_new(names, json_string(cut_plan_name(plan, *part)));
    return names;
}

static json_t *describe_node(const cut_plan *plan, const cut_node *node) {
    cut_arena arena = {0};
    const cut_source_spec *source = &node->source;
    const char *address =
        cut_node_has_source(node)
            ? cut_shown_address(source->addresses.items[source->addresses.count - 1].uri, &arena)
            : NULL;
    cut_column_id date = cut_node_stored_date(node);
    json_t *described = json_pack(
        "{s:s,s:s,s:s,s:s?,s:s?,s:o,s:o,s:o,s:s?,s:[]}", "name", node->name, "prefix", node->prefix,
        "role", cut_role_name(node->role), "above", node->above ? node->above->name : NULL,
        "source", address, "primary_key", name_parts(plan, &node->primary_key), "from",
        name_parts(plan, &node->above_key), "to", name_parts(plan, &node->key), "date_key",
        date == CUT_NO_COLUMN ? NULL : cut_plan_name(plan, date), "columns");
    cut_arena_free(&arena);
    return described;
}

static bool can_be_named(const cut_plan_column *column) {
    return column->node && column->kind != CUT_KIND_SYSTEM && column->kind != CUT_KIND_KEY &&
           column->kind != CUT_KIND_FILTER && column->kind != CUT_KIND_POST_JOIN_FILTER &&
           column->kind != CUT_KIND_AGGREGATE && !strchr(column->name, '$');
}

static void add_columns(const cut_plan *plan, json_t *nodes) {
    bool *is_output = cut_alloc(plan->columns.count, sizeof(bool));
    CUT_EACH(id, plan->outputs) is_output[*id] = true;
    CUT_EACH(column, plan->columns) {
        if (!can_be_named(column)) continue;
        json_array_append_new(
            json_object_get(json_array_get(nodes, column->node->index), "columns"),
            json_pack("{s:s,s:s,s:s,s:b,s:b}", "name", column->name, "type",
                      cut_type_name(column->type).text, "kind", cut_column_kind_name(column->kind),
                      "is_label", column->is_label, "is_output",
                      is_output[column - plan->columns.items]));
    }
    free(is_output);
}

static json_t *list_aggregates(void) {
    json_t *names = json_array();
    for (size_t i = 0; cut_aggregate_families[i]; i++) {
        for (const cut_aggregate_function *each = cut_aggregate_families[i]; each->name; each++) {
            /* One with a space in its name is a variant that the planner chooses. */
            if (!strchr(each->name, ' ')) json_array_append_new(names, json_string(each->name));
        }
    }
    return names;
}

static void add_name(void *names, const char *name) {
    json_array_append_new(names, json_string(name));
}

json_t *cut_json_of_outline(const cut_plan *plan) {
    json_t *nodes = json_array();
    CUT_EACH(node, plan->nodes) json_array_append_new(nodes, describe_node(plan, *node));
    add_columns(plan, nodes);
    json_t *functions = json_array();
    cut_visit_function_names(add_name, functions);
    return json_pack("{s:b,s:o,s:o,s:o}", "has_events", cut_plan_has_events(plan), "nodes", nodes,
                     "aggregates", list_aggregates(), "functions", functions);
}

/* With no cut_date, the last midnight whose labels are final. Now could be long after the data. */
static int64_t choose_cut(const cut_store *store) {
    const cut_plan *plan = cut_store_plan(store);
    if (plan->has_cut_date) return plan->cut_date_us;
    int64_t newest_us = INT64_MIN;
    int64_t labelled_us = INT64_MAX;
    CUT_EACH(node, plan->nodes) {
        newest_us = CUT_MAX(newest_us, cut_store_node_state(store, *node)->newest_us);
        if ((*node)->labels.outputs.count > 0)
            labelled_us =
                CUT_MIN(labelled_us,
                        cut_store_node_state(store, cut_node_label_clock(*node))->watermark_us);
    }
    if (newest_us == INT64_MIN) return INT64_MIN;
    bool has_labels = labelled_us != INT64_MAX && labelled_us != INT64_MIN;
    int64_t cut_us =
        has_labels ? cut_time_before(labelled_us, plan->label_period.us) : newest_us + CUT_DAY_US;
    return cut_us - (cut_us % CUT_DAY_US + CUT_DAY_US) % CUT_DAY_US;
}

/* null where the whole store is small enough, or holds a list of keys or a shard. */
static json_t *choose_percent(const cut_store *store) {
    const cut_slice *held = cut_store_slice(store);
    if (held && (cut_slice_is_list(held) || held->range.count > 0)) return json_null();
    double share = 1;
    CUT_EACH(node, cut_store_plan(store)->nodes) {
        double rows = (double)cut_count_rows(cut_store_node_state(store, *node));
        if (rows > 0 && !cut_node_why_whole(*node))
            share = fmin(share, ((*node)->above ? ROWS_TO_LOOK_AT : ENTITIES_TO_LOOK_AT) / rows);
    }
    double percent = fmax(floor(1000 * share * cut_slice_share(held)) / 10, 0.1);
    return share > 0.5 ? json_null() : json_real(percent);
}

json_t *cut_json_of_stored_data(const cut_store *store) {
    json_t *rows = json_array();
    CUT_EACH(node, cut_store_plan(store)->nodes)
        json_array_append_new(rows,
                              json_integer(cut_count_rows(cut_store_node_state(store, *node))));
    cut_buffer slice = {0};
    cut_slice_describe(cut_store_slice(store), &slice);
    json_t *described =
        json_pack("{s:o,s:s,s:o,s:o}", "rows", rows, "slice", cut_buffer_text(&slice), "quick_cut",
                  cut_json_time(choose_cut(store)), "quick_percent", choose_percent(store));
    cut_buffer_free(&slice);
    return described;
}

/* A plan that could not be saved has a password written out in it. */
static bool may_show_text(const cut_plan *plan) {
    cut_arena arena = {0};
    bool may_show =
        plan->facts.size > 0 && cut_plan_pack(plan, &(cut_written_slice){0}, &arena,
                                              &(cut_bytes){0}, &(cut_error){0}) == CUT_OK;
    cut_arena_free(&arena);
    return may_show;
}

void cut_answer_graph(cut_exchange *exchange) {
    cut_view *view = cut_take_current_view(exchange->service_status).view;
    if (!view) {
        cut_exchange_refuse(exchange, 503, CUT_NOT_OPEN_YET);
        return;
    }
    const cut_plan *plan = exchange->service_status->plan;
    cut_exchange_answer(exchange,
                        json_pack("{s:s?,s:o,s:o}", "text", may_show_text(plan) ? plan->text : NULL,
                                  "plan", cut_json_of_outline(plan), "data",
                                  cut_json_of_stored_data(view->store)));
    cut_view_release(view);
}

void cut_answer_workbench_mode(cut_exchange *exchange) {
    cut_exchange_answer(exchange,
                        json_pack("{s:s,s:s?}", "mode", "service", "role", exchange->role));
}
