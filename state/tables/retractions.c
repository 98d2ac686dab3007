#include "state/tables/retractions.h"

#include "graph/change.h"
#include "graph/plan.h"

#include <stdlib.h>

typedef struct {
    const cut_cell *streams, *positions, *changes;
} marks;

static marks marks_of(const cut_batch *rows) {
    return (marks){cut_batch_column(rows, CUT_COLUMN_STREAM)->cells,
                   cut_batch_column(rows, CUT_COLUMN_POSITION)->cells,
                   cut_batch_column(rows, CUT_COLUMN_CHANGE)->cells};
}

static bool have_one_place(const marks *of, size_t a, size_t b) {
    return of->positions[a].integer == of->positions[b].integer &&
           of->streams[a].integer == of->streams[b].integer;
}

static int by_change(const void *left, const void *right, void *changes) {
    int64_t a = ((const cut_cell *)changes)[*(const uint32_t *)left].integer;
    int64_t b = ((const cut_cell *)changes)[*(const uint32_t *)right].integer;
    return (a > b) - (a < b);
}

/* The rows have one place. Once they are sorted, a revision's retractions follow its rows. */
static size_t mark_pairs(const cut_cell *changes, uint32_t *listed, size_t count) {
    qsort_r(listed, count, sizeof *listed, by_change, (void *)changes);
    size_t marked = 0;
    for (size_t row = 0, retraction = 1; retraction < count; retraction++) {
        int64_t change = changes[listed[retraction]].integer;
        if (!(change & CUT_CHANGE_RETRACTS)) continue;
        int64_t wanted = change - CUT_CHANGE_RETRACTS;
        while (listed[row] == CUT_NO_ROW || changes[listed[row]].integer < wanted) row++;
        if (changes[listed[row]].integer != wanted) continue;
        listed[row] = listed[retraction] = CUT_NO_ROW;
        marked += 2;
    }
    return marked;
}

size_t cut_mark_retracted(const cut_batch *rows, uint32_t *listed, size_t count) {
    marks of = marks_of(rows);
    size_t marked = 0;
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && have_one_place(&of, listed[first], listed[end])) end++;
        if (end - first > 1) marked += mark_pairs(of.changes, listed + first, end - first);
    }
    return marked;
}

cut_batch cut_retractions_of(const cut_batch *rows, cut_arena *arena) {
    const cut_cell *changes = cut_batch_column(rows, CUT_COLUMN_CHANGE)->cells;
    cut_column marked = cut_column_new(arena, CUT_COLUMN_CHANGE, CUT_INT, rows->rows);
    for (size_t row = 0; row < rows->rows; row++)
        marked.cells[row].integer = changes[row].integer | CUT_CHANGE_RETRACTS;
    cut_batch retractions = *rows;
    cut_batch_put(&retractions, marked, arena);
    return retractions;
}

cut_batch cut_without_retractions(const cut_batch *rows, cut_arena *arena) {
    const cut_cell *changes = cut_batch_column(rows, CUT_COLUMN_CHANGE)->cells;
    uint32_t *kept = CUT_ARRAY(arena, uint32_t, rows->rows + 1);
    size_t count = 0;
    for (uint32_t row = 0; row < rows->rows; row++) {
        kept[count] = row;
        count += !(changes[row].integer & CUT_CHANGE_RETRACTS);
    }
    return count == rows->rows ? *rows : cut_batch_gather(rows, kept, count, arena);
}

size_t cut_start_of_last_place(const cut_batch *rows) {
    marks of = marks_of(rows);
    size_t first = rows->rows - 1;
    while (first > 0 && have_one_place(&of, first - 1, first)) first--;
    return first;
}
