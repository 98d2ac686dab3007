/* engine/audit/predictors.c: tells which of the features that predict a label too well are leaks.
 *
 * Where most entities have long been idle, the dates of their rows alone say who will be active
 * next, and so does any feature that is NULL without recent rows. No such date is after the cut. So
 * a feature leaks a label of the future only if it predicts that much better than the dates do. */
#include "engine/audit/auditor.h"

#include <math.h>

/* A leak falls short of perfect by at most this share of what the dates fall short. */
#define SHARE_OF_DATES_SHORTFALL 0.25
#define ROUNDING 1e-9

static bool is_date(const cut_node *node, cut_column_id id) {
    return id == node->date_key || (node->above && id == node->above->date_in_lookup);
}

/* By id: whether a column rests on nothing but rows' dates, as a count or a recency does. */
static const bool *find_columns_of_dates(const cut_plan *plan, cut_arena *arena) {
    bool *is_of_dates = CUT_ZEROED(arena, bool, plan->columns.count);
    is_of_dates[CUT_COLUMN_CUT] = true;
    for (cut_column_id id = CUT_FIRST_PLAN_COLUMN; (size_t)id < plan->columns.count; id++) {
        const cut_plan_column *column = &plan->columns.items[id];
        bool holds = column->kind == CUT_KIND_FEATURE ? column->node->date_key != CUT_NO_COLUMN
                                                      : column->inputs.count > 0;
        CUT_EACH(input, column->inputs) holds &= is_of_dates[*input];
        is_of_dates[id] = holds || is_date(column->node, id);
    }
    return is_of_dates;
}

/* A column of the parent may tell of an outcome that came before the cut, which dates then show. */
static bool looks_ahead(const cut_plan *plan, cut_column_id label, cut_arena *arena) {
    bool *is_input = CUT_ZEROED(arena, bool, plan->columns.count);
    is_input[label] = true;
    cut_plan_mark_inputs(plan, is_input);
    CUT_EACH(column, plan->columns) {
        if (column->kind == CUT_KIND_LABEL && is_input[column - plan->columns.items]) return true;
    }
    return false;
}

static const char *describe(cut_auditor *at, const cut_predictor *found) {
    return cut_arena_printf(
        &at->arena,
        "%s%s%s alone predicts %s%s%s almost perfectly, with a Gini coefficient of %.3f",
        found->is_by_null ? "Whether " : "", cut_plan_name(at->plan, found->feature),
        found->is_by_null ? " is NULL" : "", found->is_of_commonest ? "whether " : "",
        cut_plan_name(at->plan, found->label),
        found->is_of_commonest ? " has its commonest value" : "", found->gini);
}

static void check_label(cut_auditor *at, cut_column_id label, const bool *is_of_dates,
                        const char *only_cut) {
    double best_of_dates[2] = {0}; /* By is_of_commonest. */
    bool is_ahead = looks_ahead(at->plan, label, &at->arena);
    CUT_EACH(found, at->predictors) {
        double *best = &best_of_dates[found->is_of_commonest];
        if (found->label == label && is_ahead && is_of_dates[found->feature])
            *best = fmax(*best, found->gini);
    }
    const cut_predictor *explained = NULL;
    CUT_EACH(found, at->predictors) {
        if (found->label != label || !found->is_suspect || at->columns[found->feature].leaks_label)
            continue;
        double allowed = SHARE_OF_DATES_SHORTFALL * (1 - best_of_dates[found->is_of_commonest]);
        if (1 - found->gini > allowed + ROUNDING) {
            if (!explained || found->gini > explained->gini) explained = found;
            continue;
        }
        at->columns[found->feature].leaks_label = true;
        cut_auditor_report(
            at, CUT_LEAKS, "predicts_label", found->feature,
            "%s%s%s, so it was probably written after the outcome. Say when it became "
            "known, with `known_at`, or with a `date_key` or `version_key` on its "
            "node; or `exclude` it.",
            describe(at, found), only_cut ? " at the cut " : "", only_cut ? only_cut : "");
    }
    if (explained && !only_cut && !at->columns[explained->feature].leaks_label)
        cut_auditor_report(at, CUT_MAY_MISLEAD, "predicts_label", explained->feature,
                           "%s. The dates of earlier rows do nearly as well, so this need be no "
                           "leak, but any model will look good. Leave out the entities that have "
                           "long been idle, with one of the parent's `post_join_filters`.",
                           describe(at, explained));
}

void cut_check_predictors(cut_auditor *auditor, const char *only_cut) {
    const bool *is_of_dates = find_columns_of_dates(auditor->plan, &auditor->arena);
    CUT_EACH(label, auditor->labels) check_label(auditor, *label, is_of_dates, only_cut);
    auditor->predictors.count = 0;
}
