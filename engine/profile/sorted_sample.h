/* engine/profile/sorted_sample.h: a column's sampled values, in order. */
#ifndef CUT_ENGINE_PROFILE_SORTED_SAMPLE_H
#define CUT_ENGINE_PROFILE_SORTED_SAMPLE_H

#include "engine/profile/survey.h"

enum { CUT_COMMONEST_VALUES = 10 };

/* It borrows the survey's strings. */
typedef struct {
    cut_type type;
    const cut_cell *values; /* None is NULL. */
    size_t count, nulls;
} cut_sorted_sample;

/* Both live in arena. The second has timestamps as their ages. */
cut_sorted_sample cut_sort_sample(const cut_survey *survey, const cut_surveyed_column *column,
                                  cut_arena *arena);
cut_sorted_sample cut_sort_comparable_sample(const cut_survey *survey,
                                             const cut_surveyed_column *column, cut_arena *arena);

/* The least value that so many percent of them do not exceed. There must be one. */
static inline cut_cell cut_sample_percentile(const cut_sorted_sample *sample, size_t percent) {
    return sample->values[(sample->count * percent + 99) / 100 - 1];
}

typedef struct {
    cut_cell value;
    size_t count;
} cut_common_value;

/* The commonest come first, and the least of a tie. Returns how many there are. */
size_t cut_sample_commonest(const cut_sorted_sample *sample,
                            cut_common_value out[CUT_COMMONEST_VALUES]);

#endif
