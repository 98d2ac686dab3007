/* graph/explain/json.h: what the descriptions share. Each is made once, as JSON, and its text is
 * that JSON laid out for a reader. */
#ifndef CUT_GRAPH_EXPLAIN_JSON_H
#define CUT_GRAPH_EXPLAIN_JSON_H

#include "graph/plan.h"

#include <jansson.h>

/* An array of the names in a set; null for CUT_EVERY_NAME. */
json_t *cut_json_of_names(const cut_names *names, cut_name_set set);
/* Its name, type, label, tags and roles. */
json_t *cut_json_of_column(const cut_plan *plan, cut_column_id id);
void cut_json_append(const json_t *value, cut_buffer *out);

static inline const char *cut_json_member(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}
/* Appends " (tags: a, b)" or the like for each of label, tags and roles that the object has. */
void cut_lay_out_marks(const json_t *object, cut_buffer *out);

#endif
