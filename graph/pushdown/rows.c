/* A node's own rows at each cut: for features, with their dates and their known values, or for
 * labels. */
#include "graph/pushdown/writer.h"
#include "graph/shared_rows.h"

const char *cut_sql_cut_of(cut_sql_writer *at, const char *step) {
    return CUT_SQL_TEXT(at, "%s.%s", step, cut_sql_name(at, CUT_COLUMN_CUT));
}

void cut_sql_add_key(cut_sql_writer *at, const cut_key *key, cut_texts *columns) {
    CUT_EACH(part, key->parts) CUT_ARENA_PUSH(at->arena, *columns, cut_sql_name(at, *part));
}

void cut_sql_add_match(cut_sql_writer *at, const cut_node *node, const char *step,
                       const char *above, cut_texts *conditions) {
    const cut_key *above_key = node->above ? &node->above_key : &node->key;
    for (size_t i = 0; i < node->key.parts.count; i++)
        CUT_SQL_ADD(at, *conditions, "%s.%s = %s.%s", step,
                    cut_sql_name(at, node->key.parts.items[i]), above,
                    cut_sql_name(at, above_key->parts.items[i]));
}

void cut_sql_add_join(cut_sql_writer *at, cut_sql_select *select, const char *how, const char *step,
                      const cut_texts *conditions) {
    select->from = conditions->count == 0
                       ? CUT_SQL_TEXT(at, "%s\n    cross join %s", select->from, step)
                       : CUT_SQL_TEXT(at, "%s\n    %s %s\n        on %s", select->from, how, step,
                                      cut_sql_join(at, conditions, "\n        and "));
}

/* The step that has a node's cuts and, if the query is selective, the keys that lead to it. */
static const char *write_asked(cut_sql_writer *at, const cut_node *node, const char *above_rows) {
    if (!cut_sql_is_selective(at)) return at->cuts;
    cut_sql_select select = {.from = above_rows, .is_distinct = true};
    CUT_ARENA_PUSH(at->arena, select.columns, cut_sql_name(at, CUT_COLUMN_CUT));
    cut_sql_add_key(at, node->above ? &node->above_key : &node->key, &select.columns);
    return cut_sql_step(at, node, "asked", &select);
}

cut_texts cut_sql_standing(cut_sql_writer *at, const cut_node *node, const char *asked) {
    cut_texts conditions = {0};
    if (cut_sql_is_selective(at))
        cut_sql_add_match(at, node, cut_sql_records_of(at, node)->step, asked, &conditions);
    cut_sql_add_standing(at, node, cut_sql_cut_of(at, asked), 0, &conditions);
    return conditions;
}

static void add_delayed_filters(cut_sql_writer *at, const cut_node *node, cut_texts *conditions) {
    CUT_EACH(filter, node->delayed_filters)
        CUT_ARENA_PUSH(at->arena, *conditions, cut_sql_condition(at, *filter));
}

/* Few dialects can replace one column of a *, so this lists them all. */
static const char *hide_delayed(cut_sql_writer *at, const cut_node *node, const char *rows) {
    const char *cut = cut_sql_name(at, CUT_COLUMN_CUT);
    cut_sql_select known = {.from = CUT_SQL_TEXT(at, "%s as own", rows)};
    cut_computed_list again = {0};
    CUT_ARENA_PUSH(at->arena, known.columns, cut);
    cut_column_ids own = cut_node_own_columns(node, at->arena);
    CUT_EACH(id, own) {
        const cut_plan_column *column = &at->plan->columns.items[*id];
        const char *name = cut_sql_name(at, *id);
        if (!column->is_delayed) {
            CUT_ARENA_PUSH(at->arena, known.columns, name);
        } else if (column->expression) {
            CUT_ARENA_PUSH(at->arena, again, (cut_computed){*id, column->expression});
        } else {
            const char *time = CUT_SQL_TEXT(at, "own.%s", cut_sql_name(at, column->known_at));
            CUT_SQL_ADD(at, known.columns, "case when %s then own.%s end as %s",
                        cut_sql_before(at, time, cut, 0), name, name);
        }
    }
    CUT_EACH(column, cut_sql_records_of(at, node)->position)
        cut_sql_add_once(at, &known.columns, *column);
    rows = cut_sql_step(at, node, "known", &known);
    cut_sql_select kept = {.from = cut_sql_annotate(at, node, "reannotated", rows, &again, NULL)};
    add_delayed_filters(at, node, &kept.conditions);
    return kept.conditions.count > 0 ? cut_sql_step(at, node, "refiltered", &kept) : kept.from;
}

/* The rows of a step, as `own`, to be given the date from the lookups that are then joined. */
static cut_sql_select select_with_date(cut_sql_writer *at, const cut_node *node, const char *rows) {
    cut_sql_select select = {.from = CUT_SQL_TEXT(at, "%s as own", rows)};
    CUT_ARENA_PUSH(at->arena, select.columns, "own.*");
    cut_sql_add_column(at, &select, cut_sql_name(at, node->date_in_lookup),
                       cut_sql_name(at, node->date_key));
    return select;
}

