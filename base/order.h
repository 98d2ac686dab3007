/* base/order.h: compares and sorts rows by a few columns, none of which holds a NULL. */
#ifndef CUT_BASE_ORDER_H
#define CUT_BASE_ORDER_H

#include "base/batch.h"

enum { CUT_MOST_ORDER_COLUMNS = 8 };

/* For an int column whose values stand for names: each value's rank among them. */
typedef struct {
    const uint32_t *of;
    size_t count;
} cut_ranks;

typedef struct {
    size_t count;
    struct {
        cut_type type;
        const cut_cell *cells;
        const cut_ranks *ranks; /* Or NULL. */
    } by[CUT_MOST_ORDER_COLUMNS];
} cut_order;

/* A value that is not listed ranks after those that are, and -1 last of all. */
static inline int64_t cut_rank(const cut_ranks *ranks, int64_t value) {
    return (uint64_t)value < ranks->count ? ranks->of[value] : value & UINT32_MAX;
}

/* Row i of a against row j of b: two orders of the same kinds of column. */
static inline int cut_order_compare(const cut_order *a, size_t i, const cut_order *b, size_t j) {
    for (size_t column = 0; column < a->count; column++) {
        cut_cell left = a->by[column].cells[i];
        cut_cell right = b->by[column].cells[j];
        if (left.integer == right.integer) continue;
        const cut_ranks *ranks = a->by[column].ranks;
        if (ranks) return cut_rank(ranks, left.integer) < cut_rank(ranks, right.integer) ? -1 : 1;
        int order = cut_cell_compare(a->by[column].type, left, right);
        if (order != 0) return order;
    }
    return 0;
}

/* Both sorts are stable, take linear time on sorted input, and need room for count spare items. */
void cut_order_sort(const cut_order *order, uint32_t *rows, size_t count, uint32_t *spare);
void cut_cells_sort(cut_type type, cut_cell *cells, size_t count, cut_cell *spare);

/* The first of cells[first..end), which ascend, that is at least bound; else end. */
static inline size_t cut_lower_bound(const cut_cell *cells, size_t first, size_t end,
                                     int64_t bound) {
    size_t count = end - first;
    if (count == 0) return first;
    /* Without branches: most searches are short, and a guess would be wrong half the time. */
    while (count > 1) {
        size_t half = count / 2;
        first += cells[first + half - 1].integer < bound ? half : 0;
        count -= half;
    }
    return first + (cells[first].integer < bound);
}

#endif
