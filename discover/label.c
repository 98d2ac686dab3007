/* discover/label.c: what to predict, and a cut that leaves the data room to show it. */
#include "base/calendar.h"
#include "base/suggest.h"
#include "base/timestamp.h"
#include "discover/tree.h"
#include "discover/words.h"

#define MINUTE_US (60 * CUT_SECOND_US)

static const cut_found_table *find_table(const cut_found_schema *schema, const char *typed) {
    const char *name = cut_plain_name(schema->arena, typed);
    CUT_EACH(table, schema->tables) {
        const char *source = (*table)->source ? (*table)->source : "";
        const char *slash = strrchr(source, '/');
        if (strcmp((*table)->name, name) == 0 || strcmp(source, typed) == 0 ||
            (slash && strcmp(slash + 1, typed) == 0))
            return *table;
    }
    return NULL;
}

static cut_status find_column(cut_arena *arena, const char *typed, cut_target *out,
                              cut_error *err) {
    cut_suggestion suggestion = {.typed = typed};
    CUT_EACH(column, out->table->columns) {
        if (strcmp(column->path, typed) == 0 ||
            (!out->column && strcmp(column->name, cut_plain_name(arena, typed)) == 0))
            out->column = column;
        cut_suggestion_consider(&suggestion, column->name);
    }
    if (out->column) return CUT_OK;
    cut_error_set(err, "--label: %s has no column %s", out->table->name,
                  cut_quote(cut_bytes_of_text(typed)).text);
    cut_suggestion_append(&suggestion, err);
    return CUT_BAD_REQUEST;
}

cut_status cut_find_target(const cut_found_schema *schema, const char *typed, cut_target *out,
                           cut_error *err) {
    *out = (cut_target){0};
    if (!typed) return CUT_OK;
    /* A file's, a topic's or a column's name may have dots of its own. */
    for (const char *end = typed + strlen(typed); end;
         end = memrchr(typed, '.', (size_t)(end - typed))) {
        out->table =
            find_table(schema, cut_arena_copy(schema->arena, typed, (size_t)(end - typed)));
        if (out->table) return *end ? find_column(schema->arena, end + 1, out, err) : CUT_OK;
    }
    cut_suggestion suggestion = {.typed =
                                     cut_arena_copy(schema->arena, typed, strcspn(typed, "."))};
    CUT_EACH(table, schema->tables) cut_suggestion_consider(&suggestion, (*table)->name);
    cut_error_set(err, "--label: there is no table %s",
                  cut_quote(cut_bytes_of_text(suggestion.typed)).text);
    cut_suggestion_append(&suggestion, err);
    return CUT_BAD_REQUEST;
}

/* The node whose dates a label on this one would go by; NULL if it can have no label. */
static const cut_tree_node *clock_of(const cut_tree_node *node) {
    if (node->follows_lookup) return NULL;
    while (node->above && !node->table->date) node = node->above;
    return node->above ? node : NULL;
}

/* A cut that suits this table would come before most of a larger one's rows. */
static bool ends_early(const cut_tree *tree, const cut_found_table *table) {
    CUT_EACH(node, tree->nodes) {
        const cut_found_table *other = (*node)->table;
        if (clock_of(*node) == *node && other->rows > table->rows && !table->is_partial &&
            table->date->range.greatest < other->date->range.middle)
            return true;
    }
    return false;
}

/* Such a row, like a user's profile, mostly comes with its entity, and so never after the cut. */
static bool is_one_for_each(const cut_tree_node *node) {
    const cut_found_column *column = node->link->parts.items[0];
    return node->link->parts.count == 1 && column->distinct == column->values &&
           column->distinct * 10 >= node->above->table->rows * 9 && node->above->table->source;
}

static bool makes_a_poor_label(const cut_tree *tree, const cut_tree_node *node) {
    return node->link->parts.items[0]->values == 0 || ends_early(tree, clock_of(node)->table) ||
           (node->hops == 1 && is_one_for_each(node));
}

/* Of a table's nodes at one distance, the first, unless another reaches many more entities. */
static bool is_better(const cut_tree *tree, const cut_tree_node *node, const cut_tree_node *best) {
    bool is_poor = makes_a_poor_label(tree, node);
    if (node->table != best->table && is_poor != makes_a_poor_label(tree, best)) return !is_poor;
    if (node->hops != best->hops) return false;
    if (node->table != best->table) return node->table->rows > best->table->rows;
    return node->link->parts.items[0]->distinct > 2 * best->link->parts.items[0]->distinct;
}

