/* discover/reductions.c: a reduced node's `reduce`. The entity's own tables get the most. A table
 * that is reduced again above, or that is another entity's history, gets a few. */
#include "discover/features.h"
#include "discover/label_fragment.h"
#include "discover/words.h"
#include "discover/yaml_text.h"

#include <ctype.h>

/* Of a very wide table, only so many columns get more than a summary. */
enum { MOST_DETAILED_COLUMNS = 40 };

typedef struct {
    const cut_tree *tree;
    cut_tree_node *node;
    cut_inputs inputs;
    cut_scopes scopes; /* Zeroed if the node is undated. */
    cut_arena *arena;
} chooser;

static cut_texts both(const chooser *at, cut_texts first, cut_texts second) {
    cut_texts all = {0};
    CUT_EACH(text, first) CUT_ARENA_PUSH(at->arena, all, *text);
    CUT_EACH(text, second) CUT_ARENA_PUSH(at->arena, all, *text);
    return all;
}

static cut_texts only(const chooser *at, const char *text) {
    return both(at, (cut_texts){&text, 1, 1}, (cut_texts){0});
}

static cut_texts all_categories(const chooser *at) {
    return both(at, at->inputs.identifiers, both(at, at->inputs.kinds, at->inputs.other_kinds));
}

static cut_texts detailed(cut_texts columns) {
    columns.count = CUT_MIN(columns.count, MOST_DETAILED_COLUMNS);
    return columns;
}

/* Such as ", last: [3, 10]"; nothing for an empty list. */
static const char *write_key(const chooser *at, const char *key, cut_texts items, bool are_names) {
    cut_buffer text = {0};
    CUT_EACH(item, items)
        cut_buffer_printf(&text, "%s%s", text.size ? ", " : "",
                          are_names ? cut_yaml_scalar(at->arena, *item) : *item);
    const char *written =
        text.size ? cut_arena_printf(at->arena, ", %s: [%s]", key, cut_buffer_text(&text)) : "";
    cut_buffer_free(&text);
    return written;
}

static const char *all_windows(const chooser *at) {
    return write_key(at, "windows", at->scopes.windows, false);
}

static const char *longest_window(const chooser *at) {
    cut_texts windows = at->scopes.windows;
    return windows.count
               ? write_key(at, "windows", only(at, windows.items[windows.count - 1]), false)
               : "";
}

static const char *all_last(const chooser *at) {
    return write_key(at, "last", at->scopes.last, false);
}

static const char *longest_last(const chooser *at) {
    cut_texts last = at->scopes.last;
    return last.count ? write_key(at, "last", only(at, last.items[last.count - 1]), false) : "";
}

static void add_entry(const chooser *at, const char *key, const char *value, const char *more) {
    CUT_ARENA_PUSH(at->arena, at->node->reduce,
                   cut_arena_printf(at->arena, "{%s: %s%s}", key, value, more));
}

/* The family `recent` would give this column a name that `activity` has. */
static cut_texts without_clash(const chooser *at, cut_texts columns) {
    cut_texts kept = {0};
    CUT_EACH(name, columns) {
        if (strcmp(*name, "seconds_since") != 0) CUT_ARENA_PUSH(at->arena, kept, *name);
    }
    return kept;
}

static void add_family(const chooser *at, const char *family, cut_texts columns, const char *more) {
    if (strcmp(family, "recent") == 0) columns = without_clash(at, columns);
    if (columns.count > 0)
        add_entry(
            at, "family", family,
            cut_arena_printf(at->arena, "%s%s", write_key(at, "columns", columns, true), more));
}

static void add_select(const chooser *at, const char *value, const char *name, const char *more) {
    add_entry(at, "select",
              cut_yaml_scalar(at->arena, cut_arena_printf(at->arena, "%s as %s", value, name)),
              more);
}

/* Features are named after a value's letters and digits, so "A+" and "a-" would clash. */
static bool would_clash(const char *a, const char *b) {
    for (; *a && *b; a++, b++) {
        bool are_marks =
            ispunct((unsigned char)*a) + (*a == ' ') && ispunct((unsigned char)*b) + (*b == ' ');
        if (!are_marks && tolower((unsigned char)*a) != tolower((unsigned char)*b)) return false;
    }
    return *a == *b;
}

