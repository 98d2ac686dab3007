#include "graph/explain/describe.h"

#include "graph/explain/columns.h"
#include "graph/explain/costs.h"
#include "graph/explain/json.h"
#include "graph/secrets.h"

static json_t *describe_pushdown(const cut_node *node) {
    if (!cut_node_has_source(node)) return json_null();
    cut_arena arena = {0};
    json_t *fields = json_array();
    json_t *filters = json_array();
    CUT_EACH(field, node->source.fields)
        json_array_append_new(fields, json_string(cut_field_path(field, &arena)));
    CUT_EACH(step, node->steps) {
        if (step->is_at_ingest && strcmp(step->kind, "filter") == 0)
            json_array_append_new(filters, json_string(step->text));
    }
    cut_arena_free(&arena);
    return json_pack("{s:o,s:o}", "fields", fields, "filters", filters);
}

static json_t *describe_node(const cut_plan *plan, const cut_node *node) {
    json_t *steps = json_array();
    CUT_EACH(step, node->steps)
        json_array_append_new(steps, json_pack("{s:s,s:s,s:s}", "stage", cut_step_stage(step),
                                               "step", step->kind, "text", step->text));
    const char *why = cut_node_why_whole(node);
    return json_pack("{s:s,s:s,s:s,s:s?,s:o,s:b,s:s?,s:o,s:o}", "name", node->name, "prefix",
                     node->prefix, "role", cut_role_name(node->role), "above",
                     node->above ? node->above->name : NULL, "roles",
                     cut_json_of_names(&plan->roles, node->readers), "sliced", !why, "why_whole",
                     why, "pushed_down", describe_pushdown(node), "steps", steps);
}

static json_t *describe_replay(const cut_replay *replay) {
    if (!replay->release) return json_null();
    json_t *differences = json_array();
    CUT_EACH(difference, replay->differences)
        json_array_append_new(differences, json_string(*difference));
    return json_pack("{s:s,s:o}", "release", replay->release, "differences", differences);
}

static bool borrows_or_lends_date(const cut_node *node) {
    bool does = node->date_lookup != NULL;
    for (const cut_node *above = node->above; above; above = above->above)
        does |= above->date_lookup == node;
    return does;
}

/* The rows of an undated child are taken to come with the row above, which a lookup's do not. */
static bool shows_later_rows(const cut_node *node) {
    bool is_timed = cut_node_clock(node) != CUT_NO_COLUMN || node->known_key != CUT_NO_COLUMN;
    if (is_timed || borrows_or_lends_date(node) || node->is_static || !cut_node_has_rows(node))
        return false;
    return cut_node_replaces(node) || node->above->role == CUT_LOOKED_UP;
}

static json_t *describe_plan(const cut_plan *plan, const char *slice) {
    json_t *nodes = json_array();
    json_t *outputs = json_array();
    json_t *notes = json_array();
    CUT_EACH(each, plan->nodes) {
        const cut_node *node = *each;
        json_array_append_new(nodes, describe_node(plan, node));
        if (shows_later_rows(node))
            json_array_append_new(
                notes, json_sprintf("%s has no date_key, so its later rows show at earlier cuts",
                                    node->name));
    }
    CUT_EACH(id, plan->outputs) json_array_append_new(outputs, cut_json_of_column(plan, *id));
    return json_pack("{s:s,s:s?,s:o,s:o,s:o,s:o,s:o}", "digest", plan->digest.text, "slice", slice,
                     "nodes", nodes, "outputs", outputs, "costs", cut_json_of_costs(plan), "notes",
                     notes, "replay", describe_replay(&plan->replay));
}

