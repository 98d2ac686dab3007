/* What ingest would store of a node, and when each record counts. Where records replace each other,
 * each is given the clock of its key's next one. The latest at any cut is then a plain condition,
 * and filters can run once, after that, without bringing an older record back. */
#include "graph/pushdown/writer.h"

void cut_sql_add_order(cut_sql_writer *at, const cut_node *node, cut_texts *columns) {
    if (node->date_key != CUT_NO_COLUMN)
        cut_sql_add_once(at, columns, cut_sql_name(at, node->date_key));
    const cut_texts *position = &cut_sql_records_of(at, node)->position;
    CUT_EACH(column, *position) cut_sql_add_once(at, columns, *column);
}

/* A record is replaced once any that ranks above it is both dated and known. */
static const char *write_known_versions(cut_sql_writer *at, const cut_node *node,
                                        cut_sql_select *select, const cut_texts *key) {
    cut_sql_records *records = &at->records[node->index];
    const char *known = cut_sql_name(at, node->known_key);
    const char *clock =
        cut_node_clock(node) == CUT_NO_COLUMN ? known : cut_sql_name(at, cut_node_clock(node));
    cut_texts order = {0};
    cut_sql_add_once(at, &order, clock);
    cut_sql_add_once(at, &order, known);
    CUT_EACH(column, records->position) cut_sql_add_once(at, &order, *column);
    records->replaced = cut_sql_new_name(at, CUT_SQL_TEXT(at, "%s_replaced_at", node->prefix));
    CUT_SQL_ADD(at, select->conditions, "%s is not null", known);
    CUT_ARENA_PUSH(at->arena, select->columns, "*");
    CUT_SQL_ADD(at, select->columns,
                "min(greatest(%s, %s)) over (partition by %s order by %s rows between unbounded "
                "preceding and 1 preceding) as %s",
                clock, known, cut_sql_join(at, key, ", "), cut_sql_order(at, &order, true),
                records->replaced);
    return cut_sql_step(at, node, "versions", select);
}

/* Adds to `standing` what must hold of the new column, if anything. */
static const char *write_versions(cut_sql_writer *at, const cut_node *node, const char *from,
                                  cut_texts *standing) {
    cut_sql_records *records = &at->records[node->index];
    cut_sql_select select = {.from = from};
    cut_texts key = {0};
    CUT_EACH(part, node->primary_key.parts) {
        CUT_ARENA_PUSH(at->arena, key, cut_sql_name(at, *part));
        CUT_SQL_ADD(at, select.conditions, "%s is not null", cut_sql_name(at, *part));
    }
    if (cut_node_ranks_by_known(node)) return write_known_versions(at, node, &select, &key);
    bool is_dated = cut_node_clock(node) != CUT_NO_COLUMN;
    cut_texts order = {0};
    if (is_dated) cut_sql_add_once(at, &order, cut_sql_name(at, cut_node_clock(node)));
    CUT_EACH(column, records->position) cut_sql_add_once(at, &order, *column);
    const char *window =
        CUT_SQL_TEXT(at, "over (partition by %s order by %s)", cut_sql_join(at, &key, ", "),
                     cut_sql_order(at, &order, !is_dated));
    CUT_ARENA_PUSH(at->arena, select.columns, "*");
    if (!is_dated) {
        const char *recency = cut_sql_new_name(at, CUT_SQL_TEXT(at, "%s_recency", node->prefix));
        CUT_SQL_ADD(at, select.columns, "row_number() %s as %s", window, recency);
        CUT_SQL_ADD(at, *standing, "%s = 1", recency);
    } else {
        records->replaced = cut_sql_new_name(at, CUT_SQL_TEXT(at, "%s_replaced_at", node->prefix));
        CUT_SQL_ADD(at, select.columns, "lead(%s) %s as %s", order.items[0], window,
                    records->replaced);
    }
    return cut_sql_step(at, node, "versions", &select);
}

