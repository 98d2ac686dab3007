/* discover/shared_nulls.c: which columns are NULL in nearly the same rows as a time. It goes by the
 * whole sample, since such rows may be too rare to show among the few that are kept. */
#include "discover/profile.h"

#include <math.h>

#define LEAST_CORRELATION 0.8
enum { FEWEST_ROWS = 5, WORD_BITS = 64 };

/* A bit for each row that is NULL. The caller frees them. */
static uint64_t *mark_nulls(const cut_value_hashes *cells, size_t words) {
    uint64_t *bits = cut_alloc(words, sizeof *bits);
    for (size_t row = 0; row < cells->count; row++)
        bits[row / WORD_BITS] |= (uint64_t)(cells->items[row] == 0) << row % WORD_BITS;
    return bits;
}

static double count_shared(const uint64_t *a, const uint64_t *b, size_t words) {
    size_t count = 0;
    for (size_t i = 0; i < words; i++) count += (size_t)__builtin_popcountll(a[i] & b[i]);
    return (double)count;
}

/* By their correlation, since two columns that are mostly NULL share many rows by chance. */
static bool go_together(const uint64_t *a, const uint64_t *b, size_t words, double rows) {
    double in_a = count_shared(a, a, words);
    double in_b = count_shared(b, b, words);
    double in_both = count_shared(a, b, words);
    double in_neither = rows - in_a - in_b + in_both;
    return in_both >= FEWEST_ROWS && in_neither >= FEWEST_ROWS &&
           rows * in_both - in_a * in_b >=
               LEAST_CORRELATION * sqrt(in_a * (rows - in_a) * in_b * (rows - in_b));
}

void cut_find_shared_nulls(cut_found_table *table, const cut_value_hashes *cells,
                           cut_arena *arena) {
    size_t words = table->rows / WORD_BITS + 1;
    cut_found_column *columns = table->columns.items;
    CUT_LIST(uint64_t *) nulls = {0};
    for (size_t i = 0; i < table->columns.count; i++) CUT_PUSH(nulls, mark_nulls(&cells[i], words));
    for (size_t time = 0; time < nulls.count; time++) {
        for (size_t i = 0; columns[time].type == CUT_TIMESTAMP && i < nulls.count; i++) {
            if (go_together(nulls.items[time], nulls.items[i], words, (double)table->rows))
                CUT_ARENA_PUSH(arena, columns[i].null_with, &columns[time]);
        }
    }
    CUT_EACH(bits, nulls) free(*bits);
    free(nulls.items);
}
