/* service/http/catalog.c: tells a caller which features and tables it may read, and how each
 * feature is made. */
#include "base/json.h"
#include "base/suggest.h"
#include "engine/eval/evaluator.h"
#include "engine/inspect/windows.h"
#include "graph/explain/describe.h"
#include "graph/explain/formula.h"
#include "graph/explain/json.h"
#include "service/http/arguments.h"
#include "service/http/routes.h"

/* A window's words are the same at every cut. */
static json_t *describe_windows(const cut_plan *plan, cut_column_id id) {
    json_t *windows = cut_windows_report(plan, id, 0);
    json_t *texts = json_array();
    for (size_t i = 0; i < json_array_size(windows); i++)
        json_array_append(texts, json_object_get(json_array_get(windows, i), "text"));
    json_decref(windows);
    return texts;
}

static json_t *describe_output(const cut_plan *plan, cut_column_id id) {
    const cut_plan_column *column = &plan->columns.items[id];
    cut_buffer sql = {0};
    cut_column_describe(plan, column, &sql);
    json_t *described = json_pack("{s:s,s:s,s:b,s:s?,s:s,s:s?,s:o}", "name", column->name, "type",
                                  cut_type_name(column->type).text, "is_label", column->is_label,
                                  "node", column->node ? column->node->name : NULL, "kind",
                                  cut_column_kind_name(column->kind), "sql",
                                  sql.size ? cut_buffer_text(&sql) : NULL, "tags",
                                  cut_json_of_names(&plan->tags, column->tags));
    json_object_set_new(described, "windows", describe_windows(plan, id));
    cut_buffer_free(&sql);
    return described;
}

/* The cut and the key are no features, and the catalog names them apart. */
static json_t *describe_features(const cut_plan *plan, cut_audience audience) {
    json_t *features = json_array();
    CUT_EACH(id, plan->outputs) {
        if (*id != CUT_COLUMN_CUT && !cut_ids_hold(&cut_plan_parent(plan)->key.parts, *id) &&
            cut_sees_column(audience, &plan->columns.items[*id]))
            json_array_append_new(features, describe_output(plan, *id));
    }
    return features;
}

/* With no node, the columns keep their prefixes. */
static json_t *describe_columns(const cut_plan *plan, const cut_node *node,
                                const cut_column_ids *ids, cut_audience audience) {
    json_t *columns = json_array();
    CUT_EACH(id, *ids) {
        const cut_plan_column *column = &plan->columns.items[*id];
        const char *name = node ? cut_name_in_query(plan, node, *id) : column->name;
        if (name && cut_sees_column(audience, column))
            json_array_append_new(columns, json_pack("{s:s,s:s}", "name", name, "type",
                                                     cut_type_name(column->type).text));
    }
    return columns;
}

/* The nodes that a query may reduce. */
static json_t *describe_tables(const cut_plan *plan, cut_audience audience) {
    json_t *tables = json_array();
    CUT_EACH(each, plan->nodes) {
        const cut_node *node = *each;
        if (!node->above || !cut_node_names_entities(node) || !cut_sees_node(audience, node))
            continue;
        json_array_append_new(
            tables, json_pack("{s:s,s:o,s:o}", "name", node->name, "key",
                              describe_columns(plan, node, &node->key.parts, audience), "columns",
                              describe_columns(plan, node, &node->stored, audience)));
    }
    return tables;
}

/* How much there is, so that a caller can choose sensible cuts and a slice. */
static void add_extent(const cut_store *store, cut_audience audience, json_t *catalog) {
    int64_t oldest_us = INT64_MAX;
    int64_t newest_us = INT64_MIN;
    int64_t rows = 0;
    CUT_EACH(node, cut_store_plan(store)->nodes) {
        if (!cut_sees_node(audience, *node)) continue;
        const cut_node_state *state = cut_store_node_state(store, *node);
        rows += cut_count_rows(state);
        newest_us = CUT_MAX(newest_us, state->newest_us);
        CUT_EACH(stream, state->streams) oldest_us = CUT_MIN(oldest_us, stream->oldest_us);
    }
    json_object_set_new(catalog, "oldest",
                        cut_json_time(oldest_us == INT64_MAX ? INT64_MIN : oldest_us));
    json_object_set_new(catalog, "newest", cut_json_time(newest_us));
    json_object_set_new(catalog, "rows", json_integer(rows));
    json_object_set_new(catalog, "is_sliced", json_boolean(cut_store_slice(store)));
}