static void lay_out_node(const json_t *node, const char *slice, cut_buffer *out) {
    cut_buffer_printf(out, "%s (%s)", cut_json_member(node, "name"), cut_json_member(node, "role"));
    cut_lay_out_marks(node, out);
    cut_buffer_add_byte(out, '\n');
    const json_t *steps = json_object_get(node, "steps");
    const char *last_stage = "";
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *step = json_array_get(steps, i);
        const char *stage = cut_json_member(step, "stage");
        const char *kind = cut_json_member(step, "step");
        cut_buffer_printf(out, "  %-8s%-14s", strcmp(stage, last_stage) == 0 ? "" : stage, kind);
        if (slice && strcmp(kind, "slice") == 0 && !cut_json_member(node, "why_whole"))
            cut_buffer_printf(out, "sliced to %s ", slice);
        cut_buffer_printf(out, "%s\n", cut_json_member(step, "text"));
        last_stage = stage;
    }
    cut_buffer_add_byte(out, '\n');
}

static void lay_out_lines(const char *heading, const json_t *lines, cut_buffer *out) {
    for (size_t i = 0; i < json_array_size(lines); i++)
        cut_buffer_printf(out, "%s%s\n", heading, json_string_value(json_array_get(lines, i)));
}

static void lay_out(const json_t *plan, const char *slice, cut_buffer *out) {
    const json_t *nodes = json_object_get(plan, "nodes");
    for (size_t i = 0; i < json_array_size(nodes); i++)
        lay_out_node(json_array_get(nodes, i), slice, out);
    cut_buffer_add_text(out, "output\n");
    const json_t *outputs = json_object_get(plan, "outputs");
    for (size_t i = 0; i < json_array_size(outputs); i++) {
        const json_t *column = json_array_get(outputs, i);
        cut_buffer_printf(out, "  %-13s %s", cut_json_member(column, "type"),
                          cut_json_member(column, "name"));
        cut_lay_out_marks(column, out);
        cut_buffer_add_byte(out, '\n');
    }
    cut_buffer_add_byte(out, '\n');
    cut_lay_out_costs(json_object_get(plan, "costs"), out);
    lay_out_lines("note: ", json_object_get(plan, "notes"), out);
    cut_buffer_printf(out, "digest: %s\n", cut_json_member(plan, "digest"));
    const json_t *replay = json_object_get(plan, "replay");
    if (json_is_null(replay)) return;
    const json_t *differences = json_object_get(replay, "differences");
    cut_buffer_printf(out, "replay: %s the plan that release %s saved\n",
                      json_array_size(differences) > 0 ? "differs from" : "the same as",
                      cut_json_member(replay, "release"));
    lay_out_lines("  ", differences, out);
}

static json_t *list_sources(const cut_node *node) {
    cut_arena arena = {0};
    json_t *sources = json_array();
    CUT_EACH(address, node->source.addresses)
        json_array_append_new(sources, json_string(cut_shown_address(address->uri, &arena)));
    cut_arena_free(&arena);
    return sources;
}

/* Only programs have a use for these. */
static void add_columns(const cut_plan *plan, json_t *described) {
    json_object_set_new(described, "grain",
                        json_string(cut_plan_has_events(plan) ? "event" : "entity"));
    json_object_set_new(described, "columns", cut_json_of_columns(plan));
    for (size_t i = 0; i < plan->outputs.count; i++)
        json_object_set_new(json_array_get(json_object_get(described, "outputs"), i), "id",
                            json_integer(plan->outputs.items[i]));
    CUT_EACH(each, plan->nodes) {
        const cut_node *node = *each;
        cut_column_id date = node->date_lookup ? node->date_in_lookup : node->date_key;
        json_object_update_new(
            json_array_get(json_object_get(described, "nodes"), (size_t)(each - plan->nodes.items)),
            json_pack("{s:o,s:o,s:o,s:o,s:o}", "sources", list_sources(node), "primary_key",
                      cut_json_of_ids(&node->primary_key.parts), "from",
                      cut_json_of_ids(&node->above_key.parts), "to",
                      cut_json_of_ids(&node->key.parts), "date_key",
                      date == CUT_NO_COLUMN ? json_null() : json_integer(date)));
    }
}

void cut_plan_describe(const cut_plan *plan, const char *slice, bool as_json, cut_buffer *out) {
    json_t *described = describe_plan(plan, slice);
    if (as_json) add_columns(plan, described);
    as_json ? cut_json_append(described, out) : lay_out(described, slice, out);
    json_decref(described);
}
