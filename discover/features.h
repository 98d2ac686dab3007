/* discover/features.h: what the parts of cut_choose_features share.
 *
 *     inputs.c      the columns that a reduced node's features may read, by kind
 *     windows.c     the windows and the counts of rows that suit its rhythm
 *     reductions.c  the families over those
 *     features.c    all nodes in turn, and the columns that are exported as they are */
#ifndef CUT_DISCOVER_FEATURES_H
#define CUT_DISCOVER_FEATURES_H

#include "discover/tree.h"

typedef struct {
    const char *name;
    cut_texts values;
} cut_category;

/* Names, as the node's `reduce` would write them. */
typedef struct {
    cut_texts amounts; /* Numbers that are worth adding up over time. */
    cut_texts numbers; /* Its other numbers and bools. */
    cut_texts context; /* Such numbers of the rows that it looks up. */
    cut_texts totals;  /* What the reduced nodes below it made. */
    cut_texts identifiers;
    cut_texts kinds;       /* Its own text that has few values. */
    cut_texts other_kinds; /* Text with more, or of the rows that it looks up. */
    CUT_LIST(cut_category) categories;
    cut_texts incomplete; /* Often NULL. */
    cut_texts later_times;
} cut_inputs;

cut_inputs cut_list_inputs(const cut_tree *tree, const cut_tree_node *node, cut_arena *arena);
/* Whether its values name rows, as emails and URLs do, and so are nothing to learn from. */
bool cut_column_names_rows(const cut_found_column *column);

typedef struct {
    cut_texts windows; /* One or more, the shortest first. */
    cut_texts last;    /* The same, of counts of rows; it may be empty. */
    bool is_long;      /* Entities have many dates, over far more time than the longest window. */
    /* Or NULL. It moves the label period back by a day, a week or a year. */
    const char *season, *season_offset;
} cut_scopes;

/* The node is reduced and dated. */
cut_scopes cut_choose_scopes(const cut_tree *tree, const cut_tree_node *node, cut_arena *arena);

/* The nodes below it have theirs. */
void cut_choose_reductions(const cut_tree *tree, cut_tree_node *node, cut_label_history history,
                           cut_arena *arena);

/* The feature of its chooser that a current lookup's edge starts at. */
static inline const char *cut_current_key_name(const cut_tree_node *lookup, cut_arena *arena) {
    return cut_arena_printf(arena, "%s_%s_last", lookup->chooser->prefix,
                            lookup->link->parts.items[0]->name);
}

#endif
