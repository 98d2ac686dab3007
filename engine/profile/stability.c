#include "engine/profile/stability.h"

#include "base/order.h"

#include <math.h>

enum { NULL_BIN = CUT_STABILITY_BINS - 1 };

/* A value that is several deciles, as 0 often is, gets a bin of its own. A move away from it then
 * shows in either direction. */
static void choose_deciles(cut_baseline *baseline, const cut_sorted_sample *sample) {
    for (size_t percent = 10; sample->count > 0 && percent < 100; percent += 10) {
        cut_cell decile = cut_sample_percentile(sample, percent);
        size_t count = baseline->point_count;
        if (count > 0 && cut_cell_compare(sample->type, decile, baseline->points[count - 1]) == 0) {
            baseline->has_own_bin[count - 1] = true;
        } else {
            baseline->points[baseline->point_count++] = decile;
        }
    }
}

/* A value that occurs once may be an id, which no other sample need have. */
static void choose_categories(cut_baseline *baseline, const cut_sorted_sample *sample,
                              cut_arena *arena) {
    cut_common_value commonest[CUT_COMMONEST_VALUES];
    size_t count = cut_sample_commonest(sample, commonest);
    for (size_t i = 0; i < count && commonest[i].count > 1; i++) {
        baseline->has_own_bin[i] = true;
        baseline->points[baseline->point_count++] =
            cut_cell_copy(sample->type, commonest[i].value, arena);
    }
    cut_cell spare[CUT_MOST_BIN_POINTS];
    cut_cells_sort(sample->type, baseline->points, baseline->point_count, spare);
}

static void count_bins(const cut_baseline *baseline, const cut_sorted_sample *sample,
                       size_t counts[CUT_STABILITY_BINS]) {
    counts[NULL_BIN] = sample->nulls;
    size_t point = 0;
    for (size_t i = 0; i < sample->count; i++) {
        int order = 1;
        while (point < baseline->point_count &&
               (order =
                    cut_cell_compare(sample->type, sample->values[i], baseline->points[point])) > 0)
            point++;
        if (order == 0 && baseline->has_own_bin[point]) {
            counts[2 * point + 1]++;
        } else {
            counts[cut_type_is_category(sample->type) ? 0 : 2 * point]++;
        }
    }
}

cut_baseline cut_baseline_of(const cut_sorted_sample *sample, cut_arena *arena) {
    cut_baseline baseline = {.rows = sample->count + sample->nulls};
    cut_type_is_category(sample->type) ? choose_categories(&baseline, sample, arena)
                                       : choose_deciles(&baseline, sample);
    count_bins(&baseline, sample, baseline.counts);
    return baseline;
}

/* An empty bin counts as half a row, since it has no logarithm. */
static double share_of(size_t count, size_t rows) {
    return (count > 0 ? (double)count : 0.5) / (double)rows;
}

double cut_stability_index(const cut_baseline *baseline, const cut_sorted_sample *sample) {
    size_t counts[CUT_STABILITY_BINS] = {0};
    count_bins(baseline, sample, counts);
    double index = 0;
    for (size_t bin = 0; bin < CUT_STABILITY_BINS; bin++) {
        if (counts[bin] + baseline->counts[bin] == 0) continue;
        double before = share_of(baseline->counts[bin], baseline->rows);
        double after = share_of(counts[bin], sample->count + sample->nulls);
        index += (after - before) * log(after / before);
    }
    return index;
}
