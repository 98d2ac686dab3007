#include "graph/explain/json.h"

json_t *cut_json_of_names(const cut_names *names, cut_name_set set) {
    if (set == CUT_EVERY_NAME) return json_null();
    json_t *list = json_array();
    for (size_t i = 0; i < names->count; i++) {
        if (set & cut_name_bit(i)) json_array_append_new(list, json_string(names->items[i]));
    }
    return list;
}

json_t *cut_json_of_column(const cut_plan *plan, cut_column_id id) {
    const cut_plan_column *column = &plan->columns.items[id];
    return json_pack("{s:s,s:s,s:b,s:o,s:o}", "name", column->name, "type",
                     cut_type_name(column->type).text, "label", column->is_label, "tags",
                     cut_json_of_names(&plan->tags, column->tags), "roles",
                     cut_json_of_names(&plan->roles, column->readers));
}

void cut_json_append(const json_t *value, cut_buffer *out) {
    char *text = json_dumps(value, JSON_INDENT(2));
    CUT_ASSERT(text);
    cut_buffer_printf(out, "%s\n", text);
    free(text);
}

static void lay_out_names(const char *key, const json_t *names, cut_buffer *out) {
    cut_buffer_printf(out, " (%s:%s", key, json_array_size(names) > 0 ? "" : " none");
    for (size_t i = 0; i < json_array_size(names); i++)
        cut_buffer_printf(out, "%s %s", i ? "," : "", json_string_value(json_array_get(names, i)));
    cut_buffer_add_byte(out, ')');
}

void cut_lay_out_marks(const json_t *object, cut_buffer *out) {
    const json_t *tags = json_object_get(object, "tags");
    const json_t *roles = json_object_get(object, "roles");
    if (json_is_true(json_object_get(object, "label"))) cut_buffer_add_text(out, " (label)");
    if (json_array_size(tags) > 0) lay_out_names("tags", tags, out);
    if (json_is_array(roles)) lay_out_names("roles", roles, out);
}
