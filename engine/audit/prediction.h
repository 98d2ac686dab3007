/* engine/audit/prediction.h: how well one feature alone puts a sample's rows in the order of a
 * label. The measure is the Gini coefficient: the covariance of the two ranks, over the variance of
 * the label's. It is 1 for a perfect order and 0 for a random one. For a label with two values, it
 * is twice the area under the ROC curve, less one. All that is returned lives in the given arena.
 */
#ifndef CUT_ENGINE_AUDIT_PREDICTION_H
#define CUT_ENGINE_AUDIT_PREDICTION_H

#include "engine/profile/survey.h"

/* A column's distinct values, numbered in their order from 1. NULL is level 0. */
typedef struct {
    uint32_t *of_slot; /* CUT_NO_ROW for a row that takes no part. */
    size_t count;
    bool is_ordered;
} cut_levels;

cut_levels cut_find_levels(const cut_survey *survey, const cut_surveyed_column *column,
                           cut_arena *arena);

/* What is to be predicted. */
typedef struct {
    cut_levels levels;
    double *ranks;   /* Of each level, less the rows' mean rank. */
    double variance; /* The sum of the squares of the rows' ranks. */
    uint32_t commonest;
    /* How much it rests on: the entities that have a row off the commonest level, or half of all of
     * them if that is less. */
    size_t entities;
} cut_outcome;

cut_outcome cut_outcome_of(const cut_survey *survey, cut_levels levels, cut_arena *arena);

typedef struct {
    double by_null;   /* By whether the feature is NULL. */
    double by_order;  /* Ascending or descending, with NULL at either end. */
    double by_groups; /* By the label's mean, among other entities, in each group of its values. */
} cut_prediction;

cut_prediction cut_predict(const cut_survey *survey, const cut_levels *feature,
                           const cut_outcome *outcome, cut_arena *arena);

#endif
