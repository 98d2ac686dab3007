/* The watermark that a node would have once its source was ingested: the newest date that can be
 * believed, by the rule of base/latest_dates.h, less the lateness. */
#include "base/latest_dates.h"
#include "base/timestamp.h"
#include "graph/pushdown/writer.h"

/* The node's records, each with the latest record of the lookups on the way to its date. */
static void join_date_lookups(cut_sql_writer *at, const cut_node *node, cut_sql_select *select) {
    const char *above = select->from = cut_sql_records_of(at, node)->step;
    CUT_EACH(part, node->key.parts)
        CUT_SQL_ADD(at, select->conditions, "%s is not null", cut_sql_name(at, *part));
    for (const cut_node *step = node; (step = cut_node_child_towards(step, node->date_lookup));) {
        const cut_sql_records *records = cut_sql_records_of(at, step);
        cut_texts conditions = {0};
        cut_sql_add_match(at, step, records->step, above, &conditions);
        if (records->replaced) CUT_SQL_ADD(at, conditions, "%s is null", records->replaced);
        cut_sql_add_join(at, select, "join", records->step, &conditions);
        above = records->step;
    }
}

static const char *write_latest_dates(cut_sql_writer *at, const cut_node *node) {
    const char *date = cut_sql_name(at, node->date_lookup ? node->date_in_lookup : node->date_key);
    const char *now = CUT_SQL_SAY(at, "now", CUT_TIMESTAMP, "");
    cut_sql_select select = {.from = cut_sql_records_of(at, node)->annotated, .is_distinct = true};
    if (node->date_lookup) join_date_lookups(at, node, &select);
    CUT_SQL_ADD(at, select.columns, "least(%s, %s) as moment", date, now);
    CUT_SQL_ADD(at, select.conditions, "%s <= %s", date, cut_sql_shift(at, now, CUT_DAY_US));
    return cut_sql_step_of_text(at, node, "latest_dates", "as",
                                CUT_SQL_TEXT(at, "%s\n    order by moment desc limit %d",
                                             cut_sql_select_text(at, &select), CUT_LATEST_DATES));
}

/* Each date, with how it stands to the later ones, and to the usual ones, which start with it. */
static const char *write_gaps(cut_sql_writer *at, const cut_node *node) {
    cut_sql_select select = {.from = write_latest_dates(at, node)};
    const char *usual =
        CUT_SQL_TEXT(at, "over (order by moment desc rows between current row and %d following)",
                     CUT_USUAL_DATES - 1);
    CUT_ARENA_PUSH(at->arena, select.columns, "moment");
    CUT_ARENA_PUSH(at->arena, select.columns,
                   "row_number() over (order by moment desc) - 1 as later_count");
    CUT_ARENA_PUSH(at->arena, select.columns, "lag(moment) over (order by moment desc) as later");
    CUT_SQL_ADD(at, select.columns, "count(*) %s as usual_count", usual);
    CUT_SQL_ADD(at, select.columns, "min(moment) %s as oldest_usual", usual);
    return cut_sql_step(at, node, "date_gaps", &select);
}

static const char *precedes_outliers(cut_sql_writer *at) {
    const char *gap = CUT_SQL_SAY(at, "microseconds", CUT_INT, "moment", "later");
    const char *usual_span = CUT_SQL_SAY(at, "microseconds", CUT_INT, "oldest_usual", "moment");
    return CUT_SQL_TEXT(at,
                        "later_count <= least(%d, usual_count) and %s > 2 * %s and %s > "
                        "case when usual_count = %d then %ld else %ld end",
                        CUT_MOST_OUTLIERS, gap, usual_span, gap, CUT_USUAL_DATES,
                        (long)(30 * CUT_DAY_US), (long)(300 * CUT_DAY_US));
}

const char *cut_sql_watermark(cut_sql_writer *at, const cut_node *node, const char **name) {
    cut_sql_select select = {.from = write_gaps(at, node)};
    const char *newest = CUT_SQL_TEXT(
        at, "coalesce(min(case when %s then moment end), max(moment))", precedes_outliers(at));
    *name = cut_sql_new_name(at, CUT_SQL_TEXT(at, "%s_watermark", node->prefix));
    cut_sql_add_column(at, &select, cut_sql_shift(at, newest, -node->source.lateness.us), *name);
    return cut_sql_step(at, node, "watermark", &select);
}