/* Of records that are equal in every column, the first stands. */
static const char *write_repeats(cut_sql_writer *at, const cut_node *node, const char *from,
                                 cut_texts *standing) {
    cut_sql_select select = {.from = from};
    cut_texts fields = {0};
    CUT_EACH(field, node->source.fields)
        CUT_ARENA_PUSH(at->arena, fields, cut_sql_name(at, field->id));
    const char *copy = cut_sql_new_name(at, CUT_SQL_TEXT(at, "%s_copy", node->prefix));
    CUT_ARENA_PUSH(at->arena, select.columns, "*");
    CUT_SQL_ADD(at, select.columns, "row_number() over (partition by %s order by %s) as %s",
                cut_sql_join(at, &fields, ", "),
                cut_sql_order(at, &at->records[node->index].position, false), copy);
    CUT_SQL_ADD(at, *standing, "%s = 1", copy);
    return cut_sql_step(at, node, "copies", &select);
}

static cut_sql_tests write_tests(cut_sql_writer *at, const cut_node *node) {
    cut_sql_tests tests = {0};
    if (node->deleted)
        tests.is_not_deleted =
            CUT_SQL_SAY(at, "is_not_true", CUT_BOOL, cut_sql_condition(at, node->deleted));
    CUT_EACH(filter, node->filters)
        CUT_ARENA_PUSH(at->arena, tests.filters, cut_sql_condition(at, *filter));
    return tests;
}

const cut_sql_records *cut_sql_records_of(cut_sql_writer *at, const cut_node *node) {
    cut_sql_records *records = &at->records[node->index];
    if (records->step) return records;
    cut_sql_select kept = {.from = cut_sql_read(at, node, &records->position)};
    kept.from = cut_sql_annotate(at, node, "annotated", kept.from, &node->annotations, NULL);
    cut_sql_tests tests = write_tests(at, node);
    kept.from = records->annotated = cut_sql_check_records(at, node, kept.from, &tests);
    if (cut_node_replaces(node)) kept.from = write_versions(at, node, kept.from, &kept.conditions);
    if (cut_node_drops_repeats(node))
        kept.from = write_repeats(at, node, kept.from, &kept.conditions);
    if (tests.is_not_deleted) CUT_ARENA_PUSH(at->arena, kept.conditions, tests.is_not_deleted);
    CUT_EACH(filter, tests.filters) CUT_ARENA_PUSH(at->arena, kept.conditions, *filter);
    records->step =
        kept.conditions.count > 0 ? cut_sql_step(at, node, "filtered", &kept) : kept.from;
    return records;
}

static const char *compare(cut_sql_writer *at, const char *time, const char *relation,
                           const char *cut, int64_t by_us) {
    return CUT_SQL_TEXT(at, "%s %s %s", time, relation, cut_sql_shift(at, cut, by_us));
}

const char *cut_sql_before(cut_sql_writer *at, const char *time, const char *cut, int64_t by_us) {
    return compare(at, time, at->plan->closed == CUT_CLOSED_RIGHT ? "<=" : "<", cut, by_us);
}

const char *cut_sql_after(cut_sql_writer *at, const char *time, const char *cut, int64_t by_us) {
    return compare(at, time, at->plan->closed == CUT_CLOSED_LEFT ? ">=" : ">", cut, by_us);
}

const char *cut_sql_strictly_after(cut_sql_writer *at, const char *time, const char *cut,
                                   int64_t by_us) {
    return compare(at, time, ">", cut, by_us);
}

void cut_sql_add_standing(cut_sql_writer *at, const cut_node *node, const char *cut, int64_t by_us,
                          cut_texts *conditions) {
    const char *replaced = cut_sql_records_of(at, node)->replaced;
    if (node->version_key != CUT_NO_COLUMN)
        CUT_ARENA_PUSH(at->arena, *conditions,
                       cut_sql_before(at, cut_sql_name(at, node->version_key), cut, by_us));
    if (cut_node_stored_date(node) != CUT_NO_COLUMN && node->date_key != node->version_key)
        CUT_ARENA_PUSH(at->arena, *conditions,
                       cut_sql_before(at, cut_sql_name(at, node->date_key), cut, by_us));
    /* With as_of: event, the row above chooses among all of the versions. */
    if (replaced && !node->as_of_event)
        CUT_SQL_ADD(
            at, *conditions, "(%s is null or %s)", replaced,
            compare(at, replaced, at->plan->closed == CUT_CLOSED_RIGHT ? ">" : ">=", cut, by_us));
}
