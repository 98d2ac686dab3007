#include "cli/shell_tables.h"

#include "graph/explain/formula.h"

#include <stdio.h>

static void add_word(cut_word_list *words, const char *word) {
    CUT_EACH(known, *words) {
        if (strcmp(*known, word) == 0) return;
    }
    CUT_PUSH(*words, word);
}

void cut_shell_list_words(const cut_plan *plan, cut_word_list *words) {
    static const char *const keywords[] = {"select", "from",  "features", "where",
                                           "group",  "order", "limit"};
    for (size_t i = 0; i < CUT_COUNT_OF(keywords); i++) add_word(words, keywords[i]);
    CUT_EACH(id, plan->outputs) CUT_PUSH(*words, cut_plan_name(plan, *id));
    CUT_EACH(node, plan->nodes) {
        add_word(words, (*node)->name);
        CUT_EACH(id, (*node)->stored) {
            if (cut_name_in_query(plan, *node, *id))
                add_word(words, cut_name_in_query(plan, *node, *id));
        }
    }
}

void cut_shell_print_tables(cutline_session *session) {
    const cut_plan *plan = cut_session_plan(session);
    printf("%-20s %zu columns, for each entity at the cut\n", "features", plan->outputs.count);
    CUT_EACH(node, plan->nodes) {
        bool can_group = (*node)->above && cut_node_names_entities(*node);
        printf("%-20s %ld stored rows", (*node)->name,
               (long)cut_store_node_state(session->view->store, *node)->rows);
        for (size_t i = 0; can_group && i < (*node)->key.parts.count; i++)
            printf("%s%s", i ? ", " : "; group it by ",
                   cut_plan_name(plan, (*node)->key.parts.items[i]));
        putchar('\n');
    }
}

cutline_status cut_shell_print_columns(const cut_plan *plan, const char *name) {
    const cut_node *found = NULL;
    CUT_EACH(node, plan->nodes) found = strcmp((*node)->name, name) == 0 ? *node : found;
    if (!found && strcmp(name, "features") != 0)
        return CUT_FAIL(cut_thread_error(), CUTLINE_BAD_REQUEST,
                        "there is no table %s; \\d lists them",
                        cut_quote(cut_bytes_of_text(name)).text);
    CUT_EACH(id, *(found ? &found->stored : &plan->outputs)) {
        const char *column = found ? cut_name_in_query(plan, found, *id) : cut_plan_name(plan, *id);
        if (column)
            printf("%-40s %s%s\n", column, cut_type_name(cut_plan_type(plan, *id)).text,
                   plan->columns.items[*id].is_label ? ", a label" : "");
    }
    return CUTLINE_OK;
}