static cut_tree_node *find_label_node(const cut_tree *tree, const cut_found_table *table) {
    cut_tree_node *best = NULL;
    CUT_EACH(each, tree->nodes) {
        cut_tree_node *node = *each;
        CUT_ASSERT(node);
        bool fits = table ? node->table == table && clock_of(node) : clock_of(node) == node;
        if (fits && (!best || is_better(tree, node, best))) best = node;
    }
    return best;
}

static const char *write_label(cut_arena *arena, const cut_tree_node *node,
                               const cut_found_column *column) {
    if (!column) return "count(*) as count_label";
    const char *name = cut_arena_printf(arena, "%s_%s", node->prefix, column->name);
    const char *value = NULL;
    if (column->is_linked || cut_name_is_identifier(column->name)) {
        value = cut_arena_printf(arena, "count(distinct %s)", name);
    } else if (column->type == CUT_BOOL) {
        value = cut_arena_printf(arena, "coalesce(bool_or(%s), false)", name);
    } else if (column->type == CUT_INT || column->type == CUT_FLOAT) {
        value = cut_arena_printf(arena, "coalesce(sum(%s), 0)", name);
    } else {
        value =
            cut_arena_printf(arena, "%s(%s)", column->type == CUT_STRING ? "mode" : "min", name);
    }
    /* In quotes, since a name may start with a digit. */
    bool needs_quotes = *column->name <= '9';
    return cut_arena_printf(arena, needs_quotes ? "%s as \"%s_label\"" : "%s as %s_label", value,
                            column->name);
}

static void set_cut(cut_tree *tree, int64_t time_us, int64_t step_us, cut_arena *arena) {
    tree->cut_us = CUT_MAX(cut_floor_divide(time_us, step_us) * step_us, CUT_EARLIEST_US);
    tree->cut_date = cut_arena_printf(arena, step_us == CUT_DAY_US ? "%.10s" : "%s",
                                      cut_time_text_of(tree->cut_us).text);
}

/* The label looks at the last quarter of the data at most, and ends within it, so it is final. */
static void fit_period(cut_found_schema *schema, cut_tree *tree, const cut_found_table *table) {
    static const struct {
        const char *text;
        int64_t us;
    } periods[] = {{"90d", 90 * CUT_DAY_US}, {"30d", 30 * CUT_DAY_US}, {"14d", 14 * CUT_DAY_US},
                   {"7d", 7 * CUT_DAY_US},   {"1d", CUT_DAY_US},       {"6h", 360 * MINUTE_US},
                   {"1h", 60 * MINUTE_US},   {"10m", 10 * MINUTE_US},  {"1m", MINUTE_US}};
    cut_value_range range = table->date->range;
    if (!table->date->example) {
        tree->label_period = "30d";
        return;
    }
    /* A topic's watermark stays a minute behind. */
    int64_t end_us = range.greatest - (table->is_topic ? MINUTE_US : 0);
    size_t i = 0;
    while (i + 1 < CUT_COUNT_OF(periods) && periods[i].us * 4 > end_us - range.least) i++;
    tree->label_period = periods[i].text;
    set_cut(tree, end_us - periods[i].us, CUT_MIN(periods[i].us, CUT_DAY_US), schema->arena);
    if (table->is_partial)
        CUT_DOUBT(
            schema->arena, schema->remarks,
            "cut_date fits the sample of %s, which ends at %.10s; the rest may allow a later one",
            table->name, cut_time_text_of(range.greatest).text);
    if (tree->cut_us <= range.least)
        CUT_DOUBT(schema->arena, schema->remarks,
                  "%s.%s spans too little past time for both features and labels; set cut_date and "
                  "label_period when there is more",
                  table->name, table->date->name);
}

/* A change stream has no rows before its first event, however old their own dates are. */
static void drop_cut_before_changes(cut_found_schema *schema, cut_tree *tree) {
    CUT_EACH(node, tree->nodes) {
        const cut_found_table *table = (*node)->table;
        if (!tree->cut_date || !table->first_change_us || table->first_change_us < tree->cut_us)
            continue;
        tree->cut_date = NULL;
        CUT_DOUBT(schema->arena, schema->remarks,
                  "there is no cut_date, since the changes of %s start at %.10s, and no later cut "
                  "has a finished label yet",
                  table->name, cut_time_text_of(table->first_change_us).text);
    }
}

