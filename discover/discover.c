#include "discover/discover.h"

#include "discover/primary_key.h"
#include "discover/steps.h"
#include "discover/tree.h"
#include "discover/words.h"
#include "discover/yaml_text.h"
#include "graph/plan.h"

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
    return CUT_OK;
}

/* Automatic features would add up postcodes, unless they are text. */
static void turn_codes_to_text(const cut_found_schema *schema) {
    CUT_EACH(table, schema->tables) {
        CUT_EACH(column, (*table)->columns) {
            if (column->type == CUT_INT && !column->is_linked &&
                cut_name_is_identifier(column->name) &&
                strcmp(cut_last_word(column->name), "id") != 0 &&
                !(cut_has_plain_key(*table) &&
                  cut_parts_hold(&(*table)->keys.items[0].parts, column)))
                column->type = CUT_STRING;
        }
    }
}

static cut_status choose_tree(cut_found_schema *schema, const cut_discover_request *request,
                              cut_tree *out, cut_error *err) {
    cut_target target;
    const cut_found_table *parent = NULL;
    cut_status status = cut_find_target(schema, request->label, &target, err);
    if (status == CUT_OK) status = cut_choose_parent(schema, request->parent, target, &parent, err);
    if (status != CUT_OK) return status;
    if (!parent->source && request->hops == 0)
        return CUT_FAIL(
            err, CUT_BAD_REQUEST,
            "no table lists the entities, so it takes a hop to find them; give --hops 1");
    cut_match_link_types(schema);
    turn_codes_to_text(schema);
    *out = cut_grow_tree(schema, parent, request->hops, target);
    out->label_table = target.table;
    cut_leave_out_undated(schema, out);
    cut_name_nodes(schema, out);
    return cut_choose_label(schema, out, target, err);
}

static cut_status check_graph(const char *text, cut_error *err) {
    cut_plan *plan = NULL;
    cut_status status = cut_plan_parse(text, "the graph", ".", &plan, err);
    cut_plan_free(plan);
    if (status != CUT_OK)
        cut_error_prefix(err, "these tables give no sound graph; give fewer, or fewer --hops");
    return status;
}

static void say_doubts(const cut_found_schema *schema, const cut_remarks *remarks) {
    CUT_EACH(remark, *remarks) {
        if (remark->is_doubt)
            cut_warn(schema->observer, "%s", cut_printable(schema->arena, remark->text));
    }
}

/* A file, a key or a date that could not be read is often why a flag cannot be followed. */
static void say_what_was_learnt(const cut_found_schema *schema) {
    cut_remarks doubts = schema->remarks;
    CUT_EACH(table, schema->tables) {
        CUT_EACH(column, (*table)->columns) {
            CUT_EACH(remark, column->remarks)
                CUT_REMARK(schema->arena, doubts, remark->is_doubt, "%s.%s: %s", (*table)->name,
                           column->name, remark->text);
        }
    }
    say_doubts(schema, &doubts);
}

cut_status cut_discover(const cut_discover_request *request, cut_buffer *out, cut_error *err) {
    cut_arena arena = {0};
    cut_found_schema schema = {
        .graph_folder = request->graph_folder, .observer = request->observer, .arena = &arena};
    cut_tree tree = {0};
    cut_remarks doubts = {0};
    cut_status status = learn_schema(&schema, request, err);
    if (status == CUT_OK) status = choose_tree(&schema, request, &tree, err);
    if (status == CUT_OK) {
        cut_write_graph(&schema, &tree, out, &doubts);
        status = check_graph(cut_buffer_text(out), err);
    }
    if (status == CUT_OK) say_doubts(&schema, &doubts);
    if (status != CUT_OK && status != CUT_CANCELLED) say_what_was_learnt(&schema);
    cut_arena_free(&arena);
    return status;
}
