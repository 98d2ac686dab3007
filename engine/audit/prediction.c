#include "engine/audit/prediction.h"

#include "base/order.h"

#include <math.h>

/* A feature with more levels has them pooled, so that no id or free text can name its own row. */
enum { MOST_GROUPS = 64, FOLDS = 2 };

cut_levels cut_find_levels(const cut_survey *survey, const cut_surveyed_column *column,
                           cut_arena *arena) {
    size_t rows = survey->sample.rows.count;
    cut_levels levels = {CUT_ZEROED(arena, uint32_t, rows), 1, column->type != CUT_STRING};
    cut_cell *values = CUT_ARRAY(arena, cut_cell, rows);
    uint32_t *slots = CUT_ARRAY(arena, uint32_t, 2 * rows);
    size_t count = 0;
    for (uint32_t slot = 0; slot < rows; slot++) {
        values[slot] = cut_comparable_cell(survey, column, slot);
        if (!column->is_null[slot]) slots[count++] = slot;
    }
    cut_order order = {1, {{column->type, values, NULL}}};
    cut_order_sort(&order, slots, count, slots + rows);
    for (size_t i = 0; i < count; i++) {
        levels.count += i == 0 || cut_order_compare(&order, slots[i - 1], &order, slots[i]) != 0;
        levels.of_slot[slots[i]] = (uint32_t)levels.count - 1;
    }
    return levels;
}

static size_t count_entities(const cut_survey *survey, const cut_levels *levels,
                             uint32_t except_level, cut_arena *arena) {
    size_t rows = survey->sample.rows.count;
    cut_cell *entities = CUT_ARRAY(arena, cut_cell, 2 * rows);
    size_t count = 0;
    for (size_t slot = 0; slot < rows; slot++) {
        if (levels->of_slot[slot] != CUT_NO_ROW && levels->of_slot[slot] != except_level)
            entities[count++].integer = (int64_t)survey->sample.rows.items[slot].entity;
    }
    cut_cells_sort(CUT_INT, entities, count, entities + rows);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++)
        distinct += i == 0 || entities[i].integer != entities[i - 1].integer;
    return distinct;
}

cut_outcome cut_outcome_of(const cut_survey *survey, cut_levels levels, cut_arena *arena) {
    cut_outcome outcome = {.levels = levels, .ranks = CUT_ARRAY(arena, double, levels.count)};
    double *counts = CUT_ZEROED(arena, double, levels.count);
    double rows = 0;
    for (size_t slot = 0; slot < survey->sample.rows.count; slot++) {
        if (levels.of_slot[slot] == CUT_NO_ROW) continue;
        counts[levels.of_slot[slot]]++;
        rows++;
    }
    double below = 0;
    for (uint32_t level = 0; level < levels.count; level++) {
        double rank = outcome.ranks[level] = below + (counts[level] - rows) / 2;
        outcome.variance += counts[level] * rank * rank;
        below += counts[level];
        if (counts[level] > counts[outcome.commonest]) outcome.commonest = level;
    }
    outcome.entities = CUT_MIN(count_entities(survey, &levels, outcome.commonest, arena),
                               count_entities(survey, &levels, CUT_NO_ROW, arena) / 2);
    return outcome;
}

/* Rows that a prediction cannot tell apart. */
typedef struct {
    double rows, ranks; /* The second is a sum of the outcome's. */
    double score;       /* Tied rows with equal scores that stand together are tied too. */
} tie;

static double gini_of(const tie *ties, size_t count, const cut_outcome *outcome) {
    double covariance = 0;
    double below = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        tie merged = {0};
        for (; end < count && ties[end].score == ties[first].score; end++) {
            merged.rows += ties[end].rows;
            merged.ranks += ties[end].ranks;
        }
        covariance += (below + merged.rows / 2) * merged.ranks;
        below += merged.rows;
    }
    return covariance / outcome->variance;
}

static void add_row(tie *into, const cut_outcome *outcome, size_t slot) {
    uint32_t level = outcome->levels.of_slot[slot];
    if (level == CUT_NO_ROW) return;
    into->rows++;
    into->ranks += outcome->ranks[level];
}

/* NULL stays apart. Numbers are pooled into groups of equal size, and rare categories into one. */
static const uint32_t *group_levels(const cut_levels *feature, const tie *levels, double rows,
                                    cut_arena *arena) {
    uint32_t *groups = CUT_ZEROED(arena, uint32_t, feature->count);
    double below = 0;
    for (uint32_t level = 1, next = 2; level < feature->count; level++) {
        if (feature->count <= MOST_GROUPS) {
            groups[level] = level;
        } else if (feature->is_ordered) {
            groups[level] = 1 + (uint32_t)((below + levels[level].rows / 2) * MOST_GROUPS / rows);
        } else {
            groups[level] = levels[level].rows * MOST_GROUPS >= rows ? next++ : 1;
        }
        below += levels[level].rows;
    }
    return groups;
}

static int compare_scores(const void *left, const void *right) {
    double a = ((const tie *)left)->score;
    double b = ((const tie *)right)->score;
    return (a > b) - (a < b);
}

/* Each half of the entities is scored by the other, so that a value which only marks an entity
 * predicts nothing, at however many cuts it is seen. */
static double gini_by_groups(const cut_survey *survey, const cut_levels *feature,
                             const uint32_t *groups, const cut_outcome *outcome) {
    tie cells[(MOST_GROUPS + 2) * FOLDS] = {0};
    for (size_t slot = 0; slot < survey->sample.rows.count; slot++) {
        size_t fold = survey->sample.rows.items[slot].entity % FOLDS;
        add_row(&cells[groups[feature->of_slot[slot]] * FOLDS + fold], outcome, slot);
    }
    for (size_t cell = 0; cell < CUT_COUNT_OF(cells); cell++) {
        const tie *other = &cells[cell ^ 1];
        cells[cell].score = other->rows > 0 ? other->ranks / other->rows : 0;
    }
    qsort(cells, CUT_COUNT_OF(cells), sizeof *cells, compare_scores);
    return gini_of(cells, CUT_COUNT_OF(cells), outcome);
}

cut_prediction cut_predict(const cut_survey *survey, const cut_levels *feature,
                           const cut_outcome *outcome, cut_arena *arena) {
    tie *levels = CUT_ZEROED(arena, tie, feature->count + 1);
    for (size_t slot = 0; slot < survey->sample.rows.count; slot++)
        add_row(&levels[feature->of_slot[slot]], outcome, slot);
    double rows = 0;
    for (size_t level = 0; level < feature->count; level++) {
        levels[level].score = (double)level;
        rows += levels[level].rows;
    }
    tie by_null[] = {levels[0], {rows - levels[0].rows, -levels[0].ranks, 1}};
    cut_prediction prediction = {
        .by_null = fabs(gini_of(by_null, CUT_COUNT_OF(by_null), outcome)),
        .by_groups =
            gini_by_groups(survey, feature, group_levels(feature, levels, rows, arena), outcome)};
    levels[feature->count] = levels[0];
    if (feature->is_ordered)
        prediction.by_order = fmax(fabs(gini_of(levels, feature->count, outcome)),
                                   fabs(gini_of(levels + 1, feature->count, outcome)));
    return prediction;
}
