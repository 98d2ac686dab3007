/* graph/planning/signature.c: hashes of all that decides a node's stored rows. They are stored, so
 * a change to what they cover is a new store format. */
#include "graph/planning/planner.h"

#include <xxhash.h>

static void sign_text(cut_buffer *facts, const char *text) {
    cut_buffer_printf(facts, "%zu:%s,", text ? strlen(text) : 0, text ? text : "");
}

static void sign_expression(cut_buffer *facts, char kind, const cut_expression *expression) {
    if (expression)
        cut_buffer_printf(facts, "%c%llx,", kind,
                          (unsigned long long)cut_expression_signature(expression));
}

static void sign_column(cut_buffer *facts, char kind, const cut_node *node, cut_column_id id) {
    for (size_t i = 0; i < node->stored.count; i++) {
        if (node->stored.items[i] == id) cut_buffer_printf(facts, "%c%zu,", kind, i);
    }
}

static void sign_fields(cut_buffer *facts, const cut_source_spec *source) {
    cut_buffer_printf(facts, "%d,", source->debezium);
    CUT_EACH(field, source->fields) {
        cut_buffer_printf(facts, "f%d.%d.%d,", field->type, field->origin, field->unit);
        sign_text(facts, field->name);
        sign_text(facts, field->path);
        sign_text(facts, field->format);
    }
    sign_text(facts, source->timezone);
    CUT_EACH(word, source->null_values) sign_text(facts, *word);
}

static void sign_keys(cut_buffer *facts, const cut_node *node) {
    bool is_indexed =
        cut_node_replaces(node) && node->role != CUT_PARENT && node->role != CUT_LOOKED_UP;
    cut_buffer_printf(facts, "%d%d,", cut_node_replaces(node), is_indexed);
    CUT_EACH(part, node->key.parts) sign_column(facts, 'k', node, *part);
    CUT_EACH(part, cut_node_stored_key(node)->parts) sign_column(facts, 'p', node, *part);
    sign_column(facts, 'd', node, node->date_key);
    sign_column(facts, 'v', node, node->version_key);
}

void cut_sign_node(cut_node *node) {
    cut_buffer facts[CUT_FACETS] = {0};
    sign_fields(&facts[CUT_FACET_COLUMNS], &node->source);
    CUT_EACH(annotation, node->annotations)
        sign_expression(&facts[CUT_FACET_ANNOTATIONS], 'a', annotation->expression);
    CUT_EACH(filter, node->filters) sign_expression(&facts[CUT_FACET_FILTERS], 'w', *filter);
    sign_expression(&facts[CUT_FACET_FILTERS], 'x', node->deleted);
    sign_keys(&facts[CUT_FACET_KEYS], node);
    CUT_EACH(address, node->source.addresses) {
        if (address->until_us != INT64_MAX)
            cut_buffer_printf(&facts[CUT_FACET_HANDOVER], "%ld,", (long)address->until_us);
    }
    for (int facet = 0; facet < CUT_FACETS; facet++) {
        node->facet_signatures[facet] = XXH3_64bits(facts[facet].bytes, facts[facet].size);
        cut_buffer_free(&facts[facet]);
    }
    node->stored_signature = XXH3_64bits(node->facet_signatures, sizeof node->facet_signatures);
}

const char *cut_node_difference(const cut_node *node, const cut_node *other) {
    static const char *const names[CUT_FACETS] = {"columns", "annotations", "filters", "keys",
                                                  "handover times"};
    for (int facet = 0; other && facet < CUT_FACETS; facet++) {
        if (node->facet_signatures[facet] != other->facet_signatures[facet]) return names[facet];
    }
    return "columns, keys, annotations or filters";
}
