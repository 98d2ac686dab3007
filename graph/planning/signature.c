/* graph/planning/signature.c: a short hash of a node's definition. It is in the names of a group's
 * topics and in stores of format 1, so it never changes. Two nodes with one signature may still
 * differ, above all in columns with short names: only their definitions can say. */
#include "graph/planning/planner.h"
#include "graph/sql/function.h"

#include <xxhash.h>

static uint64_t hash_expression(const cut_expression *expression) {
    cut_expression_root root = cut_expression_root_of(expression);
    uint64_t hash = XXH3_64bits_withSeed(root.name.bytes, root.name.size,
                                         (uint64_t)root.kind << 8 | expression->type);
    for (size_t i = 0; i < expression->count; i++) {
        uint64_t argument = hash_expression(expression->arguments[i]);
        hash = XXH3_64bits_withSeed(&argument, sizeof argument, hash);
    }
    return hash;
}

static void sign_expression(cut_buffer *facts, char kind, const cut_expression *expression) {
    if (expression)
        cut_buffer_printf(facts, "%c%llx,", kind, (unsigned long long)hash_expression(expression));
}

static void sign_text(cut_buffer *facts, const char *text) {
    cut_define_number(facts, (int64_t)strlen(text), ':');
    cut_buffer_add_text(facts, text);
    cut_buffer_add_byte(facts, ',');
}

static void sign_fields(cut_buffer *facts, const cut_source_spec *source) {
    cut_buffer_printf(facts, "%d,", source->debezium);
    CUT_EACH(field, source->fields) {
        cut_define_field_type(facts, field);
        const char *texts[] = {field->name, field->path, field->format ? field->format : ""};
        for (size_t i = 0; i < CUT_COUNT_OF(texts); i++) sign_text(facts, texts[i]);
    }
    sign_text(facts, source->timezone ? source->timezone : "");
    CUT_EACH(word, source->null_values) sign_text(facts, *word);
}

uint64_t cut_node_signature(const cut_node *node) {
    enum { COLUMNS, ANNOTATIONS, FILTERS, KEYS, HANDOVER, FACETS };
    cut_buffer facts[FACETS] = {0};
    sign_fields(&facts[COLUMNS], &node->source);
    CUT_EACH(annotation, node->annotations)
        sign_expression(&facts[ANNOTATIONS], 'a', annotation->expression);
    CUT_EACH(filter, node->filters) sign_expression(&facts[FILTERS], 'w', *filter);
    sign_expression(&facts[FILTERS], 'x', node->deleted);
    cut_define_keys(&facts[KEYS], node);
    cut_define_handover_times(&facts[HANDOVER], node);
    uint64_t hashes[FACETS];
    for (int facet = 0; facet < FACETS; facet++) {
        hashes[facet] = XXH3_64bits(facts[facet].bytes, facts[facet].size);
        cut_buffer_free(&facts[facet]);
    }
    return XXH3_64bits(hashes, sizeof hashes);
}
