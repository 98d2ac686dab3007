/* Reads `unnest`, and finds the columns that are read from the array's items. */
#include <string.h>
#include <strings.h>

#include "graph/file/sections.h"

static bool leads_into(const char *path, const char *array) {
    size_t size = strlen(array);
    return strncasecmp(path, array, size) == 0 && (path[size] == '\0' || path[size] == '.');
}

static void mark_item_field(cut_document *document, cut_field *field, const char *array) {
    size_t inside = 0;
    for (size_t i = 0; i < cut_field_path_count(field); i++)
        inside += leads_into(cut_field_path_at(field, i), array);
    if (field->origin != CUT_FROM_VALUE || inside == 0) return;
    field->origin = CUT_FROM_ITEM;
    if (inside < cut_field_path_count(field))
        cut_fault(&document->faults, field->line,
                  "column %s: the paths in a list must all lead into %s, or none of them; declare "
                  "two columns, and join them with coalesce in an annotation",
                  field->name, array);
}

/* A later record would replace the items that it has, and leave those that it has lost. */
static void check_nothing_is_replaced(cut_document *document, const cut_yaml_map *node, int line) {
    static const char *const keys[] = {"version_key", "envelope", "deleted"};
    for (size_t i = 0; i < CUT_COUNT_OF(keys); i++) {
        if (cut_yaml_get(node, keys[i]))
            cut_fault(&document->faults, line,
                      "a node with `%s` cannot have `unnest`, since an item that a change removes "
                      "would stay; read the items from a table of their own",
                      keys[i]);
    }
}

void cut_read_unnest(cut_document *document, const cut_yaml_map *node, cut_source_spec *spec) {
    cut_word array = cut_yaml_as_word(document, cut_yaml_get(node, "unnest"), "unnest");
    if (!array.text) return;
    spec->unnest = array.text;
    if (array.text[0] == '$')
        cut_fault(&document->faults, array.line, "`unnest` takes the path of a record's own field");
    check_nothing_is_replaced(document, node, array.line);
    CUT_EACH(address, spec->addresses) {
        if (address->uri && cut_address_is_pushed(address))
            cut_fault(&document->faults, array.line,
                      "rows that are pushed cannot be unnested; send a row for each item");
    }
    CUT_EACH(field, spec->fields) mark_item_field(document, field, array.text);
}
