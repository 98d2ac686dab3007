/* discover/node_names.c: a name and a prefix for each node, no two alike. */
#include "discover/tree.h"
#include "discover/words.h"

#include <ctype.h>

enum { PREFIX_LETTERS = 4 };

static bool has_twin_link(const cut_found_schema *schema, const cut_found_link *link) {
    CUT_EACH(other, schema->links) {
        if (other != link && other->from == link->from && other->to == link->to) return true;
    }
    return link->from == link->to;
}

/* What the node is to the one above: the buyer, or the origin. NULL if its table says it all. */
static const char *role_of(const cut_found_schema *schema, const cut_tree_node *node) {
    if (!node->link || !has_twin_link(schema, node->link)) return NULL;
    const char *column = node->link->parts.items[0]->name;
    const char *stem = cut_name_stem(schema->arena, column);
    return *stem ? stem : column;
}

static bool is_name_taken(const cut_tree *tree, const char *name) {
    CUT_EACH(node, tree->nodes) {
        if ((*node)->name && strcmp((*node)->name, name) == 0) return true;
    }
    return false;
}

static const char *name_node(const cut_found_schema *schema, const cut_tree *tree,
                             const cut_tree_node *node) {
    cut_arena *arena = schema->arena;
    const char *role = role_of(schema, node);
    const char *plain = node->table->name;
    if (node->chooser) plain = cut_arena_printf(arena, "current_%s", plain);
    if (role && node->goes_to_key) plain = cut_arena_printf(arena, "%s_%s", role, plain);
    if (role && !node->goes_to_key) plain = cut_arena_printf(arena, "%s_by_%s", plain, role);
    if (node->above && node->only_dates)
        plain = cut_arena_printf(arena, "%s_dates", node->above->prefix);
    if (node->above && is_name_taken(tree, plain))
        plain = cut_arena_printf(arena, "%s_of_%s", plain, node->above->name);
    const char *name = plain;
    for (int number = 2; is_name_taken(tree, name); number++)
        name = cut_arena_printf(arena, "%s_%d", plain, number);
    return name;
}

/* cust for customers, and ord for orders. */
static const char *abbreviate(cut_arena *arena, const char *name) {
    char letters[PREFIX_LETTERS + 2] = "";
    size_t size = 0;
    for (const char *at = name; *at && *at != '_' && size <= PREFIX_LETTERS; at++) {
        if (islower((unsigned char)*at)) letters[size++] = *at;
    }
    if (size > PREFIX_LETTERS)
        size = PREFIX_LETTERS - (strchr("aeiou", letters[PREFIX_LETTERS - 1]) != NULL);
    return size > 0 ? cut_arena_copy(arena, letters, size) : "t";
}

static bool is_prefix_free(cut_arena *arena, const cut_tree *tree, const cut_tree_node *named,
                           const char *prefix) {
    CUT_EACH(node, tree->nodes) {
        if ((*node)->prefix && strcmp((*node)->prefix, prefix) == 0) return false;
    }
    /* In SQL, user_id could mean both that column and `id` with the prefix. The nodes above read
     * all of its columns but the key. */
    CUT_EACH(column, named->table->columns) {
        const char *prefixed = cut_arena_printf(arena, "%s_%s", prefix, column->name);
        for (const cut_tree_node *step = named; step;
             step = column->is_linked ? NULL : step->above) {
            if (cut_table_has_column(step->table, prefixed)) return false;
        }
    }
    return strcmp(prefix, "cut") != 0;
}

static const char *choose_prefix(const cut_found_schema *schema, const cut_tree *tree,
                                 const cut_tree_node *node) {
    cut_arena *arena = schema->arena;
    const char *subject = cut_table_subject(arena, node->table->name);
    const char *role = role_of(schema, node);
    const char *own = abbreviate(arena, cut_last_word(subject));
    const char *first = own;
    if (role)
        first =
            cut_arena_printf(arena, "%s%s", abbreviate(arena, role), node->goes_to_key ? "" : own);
    if (node->above && node->above->chooser)
        first = cut_arena_printf(arena, "%s%s", node->above->prefix, first);
    if (node->above && node->only_dates)
        first = cut_arena_printf(arena, "%sdate", node->above->prefix);
    if (is_prefix_free(arena, tree, node, first)) return first;
    const char *prefix =
        node->above ? cut_arena_printf(arena, "%.4s%s", node->above->prefix, first) : first;
    for (int number = 2; !is_prefix_free(arena, tree, node, prefix); number++)
        prefix = cut_arena_printf(arena, "%s%d", first, number);
    return prefix;
}

void cut_name_nodes(const cut_found_schema *schema, cut_tree *tree) {
    CUT_EACH(node, tree->nodes) {
        (*node)->name = name_node(schema, tree, *node);
        (*node)->prefix = choose_prefix(schema, tree, *node);
    }
}