/* Null unless retention has dropped rows that an earlier cut needs. */
static json_t *describe_earliest_cut(const cut_store *store, cut_audience audience) {
    cut_evaluator *evaluator = cut_evaluator_new(store, cut_store_plan(store), NULL, audience);
    int64_t earliest_us = cut_evaluator_earliest_cut(evaluator);
    cut_evaluator_free(evaluator);
    return cut_timestamp_fits(earliest_us) ? cut_json_time(earliest_us) : json_null();
}

static json_t *describe_catalog(cut_current_view current, cut_audience audience) {
    const cut_store *store = current.view->store;
    const cut_plan *plan = cut_store_plan(store);
    const cut_node *parent = cut_plan_parent(plan);
    json_t *catalog =
        json_pack("{s:s,s:s,s:o,s:o,s:s?,s:o,s:o}", "parent", parent->name, "grain",
                  parent->holds_events ? "event" : "entity", "key",
                  describe_columns(plan, NULL, &parent->key.parts, audience), "cut_date",
                  cut_json_time(plan->has_cut_date ? plan->cut_date_us : INT64_MIN), "timezone",
                  plan->cut_zone, "features", describe_features(plan, audience), "tables",
                  describe_tables(plan, audience));
    json_object_set_new(catalog, "ready", json_boolean(current.is_ready));
    json_object_set_new(catalog, "has_log", json_boolean(plan->log.folder));
    json_object_set_new(catalog, "earliest_cut", describe_earliest_cut(store, audience));
    add_extent(store, audience, catalog);
    return catalog;
}

void cut_answer_catalog(cut_exchange *exchange) {
    cut_current_view current = cut_take_current_view(exchange->service_status);
    if (!current.view) {
        cut_exchange_refuse(exchange, 503, CUT_NOT_OPEN_YET);
        return;
    }
    cut_error err;
    cut_audience audience;
    const cut_plan *plan = cut_store_plan(current.view->store);
    cut_audience_of(plan, true, exchange->role, &audience, &err) == CUT_OK
        ? cut_exchange_answer(exchange, describe_catalog(current, audience))
        : cut_exchange_refuse(exchange, 400, "%s", err.message);
    cut_view_release(current.view);
}

static cut_status find_output(const cut_plan *plan, cut_audience audience, const char *name,
                              cut_column_id *out, cut_error *err) {
    cut_suggestion suggestion = {.typed = name};
    CUT_EACH(id, plan->outputs) {
        *out = *id;
        if (strcmp(cut_plan_name(plan, *id), name) == 0)
            return cut_check_column_role(audience, &plan->columns.items[*id], err);
        if (cut_sees_column(audience, &plan->columns.items[*id]))
            cut_suggestion_consider(&suggestion, cut_plan_name(plan, *id));
    }
    cut_error_set(err, "there is no column %s", cut_quote(cut_bytes_of_text(name)).text);
    cut_suggestion_append(&suggestion, err);
    return CUT_BAD_REQUEST;
}

/* The addresses of sources and the names of other roles are the operator's to know. */
static void hide_from_role(json_t *steps) {
    for (size_t i = 0; i < json_array_size(steps); i++) {
        json_t *step = json_array_get(steps, i);
        json_object_del(step, "roles");
        if (strcmp(cut_json_member(step, "kind"), cut_column_kind_name(CUT_KIND_FIELD)) == 0)
            json_object_set_new(step, "formula", json_null());
    }
}

void cut_answer_lineage(cut_exchange *exchange) {
    static const char *const names[] = {"column", NULL};
    const cut_plan *plan = exchange->service_status->plan;
    cut_arguments arguments = {.values = exchange->arguments};
    const char *column = NULL;
    cut_column_id id = CUT_NO_COLUMN;
    cut_audience audience;
    cut_error err;
    cut_status status = cut_arguments_read_texts(&arguments, names, 1, &column, &err);
    if (status == CUT_OK) status = cut_audience_of(plan, true, exchange->role, &audience, &err);
    if (status == CUT_OK) status = find_output(plan, audience, column, &id, &err);
    cut_arena_free(&arguments.arena);
    if (status != CUT_OK) {
        cut_exchange_refuse(exchange, 400, "%s", err.message);
        return;
    }
    json_t *steps = cut_json_of_lineage(plan, id);
    if (exchange->role) hide_from_role(steps);
    cut_exchange_answer(exchange, json_pack("{s:o}", "steps", steps));
}
