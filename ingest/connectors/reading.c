#include "ingest/connectors/reading.h"

#include "graph/conditions.h"

json_t *cut_json_of_value(cut_type type, cut_cell value) {
    switch (type) {
    case CUT_BOOL: return json_boolean(value.integer);
    case CUT_FLOAT: return json_real(value.real);
    case CUT_STRING: return json_stringn(value.string->bytes, value.string->size);
    default: return json_integer(value.integer);
    }
}

static json_t *list_paths(const cut_field *field) {
    json_t *paths = json_array();
    for (size_t i = 0; i < cut_field_path_count(field); i++)
        json_array_append_new(paths, json_string(cut_field_path_at(field, i)));
    return paths;
}

/* Each path once, in the graph's order. */
static json_t *list_columns(const cut_node *node) {
    json_t *columns = json_array();
    json_t *listed = json_object();
    CUT_EACH(field, node->source.fields) {
        for (size_t i = 0; field->origin != CUT_FROM_ITEM && i < cut_field_path_count(field); i++) {
            const char *path = cut_field_path_at(field, i);
            if (!json_object_get(listed, path)) json_array_append_new(columns, json_string(path));
            json_object_set_new(listed, path, json_true());
        }
    }
    json_decref(listed);
    return columns;
}

static json_t *list_required(const cut_node *node) {
    json_t *groups = json_array();
    CUT_EACH(field, node->source.fields) {
        if (!field->is_optional && field->origin != CUT_FROM_ITEM)
            json_array_append_new(groups, list_paths(field));
    }
    return groups;
}

static json_t *list_from_now_on(const cut_node *node) {
    json_t *paths = json_array();
    CUT_EACH(field, node->source.fields) {
        for (size_t i = 0; field->is_from_now_on && i < cut_field_path_count(field); i++)
            json_array_append_new(paths, json_string(cut_field_path_at(field, i)));
    }
    return paths;
}

static json_t *list_conditions(const cut_feed_setup *setup) {
    const cut_source_address *address =
        &setup->node->source.addresses.items[setup->options.address];
    cut_arena arena = {0};
    cut_conditions conditions = cut_source_conditions(setup->plan, setup->node, address, &arena);
    json_t *listed = json_array();
    CUT_EACH(condition, conditions) {
        const cut_field *field = condition->field;
        json_t *values = json_array();
        CUT_EACH(value, condition->values)
            json_array_append_new(values, cut_json_of_value(field->type, *value));
        json_array_append_new(listed, json_pack("{s:s,s:s,s:s,s:o,s:b}", "column", field->path,
                                                "type", cut_type_name(field->type).text, "operator",
                                                condition->test, "values", values, "keeps_null",
                                                condition->keeps_null));
    }
    cut_arena_free(&arena);
    return listed;
}

static json_t *list_marks(const cut_feed_setup *setup) {
    json_t *marks = json_array();
    CUT_EACH(stream, *setup->streams) {
        if (!cut_feed_owns(setup, stream) || !cut_is_connector_stream(stream)) continue;
        json_array_append_new(marks, json_pack("{s:s,s:I,s:I,s:s,s:b}", "name", stream->name,
                                               "number", (json_int_t)stream->number, "next",
                                               (json_int_t)stream->next, "resume",
                                               stream->resume + strlen(CUT_CONNECTOR_RESUME),
                                               "is_retired", stream->is_retired));
    }
    return marks;
}

json_t *cut_reading_of_all(size_t most_rows, size_t memory_bytes) {
    return json_pack("{s:s,s:n,s:[],s:[],s:b,s:b,s:b,s:I,s:I}", "action", "read", "columns",
                     "conditions", "marks", "replaces", false, "replays", false, "follows", false,
                     "most_rows", (json_int_t)most_rows, "memory_bytes", (json_int_t)memory_bytes);
}

json_t *cut_reading_of_node(const cut_feed_setup *setup) {
    const cut_source_options *options = &setup->options;
    json_t *reading = cut_reading_of_all(options->batch_rows, options->memory_bytes / 2);
    json_object_set_new(reading, "is_survey", json_boolean(options->survey != NULL));
    if (options->survey) return reading;
    json_object_update_new(reading, json_pack("{s:o,s:o,s:o,s:b,s:b,s:b}", "columns",
                                              list_columns(setup->node), "conditions",
                                              list_conditions(setup), "marks", list_marks(setup),
                                              "replaces", cut_node_replaces(setup->node), "replays",
                                              options->replays || options->retries, "follows",
                                              options->follow_ms > 0));
    json_object_update_new(reading, json_pack("{s:s,s:o,s:b,s:b}", "node", setup->node->name,
                                              "required", list_required(setup->node), "is_dated",
                                              cut_node_event_time(setup->node) != CUT_NO_COLUMN,
                                              "is_snapshot", cut_node_is_snapshot(setup->node)));
    json_object_update_new(reading, json_pack("{s:b,s:b}", "keeps_both", options->keeps_both,
                                              "rebuilds", options->replaced != NULL));
    json_object_set_new(reading, "from_now_on", list_from_now_on(setup->node));
    return reading;
}
