#include "graph/file/draft.h"

#include "base/suggest.h"

cut_draft_node *cut_draft_find(const cut_draft *draft, const char *name, cut_error *err) {
    cut_suggestion suggestion = {.typed = name};
    CUT_EACH(node, draft->nodes) {
        if (strcmp(node->name.text, name) == 0) return node;
    }
    CUT_EACH(node, draft->nodes) cut_suggestion_consider(&suggestion, node->name.text);
    cut_error_set(err, "there is no node \"%.200s\"", name);
    cut_suggestion_append(&suggestion, err);
    return NULL;
}
