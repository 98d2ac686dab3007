/* A plan is described once, as JSON; the text is that JSON laid out for a reader. */
#include "graph/describe.h"

#include "base/timestamp.h"

#include <jansson.h>

static const char *const role_names[] = {"parent", "reduced", "looked up", "expanded"};

typedef struct {
    const cut_plan *plan;
    json_t *steps;
    cut_buffer text; /* Of the step being written. */
} step_writer;

static void end_step(step_writer *writer, const char *kind) {
    json_array_append_new(
        writer->steps, json_pack("{ssss}", "step", kind, "text", cut_buffer_text(&writer->text)));
    writer->text.size = 0;
}

static void add_computed(step_writer *writer, const char *kind, const cut_computed_list *list) {
    CUT_EACH(computed, *list) {
        cut_buffer_printf(&writer->text, "%s = ", cut_plan_name(writer->plan, computed->id));
        cut_expression_describe(writer->plan, computed->expression, &writer->text);
        end_step(writer, kind);
    }
}

static void add_reductions(step_writer *writer, const char *kind, const cut_reductions *list) {
    CUT_EACH(output, list->outputs) {
        cut_buffer_printf(&writer->text, "%s = ", cut_plan_name(writer->plan, output->id));
        cut_expression_describe(writer->plan, output->expression, &writer->text);
        int64_t window_us = 0;
        CUT_EACH(aggregate, list->aggregates) {
            if (aggregate->window_us && cut_expression_reads(output->expression, aggregate->id))
                window_us =
                    window_us && window_us != aggregate->window_us ? -1 : aggregate->window_us;
        }
        bool is_days = window_us % CUT_DAY_US == 0;
        if (window_us > 0)
            cut_buffer_printf(&writer->text, ", within %ld%s",
                              (long)(window_us / (is_days ? CUT_DAY_US : CUT_SECOND_US)),
                              is_days ? "d" : "s");
        end_step(writer, kind);
    }
}

static void add_filters(step_writer *writer, const char *kind, const cut_filter_list *list) {
    CUT_EACH(filter, *list) {
        cut_expression_describe(writer->plan, *filter, &writer->text);
        end_step(writer, kind);
    }
}

static void add_load(step_writer *writer, const cut_node *node) {
    if (!cut_node_has_source(node)) {
        cut_buffer_add_text(&writer->text, "the keys that the nodes below have before the cut");
        end_step(writer, "load");
    }
    CUT_EACH(address, node->source.addresses) {
        /* What comes before an @ may be a password. */
        const char *scheme = strstr(address->uri, "://");
        const char *secret_end = scheme ? strrchr(scheme, '@') : NULL;
        cut_buffer_printf(&writer->text, "%s%s", secret_end ? "..." : "",
                          secret_end ? secret_end : address->uri);
        if (address->until_us != INT64_MAX)
            cut_buffer_printf(&writer->text, " until %s", cut_time_text_of(address->until_us).text);
        CUT_EACH(field, node->source.fields)
            cut_buffer_printf(&writer->text, "%s %s",
                              field == node->source.fields.items ? ":" : ",", field->name);
        end_step(writer, "load");
    }
}

static void add_time(step_writer *writer, const cut_node *node) {
    const cut_plan *plan = writer->plan;
    const char *before = plan->closed == CUT_CLOSED_RIGHT ? "<=" : "<";
    bool is_windowed = node->role == CUT_REDUCED || node->role == CUT_EXPANDED;
    if (cut_node_has_source(node) && cut_node_replaces(node)) {
        cut_buffer_printf(&writer->text, "the latest record of each %s",
                          cut_plan_name(plan, node->primary_key.id));
        if (cut_node_clock(node) != CUT_NO_COLUMN)
            cut_buffer_printf(&writer->text, " with %s %s cut",
                              cut_plan_name(plan, cut_node_clock(node)), before);
        if (node->above && node->as_of_event)
            cut_buffer_printf(&writer->text, " and <= %s",
                              cut_plan_name(plan, node->above->date_key));
        end_step(writer, "choose");
    }
    if (node->date_key != CUT_NO_COLUMN && (is_windowed || node->version_key != CUT_NO_COLUMN)) {
        if (is_windowed && plan->compute_period.us) {
            cut_buffer_printf(&writer->text, "cut - %s %s ", plan->compute_period.spelling,
                              plan->closed == CUT_CLOSED_LEFT ? "<=" : "<");
        }
        cut_buffer_printf(&writer->text, "%s %s cut", cut_plan_name(plan, node->date_key), before);
        end_step(writer, "window");
    }
    if (node->known_key == CUT_NO_COLUMN) return;
    cut_buffer_printf(&writer->text, "%s %s cut", cut_plan_name(plan, node->known_key), before);
    end_step(writer, "known");
}

static void add_label_window(step_writer *writer, const cut_node *node) {
    const cut_plan *plan = writer->plan;
    cut_buffer_printf(&writer->text, "cut %s %s %s cut + %s",
                      plan->closed == CUT_CLOSED_LEFT ? "<=" : "<",
                      cut_plan_name(plan, cut_node_label_clock(node)->date_key),
                      plan->closed == CUT_CLOSED_RIGHT ? "<=" : "<", plan->label_period.spelling);
    end_step(writer, "label window");
}

