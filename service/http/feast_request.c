#include "service/http/feast_request.h"

#include "base/key_text.h"
#include "base/suggest.h"

#define FULL_NAMES "full_feature_names"
#define VIEW_METADATA "include_feature_view_version_metadata"

static cut_quoted quote(const char *text) { return cut_quote(cut_bytes_of_text(text)); }

static cut_status check_graph(const cut_arguments *arguments, cut_error *err) {
    const cut_plan *plan = arguments->plan;
    cut_status status = cut_audience_of(plan, false, arguments->role, &(cut_audience){0}, err);
    if (status != CUT_OK) return status;
    bool has_one_row = !cut_plan_has_events(plan);
    CUT_EACH(child, cut_plan_parent(plan)->below) has_one_row &= !cut_node_multiplies(*child);
    if (has_one_row) return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_REQUEST,
                    "Feast needs one row for each entity, and the graph %s; use /v1/features",
                    cut_plan_has_events(plan) ? "has one for each event" : "expands its parent");
}

/* Feast's client sends every switch that it has, so a newer one's are ignored while they are off.
 */
static cut_status check_names(json_t *body, cut_error *err) {
    static const char *const names[] = {"entities", "features", FULL_NAMES, VIEW_METADATA,
                                        "cut",      "stale",    "max_age",  NULL};
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(body, name, value) {
        if (json_is_null(value) || json_is_false(value)) continue;
        if (strcmp(name, "feature_service") == 0)
            return CUT_FAIL(err, CUT_BAD_REQUEST,
                            "only Feast's registry knows the features of a feature service; list "
                            "them, each as VIEW:FEATURE");
        if (cut_choose("parameter", name, names, err) < 0) return CUT_BAD_REQUEST;
    }
    return CUT_OK;
}

static cut_status read_switch(const json_t *body, const char *name, bool *out, cut_error *err) {
    const json_t *value = json_object_get(body, name);
    *out = json_is_true(value);
    if (!value || json_is_null(value) || json_is_boolean(value)) return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_REQUEST, "%s must be true or false", name);
}

static cut_status read_feature(const char *reference, const char *view, json_t *seen,
                               const char **out, cut_error *err) {
    size_t size = strlen(view);
    if (strncmp(reference, view, size) != 0 || reference[size] != ':')
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "%s is not of the feature view %s, which is the graph's parent and its "
                        "only one; write %s:FEATURE",
                        quote(reference).text, view, view);
    if (json_object_get(seen, reference))
        return CUT_FAIL(err, CUT_BAD_REQUEST, "%s is asked for twice; ask once",
                        quote(reference).text);
    json_object_set_new(seen, reference, json_true());
    *out = reference + size + 1;
    return CUT_OK;
}

static cut_status read_features(cut_arguments *arguments, cut_feast_request *out, cut_error *err) {
    const json_t *references = json_object_get(arguments->values, "features");
    if (json_array_size(references) == 0)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "the request needs `features`: a list of one or more, each as %s:FEATURE",
                        out->view);
    json_t *seen = json_object();
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < json_array_size(references); i++) {
        const char *reference = json_string_value(json_array_get(references, i));
        const char *name = NULL;
        status = reference ? read_feature(reference, out->view, seen, &name, err)
                           : CUT_FAIL(err, CUT_BAD_REQUEST, "each of `features` must be text");
        CUT_ARENA_PUSH(&arguments->arena, out->lookup.columns, name);
    }
    json_decref(seen);
    return status;
}

/* As in a spine, a part of the key may be named with or without its prefix. Feast ignores the other
 * columns of `entities`, and so does this. */
static cut_status find_join_keys(cut_arguments *arguments, cut_feast_request *out, cut_error *err) {
    const json_t *entities = json_object_get(arguments->values, "entities");
    const cut_node *parent = cut_plan_parent(arguments->plan);
    CUT_EACH(id, parent->key.parts) {
        const char *prefixed = cut_plan_name(arguments->plan, *id);
        const char *bare = prefixed + strlen(parent->prefix) + 1;
        const char *name = json_object_get(entities, prefixed) ? prefixed : bare;
        json_t *values = json_object_get(entities, name);
        if (!json_is_array(values))
            return CUT_FAIL(err, CUT_BAD_REQUEST,
                            "`entities` needs a list for the join key %s, or %s", bare, prefixed);
        CUT_ARENA_PUSH(&arguments->arena, out->join_keys, (cut_join_key){name, values});
        if (json_array_size(values) != json_array_size(out->join_keys.items[0].values))
            return CUT_FAIL(err, CUT_BAD_REQUEST,
                            "%s and %s differ in length; give each a value for every entity",
                            out->join_keys.items[0].name, name);
    }
    return CUT_OK;
}

static cut_status read_part(const cut_join_key *key, cut_arena *arena, cut_column *out,
                            cut_error *err) {
    size_t rows = json_array_size(key->values);
    *out = cut_column_of_nulls(arena, CUT_NO_COLUMN, CUT_STRING, rows);
    for (size_t row = 0; row < rows; row++) {
        const json_t *value = json_array_get(key->values, row);
        const char *text = json_is_integer(value)
                               ? cut_arena_printf(arena, "%lld", json_integer_value(value))
                               : json_string_value(value);
        if (!text)
            return CUT_FAIL(err, CUT_BAD_REQUEST, "entity %zu: %s must be text or a whole number",
                            row + 1, key->name);
        out->cells[row].string = cut_string_new(arena, text, strlen(text));
        out->nulls[row] = 0;
    }
    return CUT_OK;
}

static cut_status read_keys(cut_feast_request *request, cut_arena *arena, cut_error *err) {
    size_t width = request->join_keys.count;
    cut_batch parts = {json_array_size(request->join_keys.items[0].values), width,
                       CUT_ARRAY(arena, cut_column, width)};
    cut_status status = cut_check_key_count(parts.rows, err);
    for (size_t i = 0; status == CUT_OK && i < width; i++)
        status = read_part(&request->join_keys.items[i], arena, &parts.columns[i], err);
    if (status != CUT_OK) return status;
    cut_column texts = width > 1 ? cut_key_text_join(&parts, CUT_NO_COLUMN, arena) : *parts.columns;
    for (size_t row = 0; row < parts.rows; row++) {
        const cut_string *text = texts.cells[row].string;
        CUT_ARENA_PUSH(arena, request->lookup.keys, cut_arena_copy(arena, text->bytes, text->size));
    }
    return CUT_OK;
}

cut_status cut_feast_request_read(cut_arguments *arguments, cut_feast_request *out,
                                  cut_error *err) {
    json_t *body = arguments->values;
    *out = (cut_feast_request){.view = cut_plan_parent(arguments->plan)->name};
    cut_status status = check_graph(arguments, err);
    if (status == CUT_OK) status = check_names(body, err);
    if (status == CUT_OK) status = read_switch(body, FULL_NAMES, &out->has_full_names, err);
    if (status == CUT_OK) status = read_switch(body, VIEW_METADATA, &out->wants_view_metadata, err);
    if (status == CUT_OK) status = find_join_keys(arguments, out, err);
    if (status == CUT_OK) status = cut_arguments_start_lookup(arguments, &out->lookup, err);
    if (status == CUT_OK) status = read_keys(out, &arguments->arena, err);
    return status == CUT_OK ? read_features(arguments, out, err) : status;
}