static void add_categories(const chooser *at, const char *scope) {
    for (size_t i = 0; i < CUT_MIN(at->inputs.categories.count, MOST_DETAILED_COLUMNS); i++) {
        const cut_category *category = &at->inputs.categories.items[i];
        cut_texts values = {0};
        CUT_EACH(value, category->values) {
            /* The family `missing` has that name. */
            bool clashes = would_clash(*value, "missing");
            CUT_EACH(taken, values) clashes |= would_clash(*value, *taken);
            if (!clashes) CUT_ARENA_PUSH(at->arena, values, *value);
        }
        if (values.count > 0)
            add_family(
                at, "categories", only(at, category->name),
                cut_arena_printf(at->arena, "%s%s", write_key(at, "values", values, true), scope));
    }
}

/* A name that no column has, and that starts none of their features' names. */
static const char *free_name(const chooser *at, const char *name) {
    CUT_EACH(column, at->node->table->columns) {
        if (strncmp(column->name, name, strlen(name)) == 0)
            return cut_arena_printf(at->arena, "%s__row", name);
    }
    return name;
}

static bool may_read_past_labels(const chooser *at) {
    if (at->node->table != at->tree->target.table || at->tree->fixed_label) return false;
    CUT_EACH(column, at->node->table->columns) {
        if (column->is_read_by_label && cut_texts_hold(&at->node->withheld, column->name))
            return false;
    }
    return true;
}

/* The best guess at a label is often its own past: over the same period, and row by row. */
static void add_label_history(const chooser *at, cut_label_history history) {
    if (history == CUT_NO_HISTORY || !may_read_past_labels(at)) return;
    const char *fragment = at->tree->target.fragment;
    bool is_dated = at->scopes.windows.count > 0;
    if (is_dated && !at->node->follows_lookup) {
        cut_texts windows = at->scopes.windows;
        const char *period = at->tree->label_period.spelling;
        if (!cut_texts_hold(&windows, period)) windows = both(at, only(at, period), windows);
        add_select(at, fragment, free_name(at, "past"), write_key(at, "windows", windows, false));
    }
    const char *value = cut_label_of_one_row(at->node->table, fragment, at->arena);
    if (history != CUT_HISTORY_OF_ROWS || !value) return;
    const char *name = free_name(at, "outcome");
    CUT_ARENA_PUSH(
        at->arena, at->node->annotations,
        cut_yaml_scalar(at->arena, cut_arena_printf(at->arena, "%s as %s", value, name)));
    add_family(at, "summary", only(at, name), "");
    if (at->node->reductions > 1)
        CUT_ARENA_PUSH(at->arena, at->node->totals,
                       cut_arena_printf(at->arena, "%s_%s_avg", at->node->prefix, name));
    if (!is_dated) return;
    add_family(at, "recent", only(at, name), all_last(at));
    add_family(at, "trends", only(at, name), all_windows(at));
}

/* How busy the label's own period was, one season ago. */
static void add_season(const chooser *at) {
    if (!at->scopes.season) return;
    add_select(at, "count(*)", cut_arena_printf(at->arena, "count_%s_ago", at->scopes.season),
               cut_arena_printf(at->arena, ", windows: [%s], offset: %s",
                                at->tree->label_period.spelling, at->scopes.season_offset));
}

static void add_current_keys(const chooser *at) {
    CUT_EACH(lookup, at->tree->nodes) {
        if ((*lookup)->chooser == at->node)
            add_family(at, "recent", only(at, (*lookup)->link->parts.items[0]->name), "");
    }
}

