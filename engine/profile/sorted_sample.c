#include "engine/profile/sorted_sample.h"

#include "base/order.h"

static cut_sorted_sample sort(const cut_survey *survey, const cut_surveyed_column *column,
                              bool is_comparable, cut_arena *arena) {
    size_t rows = survey->sample.rows.count;
    cut_cell *values = CUT_ARRAY(arena, cut_cell, 2 * rows);
    size_t count = 0;
    for (size_t slot = 0; slot < rows; slot++) {
        if (column->is_null[slot]) continue;
        values[count++] =
            is_comparable ? cut_comparable_cell(survey, column, slot) : column->cells[slot];
    }
    cut_cells_sort(column->type, values, count, values + rows);
    return (cut_sorted_sample){column->type, values, count, rows - count};
}

cut_sorted_sample cut_sort_sample(const cut_survey *survey, const cut_surveyed_column *column,
                                  cut_arena *arena) {
    return sort(survey, column, false, arena);
}

cut_sorted_sample cut_sort_comparable_sample(const cut_survey *survey,
                                             const cut_surveyed_column *column, cut_arena *arena) {
    return sort(survey, column, true, arena);
}

size_t cut_sample_commonest(const cut_sorted_sample *sample,
                            cut_common_value out[CUT_COMMONEST_VALUES]) {
    size_t found = 0;
    for (size_t first = 0, end = 0; first < sample->count; first = end) {
        while (end < sample->count &&
               cut_cell_compare(sample->type, sample->values[first], sample->values[end]) == 0)
            end++;
        size_t place = found;
        for (; place > 0 && out[place - 1].count < end - first; place--) {
            if (place < CUT_COMMONEST_VALUES) out[place] = out[place - 1];
        }
        if (place < CUT_COMMONEST_VALUES)
            out[place] = (cut_common_value){sample->values[first], end - first};
        found = CUT_MIN(found + 1, CUT_COMMONEST_VALUES);
    }
    return found;
}