static void doubt_cut(cut_found_schema *schema, const cut_tree *tree) {
    CUT_EACH(each, tree->nodes) {
        const cut_tree_node *node = *each;
        const cut_found_column *date = cut_tree_node_date(node);
        if (!tree->cut_date || !date || !date->example || date->range.least < tree->cut_us ||
            node->label || cut_tree_find(tree, node->table) != node)
            continue;
        CUT_DOUBT(schema->arena, schema->remarks,
                  "%s starts at about %.10s, after the cut_date, so %s", node->table->name,
                  cut_time_text_of(date->range.least).text,
                  node->above ? "features see little or none of it"
                              : "the training set has few rows or none; remove its date_key if "
                                "that only tells when rows were loaded");
    }
}

/* With nothing to look ahead to, features may see all of the data. */
static void cut_after_data(const cut_found_schema *schema, cut_tree *tree) {
    int64_t end_us = INT64_MIN;
    CUT_EACH(node, tree->nodes) {
        const cut_found_table *table = (*node)->table;
        if (table->is_partial || table->is_topic || table->envelope || table->version) return;
        if (table->date && table->date->example)
            end_us = CUT_MAX(end_us, table->date->range.greatest);
    }
    if (end_us > INT64_MIN) set_cut(tree, end_us + CUT_DAY_US, CUT_DAY_US, schema->arena);
}

static const char *why_absent(const cut_tree *tree, const cut_found_table *table) {
    CUT_EACH(each, tree->leaking) {
        if (*each == table) return "it has no date and is left out; choose another --parent";
    }
    return "no keys lead to it within the --hops; give more, or another --parent";
}

static cut_status refuse_target(const cut_tree *tree, cut_target target, cut_error *err) {
    const cut_tree_node *node = cut_tree_find(tree, target.table);
    const char *why =
        !node          ? why_absent(tree, target.table)
        : !node->above ? "it is the parent; name one of its columns, or a table of its events"
        : node->follows_lookup
            ? "it is looked up, or is below a lookup; choose a --parent that it refers to"
            : "neither it nor a table between them has a column that is read as a time";
    return CUT_FAIL(err, CUT_BAD_REQUEST, "--label: %s can give no label for %s, since %s",
                    target.table->name, tree->nodes.items[0]->name, why);
}

static bool is_key_of_parent(const cut_tree *tree, const cut_found_column *column) {
    const cut_tree_node *parent = tree->nodes.items[0];
    CUT_EACH(each, tree->nodes) {
        const cut_tree_node *node = *each;
        if (node->above == parent &&
            cut_parts_hold(cut_link_end(node->link, !node->goes_to_key), column))
            return true;
    }
    return column == cut_tree_node_date(parent) || column == parent->table->version ||
           cut_parts_hold(&parent->table->keys.items[0].parts, column);
}

cut_status cut_choose_label(cut_found_schema *schema, cut_tree *tree, cut_target target,
                            cut_error *err) {
    cut_arena *arena = schema->arena;
    cut_tree_node *node = find_label_node(tree, target.table);
    if (node) {
        node->label = write_label(arena, node, target.column);
        fit_period(schema, tree, clock_of(node)->table);
        drop_cut_before_changes(schema, tree);
        doubt_cut(schema, tree);
        if (!target.column && node->hops == 1 && is_one_for_each(node))
            CUT_DOUBT(arena, schema->remarks,
                      "%s has one row for each of %s, so the label may be 0 for them all",
                      node->table->name, node->above->name);
        CUT_REMARK(arena, schema->remarks, !target.table,
                   "the label, %s_%s_label, is of the %s in the %s from the cut%s", node->prefix,
                   target.column ? target.column->name : "count", node->name, tree->label_period,
                   target.table ? "" : "; --label chooses another");
        return CUT_OK;
    }
    const cut_tree_node *parent = tree->nodes.items[0];

    if (target.table && (target.table != parent->table || !target.column))
        return refuse_target(tree, target, err);
    if (target.column && is_key_of_parent(tree, target.column))
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "--label: %s.%s is a key or a date that features rest on, so it cannot be "
                        "the label; name another column, or another --parent",
                        parent->table->name, target.column->name);
    tree->fixed_label = target.column;
    cut_after_data(schema, tree);
    if (target.column) {
        CUT_DOUBT(
            arena, schema->remarks,
            "the label is the column %s_%s as it stands; nothing says when it became known, so "
            "set a cut_date before that, or features will have seen the outcome",
            parent->prefix, target.column->name);
    } else {
        CUT_DOUBT(arena, schema->remarks,
                  "there is no label, since no table with dates refers to %s", parent->name);
    }
    return CUT_OK;
}
