#include "engine/eval/bounds.h"

#include "base/processor.h"

enum { NEAR_ROWS = 2, CUTS_AT_ONCE = 16, FEWEST_CUTS = 4, MOST_COMPARED_ROWS = 48 };

typedef struct {
    const cut_cell *dates, *cuts;
    const uint32_t *first, *ends;
    int64_t offset_us;
    uint32_t *bounds;
} search;

/* From one cut of a key to the next, a bound mostly moves by a row or two at most. */
static inline void search_each(search at, size_t first, size_t end) {
    for (size_t i = first, bound = at.first[first]; i < end; i++) {
        int64_t time_us = at.cuts[i].integer + at.offset_us;
        if (i > first && at.cuts[i].integer < at.cuts[i - 1].integer) bound = at.first[i];
        bound = CUT_MIN(bound, at.ends[i]);
        for (int step = 0; i > first && step < NEAR_ROWS; step++)
            bound += bound < at.ends[i] && at.dates[bound].integer < time_us;
        if (i == first || (bound < at.ends[i] && at.dates[bound].integer < time_us))
            bound = cut_lower_bound(at.dates, bound, at.ends[i], time_us);
        at.bounds[i] = (uint32_t)bound;
    }
}

/* Counts the earlier rows for many cuts at once, which vectors do faster than any search. It sets
 * all CUTS_AT_ONCE bounds, so later keys must set theirs afterwards. */
static inline void compare_all(search at, size_t question, uint32_t end_row) {
    int64_t times[CUTS_AT_ONCE];
    int64_t earlier[CUTS_AT_ONCE] = {0};
    uint32_t first_row = at.first[question];
    for (size_t i = 0; i < CUTS_AT_ONCE; i++)
        times[i] = at.cuts[question + i].integer + at.offset_us;
    for (size_t row = first_row; row < end_row; row++) {
        int64_t date_us = at.dates[row].integer;
#pragma GCC unroll 4
        for (size_t i = 0; i < CUTS_AT_ONCE; i++) earlier[i] += date_us < times[i];
    }
    for (size_t i = 0; i < CUTS_AT_ONCE; i++)
        at.bounds[question + i] = first_row + (uint32_t)earlier[i];
}

CUT_FOR_EACH_PROCESSOR static void search_all(search at, const cut_questions *questions) {
    size_t count = questions->count;
    for (size_t run = 0; run < questions->run_count; run++) {
        size_t first = questions->run_starts[run];
        size_t end = questions->run_starts[run + 1];
        uint32_t end_row = questions->end[first];
        bool is_short =
            end - first >= FEWEST_CUTS && end_row - at.first[first] <= MOST_COMPARED_ROWS;
        for (; is_short && first < end && first + CUTS_AT_ONCE <= count; first += CUTS_AT_ONCE)
            compare_all(at, first, end_row);
        if (first < end) search_each(at, first, end);
    }
    for (size_t i = 0; i < count; i++) at.bounds[i] = CUT_MIN(at.bounds[i], at.ends[i]);
}

uint32_t *cut_find_bounds(const cut_cell *dates, const cut_questions *questions,
                          const uint32_t *ends, int64_t offset_us, cut_arena *arena) {
    uint32_t *bounds = CUT_ARRAY(arena, uint32_t, questions->count);
    cut_questions grouped = *questions;
    if (!grouped.run_starts) cut_questions_find_runs(&grouped, arena);
    search_all((search){dates, questions->cuts, questions->first, ends, offset_us, bounds},
               &grouped);
    return bounds;
}

void cut_questions_find_runs(cut_questions *questions, cut_arena *arena) {
    uint32_t *starts = CUT_ARRAY(arena, uint32_t, questions->count + 1);
    const uint32_t *first = questions->first;
    const uint32_t *end = questions->end;
    size_t count = questions->count > 0;
    starts[0] = 0;
    for (uint32_t i = 1, last = (uint32_t)questions->count; i < last; i++) {
        starts[count] = i;
        count += ((first[i] ^ first[i - 1]) | (end[i] ^ end[i - 1])) != 0;
    }
    starts[count] = (uint32_t)questions->count;
    questions->run_starts = starts;
    questions->run_count = count;
}