static json_t *describe_steps(const cut_plan *plan, const cut_node *node) {
    step_writer writer = {plan, json_array(), {0}};
    add_load(&writer, node);
    add_computed(&writer, "annotate", &node->annotations);
    const cut_expression *deleted = node->deleted;
    add_filters(&writer, "deleted",
                &(cut_filter_list){.items = &deleted, .count = deleted != NULL});
    add_filters(&writer, "filter", &node->filters);
    add_time(&writer, node);
    CUT_EACH(child, node->below) {
        cut_buffer_printf(&writer.text, "%s (%s) on %s = %s", (*child)->name,
                          role_names[(*child)->role], cut_plan_name(plan, (*child)->above_key.id),
                          cut_plan_name(plan, (*child)->key.id));
        end_step(&writer, "join");
    }
    add_computed(&writer, "then annotate", &node->post_join_annotations);
    add_filters(&writer, "then filter", &node->post_join_filters);
    add_reductions(&writer, "reduce", &node->features);
    if (node->labels.outputs.count > 0) add_label_window(&writer, node);
    add_reductions(&writer, "label", &node->labels);
    cut_buffer_free(&writer.text);
    return writer.steps;
}

static json_t *describe_node(const cut_plan *plan, const cut_node *node, const char *slice) {
    json_t *described =
        json_pack("{sssssss s?so}", "name", node->name, "prefix", node->prefix, "role",
                  role_names[node->role], "above", node->above ? node->above->name : NULL, "steps",
                  describe_steps(plan, node));
    if (slice) {
        const char *why = cut_node_why_whole(node);
        json_object_set_new(described, "sliced", json_boolean(!why));
        json_object_set_new(described, "why_whole", why ? json_string(why) : json_null());
    }
    return described;
}

static json_t *describe_plan(const cut_plan *plan, const char *slice) {
    json_t *nodes = json_array();
    json_t *outputs = json_array();
    json_t *notes = json_array();
    CUT_EACH(each, plan->nodes) {
        const cut_node *node = *each;
        json_array_append_new(nodes, describe_node(plan, node, slice));
        if (cut_node_has_source(node) && cut_node_replaces(node) &&
            cut_node_clock(node) == CUT_NO_COLUMN) {
            json_array_append_new(
                notes, json_sprintf("%s has no date_key, so its later rows show at earlier cuts",
                                    node->name));
        }
    }
    CUT_EACH(id, plan->outputs) {
        const cut_plan_column *column = &plan->columns.items[*id];
        json_array_append_new(outputs,
                              json_pack("{sssssb}", "name", column->name, "type",
                                        cut_type_name(column->type), "label", column->is_label));
    }
    return json_pack("{ss?sososo}", "slice", slice, "nodes", nodes, "outputs", outputs, "notes",
                     notes);
}

static const char *text_of(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static void lay_out_node(const json_t *node, const char *slice, cut_buffer *out) {
    cut_buffer_printf(out, "%s (%s)\n", text_of(node, "name"), text_of(node, "role"));
    const char *why = text_of(node, "why_whole");
    if (slice)
        cut_buffer_printf(out, "  %-14s%s%s\n", "slice", why ? "kept whole: " : "sliced to ",
                          why ? why : slice);
    const json_t *steps = json_object_get(node, "steps");
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *step = json_array_get(steps, i);
        cut_buffer_printf(out, "  %-14s%s\n", text_of(step, "step"), text_of(step, "text"));
    }
    cut_buffer_add_byte(out, '\n');
}

static void lay_out(const json_t *plan, const char *slice, cut_buffer *out) {
    const json_t *nodes = json_object_get(plan, "nodes");
    for (size_t i = 0; i < json_array_size(nodes); i++)
        lay_out_node(json_array_get(nodes, i), slice, out);
    cut_buffer_add_text(out, "output\n");
    const json_t *outputs = json_object_get(plan, "outputs");
    for (size_t i = 0; i < json_array_size(outputs); i++) {
        const json_t *column = json_array_get(outputs, i);
        cut_buffer_printf(out, "  %-13s %s%s\n", text_of(column, "type"), text_of(column, "name"),
                          json_is_true(json_object_get(column, "label")) ? " (label)" : "");
    }
    const json_t *notes = json_object_get(plan, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++) {
        cut_buffer_printf(out, "%snote: %s\n", i ? "" : "\n",
                          json_string_value(json_array_get(notes, i)));
    }
}

void cut_plan_describe(const cut_plan *plan, const char *slice, cut_describe_format format,
                       cut_buffer *out) {
    json_t *described = describe_plan(plan, slice);
    if (format == CUT_DESCRIBE_TEXT) {
        lay_out(described, slice, out);
    } else {
        char *text = json_dumps(described, JSON_INDENT(2));
        CUT_ASSERT(text);
        cut_buffer_printf(out, "%s\n", text);
        free(text);
    }
    json_decref(described);
}
