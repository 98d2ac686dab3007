/* engine/profile/stability.h: the population stability index, which says how far a column's values
 * have moved from those of a baseline. docs/auditing.md defines its bins. */
#ifndef CUT_ENGINE_PROFILE_STABILITY_H
#define CUT_ENGINE_PROFILE_STABILITY_H

#include "engine/profile/sorted_sample.h"

/* Each point has a bin below it and one for itself. Then come the values above, and NULL. */
enum {
    CUT_MOST_BIN_POINTS = CUT_COMMONEST_VALUES,
    CUT_STABILITY_BINS = 2 * CUT_MOST_BIN_POINTS + 2
};

typedef struct {
    size_t rows; /* 0 until it has been taken. */
    size_t point_count;
    cut_cell points[CUT_MOST_BIN_POINTS];  /* Deciles or categories, ascending. */
    bool has_own_bin[CUT_MOST_BIN_POINTS]; /* Else it ends the bin below it. */
    size_t counts[CUT_STABILITY_BINS];
} cut_baseline;

/* The samples are comparable ones. The baseline keeps its strings in arena. */
cut_baseline cut_baseline_of(const cut_sorted_sample *sample, cut_arena *arena);
/* Both have rows. */
double cut_stability_index(const cut_baseline *baseline, const cut_sorted_sample *sample);

#endif
