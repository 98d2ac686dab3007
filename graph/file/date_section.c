/* Tells a date_key that names another node's column from one that names the node's own. */
#include "graph/file/sections.h"

#include <strings.h>

static bool has_field(const cut_draft_node *node, const char *name) {
    CUT_EACH(field, node->source.fields) {
        if (strcasecmp(field->name, name) == 0) return true;
    }
    return false;
}

static void split_date_key(cut_document *document, const cut_draft *draft, cut_draft_node *node) {
    cut_word written = node->date_key;
    const char *dot = written.text ? strchr(written.text, '.') : NULL;
    if (!dot || has_field(node, written.text)) return;
    const char *name = cut_arena_copy(document->arena, written.text, (size_t)(dot - written.text));
    const cut_draft_node *named = cut_draft_find(draft, name, &(cut_error){0});
    if (!named) return; /* It may be an annotation's name. */
    cut_word column = {dot + 1, written.line};
    node->date_key = named == node ? column : (cut_word){0};
    if (named != node) node->borrowed_date = (cut_borrowed_date){named->name.text, column};
}

void cut_split_date_keys(cut_document *document, cut_draft *draft) {
    CUT_EACH(node, draft->nodes) {
        if (!document->faults.failed) split_date_key(document, draft, node);
    }
}