/* period_us is 0 for no limit. */
static const char *borrow_date(cut_sql_writer *at, const cut_node *node, const char *rows,
                               int64_t period_us) {
    cut_sql_select select = select_with_date(at, node, rows);
    const char *cut = cut_sql_cut_of(at, "own");
    const char *above = "own";
    for (const cut_node *step = node; (step = cut_node_child_towards(step, node->date_lookup));) {
        rows = cut_sql_rows_at_cuts(at, step, rows);
        cut_texts conditions = {0};
        CUT_SQL_ADD(at, conditions, "%s = %s", cut_sql_cut_of(at, rows), cut);
        cut_sql_add_match(at, step, rows, above, &conditions);
        cut_sql_add_join(at, &select, "join", rows, &conditions);
        above = rows;
    }
    const char *date = cut_sql_name(at, node->date_in_lookup);
    CUT_ARENA_PUSH(at->arena, select.conditions, cut_sql_before(at, date, cut, 0));
    if (period_us)
        CUT_ARENA_PUSH(at->arena, select.conditions, cut_sql_after(at, date, cut, -period_us));
    return cut_sql_step(at, node, "dated", &select);
}

static const char *write_own_rows(cut_sql_writer *at, const cut_node *node, const char *above_rows,
                                  int64_t period_us, bool heeds_known) {
    const char *records = cut_sql_records_of(at, node)->step;
    cut_sql_select select = {.from = write_asked(at, node, above_rows)};
    const char *cut = cut_sql_cut_of(at, select.from);
    cut_texts conditions = cut_sql_standing(at, node, select.from);
    if (cut_node_stored_date(node) != CUT_NO_COLUMN && period_us)
        CUT_ARENA_PUSH(at->arena, conditions,
                       cut_sql_after(at, cut_sql_name(at, node->date_key), cut, -period_us));
    if (node->known_key != CUT_NO_COLUMN && heeds_known)
        CUT_ARENA_PUSH(at->arena, conditions,
                       cut_sql_before(at, cut_sql_name(at, node->known_key), cut, 0));
    CUT_SQL_ADD(at, select.columns, "%s, %s.*", cut, records);
    cut_sql_add_join(at, &select, "join", records, &conditions);
    const char *rows = cut_sql_step(at, node, "at_cut", &select);
    if (node->delayed.count > 0) rows = hide_delayed(at, node, rows);
    return node->date_lookup ? borrow_date(at, node, rows, period_us) : rows;
}

const char *cut_sql_rows_at_cuts(cut_sql_writer *at, const cut_node *node, const char *above_rows) {
    bool has_period = node->role == CUT_REDUCED || node->role == CUT_EXPANDED;
    return write_own_rows(at, node, above_rows, has_period ? at->plan->compute_period.us : 0, true);
}

const char *cut_sql_earlier_rows(cut_sql_writer *at, const cut_node *node, const char *above_rows) {
    return write_own_rows(at, node, above_rows, 0, false);
}

/* The lookups are as they stand at the end of the label period. */
static const char *borrow_date_for_labels(cut_sql_writer *at, const cut_node *node,
                                          const char *rows, bool is_clock) {
    cut_sql_select select = select_with_date(at, node, rows);
    const char *cut = cut_sql_cut_of(at, "own");
    int64_t period_us = at->plan->label_period.us;
    const char *above = "own";
    for (const cut_node *step = node; (step = cut_node_child_towards(step, node->date_lookup));) {
        const char *records = cut_sql_records_of(at, step)->step;
        cut_texts conditions = {0};
        cut_sql_add_match(at, step, records, above, &conditions);
        cut_sql_add_standing(at, step, cut, period_us, &conditions);
        add_delayed_filters(at, step, &conditions);
        cut_sql_add_join(at, &select, "join", records, &conditions);
        above = records;
    }
    const char *date = cut_sql_name(at, node->date_in_lookup);
    CUT_ARENA_PUSH(at->arena, select.conditions, cut_sql_before(at, date, cut, period_us));
    if (is_clock) CUT_ARENA_PUSH(at->arena, select.conditions, cut_sql_after(at, date, cut, 0));
    return cut_sql_step(at, node, "dated_for_labels", &select);
}

const char *cut_sql_label_rows(cut_sql_writer *at, const cut_node *node, const cut_node *labelled,
                               const char *entities) {
    bool is_top = !node->above->above;
    const char *records = cut_sql_records_of(at, node)->step;
    const char *above = is_top ? write_asked(at, node, entities)
                               : cut_sql_label_rows(at, node->above, labelled, entities);
    cut_texts conditions = {0};
    if (!is_top || cut_sql_is_selective(at))
        cut_sql_add_match(at, node, records, above, &conditions);
    cut_sql_add_standing(at, node, cut_sql_cut_of(at, above), at->plan->label_period.us,
                         &conditions);
    add_delayed_filters(at, node, &conditions);
    bool is_clock = node == cut_node_label_clock(labelled);
    if (is_clock && !node->date_lookup)
        CUT_ARENA_PUSH(
            at->arena, conditions,
            cut_sql_after(at, cut_sql_name(at, node->date_key), cut_sql_cut_of(at, above), 0));
    /* Or a planner may pair every cut with every row below, before it looks at their keys. */
    cut_sql_select select = {.from = above, .is_computed_once = node != labelled};
    cut_sql_add_join(at, &select, "join", records, &conditions);
    const char *rows = cut_sql_step(
        at, node, node == labelled ? "after_cut" : CUT_SQL_TEXT(at, "to_%s", labelled->name),
        &select);
    return node->date_lookup ? borrow_date_for_labels(at, node, rows, is_clock) : rows;
}
