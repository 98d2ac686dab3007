/* engine/audit/edges.c: finds edges that match few rows, and nodes whose rows no cut holds back. */
#include "engine/audit/auditor.h"
#include "engine/profile/match_rates.h"

#define CHECK_KEYS                                                                                 \
    "Check that both ends are the right columns, that their keys are written alike, with any "     \
    "spaces, case and leading zeros, and that both sources cover these cuts."

/* Most rows should find their lookup. But rightly, few may have any rows to reduce, as few payments
 * have a dispute. */
#define LEAST_LOOKUP_RATE 0.5
#define LEAST_REDUCTION_RATE 0.001
#define LEAST_REACHED_SHARE 0.5

/* Else the rows that no entity reaches cannot be counted in a slice, or are meant to be left. */
static bool should_all_be_reached(const cut_node *node) {
    const cut_node *parent = node->above;
    return node->role == CUT_REDUCED && cut_node_is_keyed_by_entity(node) &&
           !parent->holds_events && cut_node_has_source(parent) && parent->filters.count == 0 &&
           parent->delayed_filters.count == 0;
}

static cut_status check_matches(cut_auditor *at, const cut_edge_matches *edge, cut_error *err) {
    const cut_node *node = edge->node;
    cut_column_id key = node->key.parts.items[0];
    int64_t rows_below = 0;
    cut_pass pass = {at->request, at->observer, {CUT_COUNT_NODE_ROWS, node->index}};
    cut_status status =
        should_all_be_reached(node) ? cut_pass_total(&pass, &rows_below, err) : CUT_OK;
    if (status != CUT_OK) return status;
    double least = node->role == CUT_LOOKED_UP ? LEAST_LOOKUP_RATE : LEAST_REDUCTION_RATE;
    if (rows_below >= CUT_FEWEST_AUDITED_ROWS) {
        if ((double)edge->reached < LEAST_REACHED_SHARE * (double)rows_below)
            cut_auditor_report(at, CUT_MAY_MISLEAD, "low_match_rate", key,
                               "Only %ld of %ld rows of %s belong to a row of %s. " CHECK_KEYS,
                               (long)edge->reached, (long)rows_below, node->name,
                               node->above->name);
    } else if (edge->keyed >= CUT_FEWEST_AUDITED_ROWS &&
               (double)edge->matched < least * (double)edge->keyed) {
        cut_auditor_report(at, CUT_MAY_MISLEAD, "low_match_rate", key,
                           "Only %ld of %ld rows of %s find a row of %s. " CHECK_KEYS,
                           (long)edge->matched, (long)edge->keyed, node->above->name, node->name);
    }
    return CUT_OK;
}

/* An order dates its items, but not the reviews of its product. A post-join filter may stand in for
 * a date. */
static bool shows_all_rows(const cut_node *node) {
    if (node->role == CUT_LOOKED_UP || node->post_join_filters.count > 0) return false;
    for (; node->above && node->role != CUT_LOOKED_UP; node = node->above) {
        if (node->date_key != CUT_NO_COLUMN || node->version_key != CUT_NO_COLUMN ||
            node->known_key != CUT_NO_COLUMN)
            return false;
    }
    return true;
}

cut_status cut_check_edges(cut_auditor *auditor, cut_error *err) {
    cut_match_list edges;
    cut_status status =
        cut_count_matches(auditor->request, auditor->observer, &auditor->arena, &edges, err);
    CUT_EACH(edge, edges) {
        json_array_append_new(auditor->edges, cut_describe_matches(edge));
        if (status == CUT_OK) status = check_matches(auditor, edge, err);
        if (!shows_all_rows(edge->node)) continue;
        cut_auditor_report(auditor, CUT_MAY_MISLEAD, "undated_node", edge->node->key.parts.items[0],
                           "%s has no date, so every cut sees all of its rows. If any of them came "
                           "after a cut, its features leak; give it a `date_key`, or remove it.",
                           edge->node->name);
    }
    return status;
}