static void add_recency(const chooser *at) {
    const cut_inputs *inputs = &at->inputs;
    /* Their names would clash. */
    if (!cut_table_has_column(at->node->table, "gap"))
        add_entry(at, "family", "gaps", at->scopes.is_long ? longest_window(at) : "");
    add_family(at, "recent", detailed(both(at, inputs->amounts, inputs->numbers)), all_last(at));
    add_family(at, "recent", detailed(inputs->totals), longest_last(at));
    add_family(at, "recent", detailed(inputs->kinds), "");
    add_current_keys(at);
    add_family(at, "trends", detailed(inputs->amounts), all_windows(at));
    add_family(at, "distinct", detailed(inputs->identifiers), all_windows(at));
    add_family(at, "delays", inputs->later_times, "");
    add_categories(at, longest_window(at));
    if (at->scopes.last.count > 0)
        add_family(at, "missing", detailed(inputs->incomplete), longest_last(at));
}

/* Over a long history, most values are stale, and sums and extremes mostly tell the entity's age.
 */
static void add_summaries(const chooser *at) {
    const cut_inputs *inputs = &at->inputs;
    cut_texts sums = both(at, inputs->amounts, inputs->totals);
    if (at->scopes.is_long) {
        add_family(at, "summary", sums, "");
        add_family(at, "summary", inputs->context, longest_window(at));
        add_family(at, "distinct", both(at, inputs->kinds, inputs->other_kinds),
                   longest_window(at));
    } else {
        add_family(at, "summary", both(at, sums, both(at, inputs->numbers, inputs->context)), "");
        add_family(at, "distinct", all_categories(at), "");
    }
    if (at->scopes.windows.count == 0) add_categories(at, "");
    if (at->scopes.last.count == 0) add_family(at, "missing", inputs->incomplete, "");
}

static void pass_up(const chooser *at, const char *name, const char *suffix) {
    const cut_tree_node *node = at->node;
    bool is_own = cut_table_has_column(node->table, name);
    CUT_ARENA_PUSH(at->arena, at->node->totals,
                   is_own ? cut_arena_printf(at->arena, "%s_%s_%s", node->prefix, name, suffix)
                          : cut_arena_printf(at->arena, "%s_%s", name, suffix));
}

/* The node above makes four or more features of each that is passed up. */
static void add_totals(const chooser *at) {
    const cut_inputs *inputs = &at->inputs;
    cut_texts sums = both(at, inputs->amounts, both(at, inputs->context, inputs->totals));
    const char *prefix = at->node->prefix;
    CUT_ARENA_PUSH(at->arena, at->node->totals, cut_arena_printf(at->arena, "%s_count", prefix));
    CUT_EACH(window, at->scopes.windows)
        CUT_ARENA_PUSH(at->arena, at->node->totals,
                       cut_arena_printf(at->arena, "%s_count_%s", prefix, *window));
    if (at->scopes.windows.count > 0)
        CUT_ARENA_PUSH(at->arena, at->node->totals,
                       cut_arena_printf(at->arena, "%s_seconds_since_last", prefix));
    add_family(at, "summary", both(at, sums, inputs->numbers), "");
    CUT_EACH(name, sums) pass_up(at, *name, "sum");
    CUT_EACH(name, inputs->numbers) pass_up(at, *name, "avg");
    cut_texts categories = all_categories(at);
    add_family(at, "distinct", categories, "");
    CUT_EACH(name, categories) pass_up(at, *name, "nunique");
}

void cut_choose_reductions(const cut_tree *tree, cut_tree_node *node, cut_label_history history,
                           cut_arena *arena) {
    chooser at = {
        .tree = tree, .node = node, .inputs = cut_list_inputs(tree, node, arena), .arena = arena};
    /* Below each row's lookup, windows would have every row joined again at every cut. */
    bool is_dated = cut_tree_node_is_dated(node) && !(node->follows_lookup && node->reductions > 1);
    if (is_dated) at.scopes = cut_choose_scopes(tree, node, arena);
    add_entry(&at, "family", "activity", all_windows(&at));
    add_label_history(&at, history);
    if (node->reductions == 1) add_season(&at);
    if (node->reductions > 1) {
        add_totals(&at);
    } else if (node->follows_lookup && is_dated) {
        add_family(&at, "recent", detailed(both(&at, at.inputs.amounts, at.inputs.numbers)),
                   longest_last(&at));
    } else {
        if (is_dated) add_recency(&at);
        add_summaries(&at);
    }
}
