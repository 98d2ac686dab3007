/* discover/cut_date.c: a label period, and a cut that leaves the data room to show the label. */
#include "base/calendar.h"
#include "base/timestamp.h"
#include "discover/tree.h"

#define MINUTE_US (60 * CUT_SECOND_US)
enum { DAY = 24 * 60 }; /* In minutes. */

static void set_cut(cut_tree *tree, int64_t time_us, int64_t step_us, cut_arena *arena) {
    tree->cut_us = CUT_MAX(cut_floor_divide(time_us, step_us) * step_us, CUT_EARLIEST_US);
    tree->cut_date = cut_arena_printf(arena, step_us == CUT_DAY_US ? "%.10s" : "%s",
                                      cut_time_text_of(tree->cut_us).text);
}

/* It is at most a quarter of the time that the data spans. */
static cut_duration choose_period(const cut_found_table *table, int64_t end_us) {
    static const int64_t minutes[] = {90 * DAY, 30 * DAY, 14 * DAY, 7 * DAY, DAY, 360, 60, 10, 1};
    if (!cut_table_has_span(table)) return cut_duration_of(30 * CUT_DAY_US);
    size_t i = 0;
    while (i + 1 < CUT_COUNT_OF(minutes) && minutes[i] * MINUTE_US * 4 > end_us - table->span.least)
        i++;
    return cut_duration_of(minutes[i] * MINUTE_US);
}

/* The label ends within the data, so it is final. */
static void fit_cut(cut_found_schema *schema, cut_tree *tree, const cut_found_table *table) {
    /* A topic's watermark stays a minute behind. */
    int64_t end_us = table->span.greatest - (table->is_topic ? MINUTE_US : 0);
    if (tree->label_period.us == 0) tree->label_period = choose_period(table, end_us);
    if (!cut_table_has_span(table)) return;
    int64_t period_us = tree->label_period.us;
    set_cut(tree, end_us - period_us, CUT_MIN(period_us, CUT_DAY_US), schema->arena);
    if (table->is_partial)
        CUT_DOUBT(
            schema->arena, schema->remarks,
            "cut_date fits the sample of %s, which ends at %.10s; the rest may allow a later one",
            table->name, cut_time_text_of(table->span.greatest).text);
    if (tree->cut_us <= table->span.least)
        CUT_DOUBT_GRAVELY(
            schema->arena, schema->remarks,
            "%s.%s spans too little past time for both features and labels; set cut_date and "
            "label_period when there is more",
            table->name, cut_table_date(table)->name);
}

/* A change stream has no rows before its first event, however old their own dates are. */
static void drop_cut_before_changes(cut_found_schema *schema, cut_tree *tree) {
    CUT_EACH(node, tree->nodes) {
        const cut_found_table *table = (*node)->table;
        if (!tree->cut_date || !table->first_change_us || table->first_change_us < tree->cut_us)
            continue;
        tree->cut_date = NULL;
        CUT_DOUBT_GRAVELY(
            schema->arena, schema->remarks,
            "there is no cut_date, since the changes of %s start at %.10s, and no later cut "
            "has a finished label yet",
            table->name, cut_time_text_of(table->first_change_us).text);
    }
}

/* When the first entity appears; INT64_MIN if there are some at all times. */
static int64_t find_first_entity(const cut_tree *tree) {
    const cut_tree_node *parent = tree->nodes.items[0];
    if (parent->table->version) return parent->table->version->range.least;
    if (parent->table->source) return INT64_MIN;
    int64_t first_us = INT64_MAX;
    CUT_EACH(each, tree->nodes) {
        const cut_tree_node *node = *each;
        if (node->above != parent || node->is_looked_up || node->table->rows == 0) continue;
        first_us =
            CUT_MIN(first_us, cut_tree_node_is_dated(node) ? node->table->span.least : INT64_MIN);
    }
    return first_us;
}

static void keep_entities_at_cut(cut_found_schema *schema, cut_tree *tree) {
    cut_tree_node *parent = tree->nodes.items[0];
    const cut_found_table *table = parent->table;
    if (cut_tree_node_date(parent) && cut_table_has_span(table) &&
        table->span.least >= tree->cut_us) {
        parent->ignores_date = true;
        CUT_DOUBT_GRAVELY(
            schema->arena, schema->remarks,
            "%s is not dated by %s, which starts after the cut_date and would leave no "
            "rows; its columns may be from as late as that",
            table->name, table->date->name);
    }
    int64_t first_us = find_first_entity(tree);
    if (first_us < tree->cut_us || first_us == INT64_MAX) return;
    tree->cut_date = NULL;
    CUT_DOUBT_GRAVELY(schema->arena, schema->remarks,
                      "there is no cut_date, since %s has no rows before about %.10s, and no later "
                      "cut has a finished label yet",
                      parent->name, cut_time_text_of(first_us).text);
}

static void doubt_late_tables(cut_found_schema *schema, const cut_tree *tree) {
    CUT_EACH(each, tree->nodes) {
        const cut_tree_node *node = *each;
        const cut_found_table *table = node->table;
        if (!cut_tree_node_is_dated(node) || !cut_table_has_span(table) ||
            table->span.least < tree->cut_us || node->label || cut_tree_find(tree, table) != node)
            continue;
        CUT_DOUBT(
            schema->arena, schema->remarks,
            "%s starts at about %.10s, after the cut_date, so features see little or none of it",
            table->name, cut_time_text_of(table->span.least).text);
    }
}

void cut_choose_cut(cut_found_schema *schema, cut_tree *tree, const cut_found_table *table) {
    fit_cut(schema, tree, table);
    drop_cut_before_changes(schema, tree);
    if (tree->cut_date) keep_entities_at_cut(schema, tree);
    if (tree->cut_date) doubt_late_tables(schema, tree);
}

void cut_choose_cut_after_data(const cut_found_schema *schema, cut_tree *tree) {
    int64_t end_us = INT64_MIN;
    CUT_EACH(node, tree->nodes) {
        const cut_found_table *table = (*node)->table;
        if (cut_table_may_have_more(table) || table->version) return;
        if (cut_table_has_span(table)) end_us = CUT_MAX(end_us, table->span.greatest);
    }
    if (end_us > INT64_MIN) set_cut(tree, end_us + CUT_DAY_US, CUT_DAY_US, schema->arena);
}
