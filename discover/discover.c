#include "discover/discover.h"

#include "base/json.h"
#include "discover/primary_key.h"
#include "discover/schema_report.h"
#include "discover/steps.h"
#include "discover/tree.h"
#include "discover/trial.h"
#include "discover/words.h"
#include "discover/yaml_text.h"

/* More would bury the grave ones. All are in the graph. */
enum { MOST_MINOR_DOUBTS_SAID = 10 };

static cut_status learn_schema(cut_found_schema *schema, const cut_discover_request *request,
                               cut_error *err) {
    cut_status status =
        request->connection ? cut_read_connection(schema, request->connection, err) : CUT_OK;
    if (status == CUT_OK) status = cut_find_tables(schema, request->uris, request->uri_count, err);
    CUT_EACH(table, schema->tables) {
        if (status == CUT_OK) status = cut_sample_table(schema, *table, err);
    }
    if (status != CUT_OK) return status;
    cut_settle_date_orders(schema);
    CUT_EACH(table, schema->tables) cut_choose_date_key(*table, schema->arena);
    cut_find_links(schema);
    cut_borrow_dates(schema);
    return CUT_OK;
}

/* Automatic features would add up postcodes, unless they are text. */
static void turn_codes_to_text(const cut_found_schema *schema) {
    CUT_EACH(table, schema->tables) {
        CUT_EACH(column, (*table)->columns) {
            if (column->type == CUT_INT && !column->is_linked && !column->is_read_by_label &&
                cut_name_is_identifier(column->name) &&
                strcmp(cut_last_word(column->name), "id") != 0 &&
                !(cut_has_plain_key(*table) &&
                  cut_parts_hold(&(*table)->keys.items[0].parts, column)))
                column->type = CUT_STRING;
        }
    }
}

static cut_status learn_columns(cut_found_schema *schema, cut_error *err) {
    cut_match_link_types(schema);
    CUT_EACH(table, schema->tables) {
        cut_find_secrets(*table, schema->arena);
        cut_find_known_times(*table, schema->arena);
    }
    turn_codes_to_text(schema);
    return cut_measure_rhythms(schema, err);
}

static cut_status check_has_entities(const cut_tree *tree, cut_error *err) {
    const cut_tree_node *parent = tree->nodes.items[0];
    if (parent->table->source) return CUT_OK;
    CUT_EACH(each, tree->nodes) {
        const cut_tree_node *node = *each;
        if (node->above == parent && !node->is_looked_up &&
            (node->link->parts.items[0]->values > 0 || cut_table_may_have_more(node->table)))
            return CUT_OK;
    }
    return CUT_FAIL(
        err, CUT_BAD_REQUEST,
        "no table lists each %s, and those that refer to one are empty or have no date; "
        "give a table, or another column, as --parent",
        parent->table->name);
}

static cut_status choose_tree(cut_found_schema *schema, const cut_discover_request *request,
                              cut_duration label_period, cut_tree *out, cut_error *err) {
    cut_target target;
    const cut_found_table *parent = NULL;
    cut_status status = cut_find_target(schema, request->label, &target, err);
    if (status == CUT_OK) status = cut_mark_static_tables(schema, request->static_tables, err);
    if (status == CUT_OK) status = cut_choose_parent(schema, request->parent, target, &parent, err);
    if (status != CUT_OK) return status;
    if (!parent->source && request->hops == 0)
        return CUT_FAIL(
            err, CUT_BAD_REQUEST,
            "no table lists the entities, so it takes a hop to find them; give --hops 1");
    if (target.column) target.column->is_read_by_label = true;
    status = learn_columns(schema, err);
    if (status != CUT_OK) return status;
    *out = cut_grow_tree(schema, parent, request->hops, target);
    out->label_period = label_period;
    cut_leave_out_undated(schema, out);
    cut_name_nodes(schema, out);
    status = check_has_entities(out, err);
    if (status == CUT_OK) status = cut_choose_label(schema, out, err);
    if (status == CUT_OK) cut_withhold_columns(schema, out);
    if (status == CUT_OK) status = cut_find_lookup_values(schema, out, err);
    return status;
}

static cut_status plan_tree(const cut_found_schema *schema, const cut_tree *tree, cut_plan **out,
                            cut_error *err) {
    cut_buffer text = {0};
    cut_write_graph(schema, tree, &text, &(cut_remarks){0});
    cut_status status = cut_plan_parse(cut_buffer_text(&text), "the graph",
                                       schema->graph_folder ? schema->graph_folder : ".", out, err);
    cut_buffer_free(&text);
    return status;
}

static bool plans_without_label(const cut_found_schema *schema, cut_tree *tree) {
    CUT_EACH(node, tree->nodes) (*node)->label = NULL;
    tree->fixed_label = NULL;
    cut_choose_features(schema, tree, CUT_NO_HISTORY);
    cut_plan *plan = NULL;
    bool plans = plan_tree(schema, tree, &plan, &(cut_error){0}) == CUT_OK;
    cut_plan_free(plan);
    return plans;
}

/* The user has not seen the graph, so its line would mean nothing. */
static void blame_label(cut_error *err) {
    cut_error cause = *err;
    const char *reason = strstr(cause.message, ": ");
    reason = reason ? reason + strlen(": ") : cause.message;
    cut_error_set(err, "--label: %.*s", (int)strcspn(reason, "\n"), reason);
}

/* Only the planner knows whether a label's fragment makes sense of the past, or of a single row. */
static cut_status plan_features(const cut_found_schema *schema, cut_tree *tree, cut_plan **out,
                                cut_error *err) {
    int history = tree->target.fragment ? CUT_HISTORY_OF_ROWS : CUT_NO_HISTORY;
    cut_status status = CUT_BAD_REQUEST;
    for (; status == CUT_BAD_REQUEST && history >= CUT_NO_HISTORY; history--) {
        cut_choose_features(schema, tree, (cut_label_history)history);
        status = plan_tree(schema, tree, out, err);
    }
    if (status != CUT_OK && tree->target.fragment && plans_without_label(schema, tree)) {
        blame_label(err);
    } else if (status != CUT_OK) {
        cut_error_prefix(err, "these tables give no sound graph; give fewer, or fewer --hops");
    }
    return status;
}

static void say_doubts(const cut_found_schema *schema, const cut_remarks *remarks,
                       size_t most_minor) {
    size_t minor = 0;
    CUT_EACH(remark, *remarks) {
        minor += remark->doubt == CUT_MINOR_DOUBT;
        if (remark->doubt != CUT_NO_DOUBT && minor <= most_minor)
            cut_warn(schema->observer, "%s", cut_printable(schema->arena, remark->text));
    }
    if (minor > most_minor)
        cut_warn(schema->observer, "the graph has %zu more, each marked CHECK", minor - most_minor);
}

/* A file, a key or a date that could not be read is often why a flag cannot be followed. */
static void say_what_was_learnt(const cut_found_schema *schema) {
    cut_remarks doubts = schema->remarks;
    CUT_EACH(table, schema->tables) {
        CUT_EACH(column, (*table)->columns) {
            CUT_EACH(remark, column->remarks)
                CUT_REMARK(schema->arena, doubts, remark->doubt, "%s.%s: %s", (*table)->name,
                           column->name, remark->text);
        }
    }
    say_doubts(schema, &doubts, SIZE_MAX);
}

cut_status cut_discover(const cut_discover_request *request, cut_buffer *out, cut_error *err) {
    cut_arena arena = {0};
    cut_found_schema schema = {
        .graph_folder = request->graph_folder, .observer = request->observer, .arena = &arena};
    cut_tree tree = {0};
    cut_remarks doubts = {0};
    cut_plan *plan = NULL;
    cut_duration label_period = {0};
    cut_status status = request->label_period
                            ? cut_duration_parse(request->label_period, &label_period, err)
                            : CUT_OK;
    if (status != CUT_OK) cut_error_prefix(err, "--label-period");
    if (status == CUT_OK) status = learn_schema(&schema, request, err);
    if (status == CUT_OK) status = choose_tree(&schema, request, label_period, &tree, err);
    if (status == CUT_OK) status = plan_features(&schema, &tree, &plan, err);
    if (status == CUT_OK) status = cut_try_graph(&schema, &tree, plan, err);
    cut_plan_free(plan);
    if (status == CUT_OK) {
        cut_write_graph(&schema, &tree, out, &doubts);
        say_doubts(&schema, &doubts, MOST_MINOR_DOUBTS_SAID);
    }
    if (status != CUT_OK && status != CUT_CANCELLED) say_what_was_learnt(&schema);
    cut_arena_free(&arena);
    return status;
}

/* As --parent would name it. */
static json_t *suggest_parent(cut_found_schema *schema) {
    const cut_found_table *parent = NULL;
    if (cut_choose_parent(schema, NULL, (cut_target){0}, &parent, &(cut_error){0}) != CUT_OK)
        return json_null();
    CUT_EACH(link, schema->links) {
        if (!parent->source && link->to == parent) return cut_json_text(link->parts.items[0]->name);
    }
    return cut_json_text(parent->name);
}

cut_status cut_discover_schema(const cut_discover_request *request, json_t **out, cut_error *err) {
    cut_arena arena = {0};
    cut_found_schema schema = {
        .graph_folder = request->graph_folder, .observer = request->observer, .arena = &arena};
    cut_status status = learn_schema(&schema, request, err);
    if (status == CUT_OK) {
        say_what_was_learnt(&schema);
        *out = cut_json_of_schema(&schema);
        json_object_set_new(*out, "parent", suggest_parent(&schema));
    }
    cut_arena_free(&arena);
    return status;
}
