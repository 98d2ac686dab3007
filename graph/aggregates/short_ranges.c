#include "graph/aggregates/short_ranges.h"

#include "base/processor.h"

#include <math.h>
#include <string.h>

enum { FEWEST_RANGES = 16, LONGEST_MEAN_ROWS = 6, ROWS_AT_ONCE = 8 };

typedef uint32_t numbers __attribute__((vector_size(ROWS_AT_ONCE * sizeof(uint32_t))));

/* It writes whole vectors, and the next range overwrites what was too much. */
CUT_FOR_EACH_PROCESSOR static void write_members(const cut_ranges *ranges, uint32_t *owners,
                                                 uint32_t *rows) {
    const uint32_t *first = ranges->first;
    const uint32_t *end = ranges->end;
    for (uint32_t range = 0, count = (uint32_t)ranges->count; range < count; range++) {
        numbers owner = (numbers){0} + range;
        numbers row = (numbers){0, 1, 2, 3, 4, 5, 6, 7} + first[range];
        size_t length = end[range] - first[range];
        size_t done = 0;
        do {
            memcpy(owners + done, &owner, sizeof owner);
            memcpy(rows + done, &row, sizeof row);
            row += ROWS_AT_ONCE;
            done += ROWS_AT_ONCE;
        } while (done < length);
        owners += length;
        rows += length;
    }
}

bool cut_list_members(cut_ranges *ranges, cut_arena *arena) {
    cut_members *members = &ranges->members;
    if (members->was_tried || ranges->count < FEWEST_RANGES) return members->rows != NULL;
    members->was_tried = true;
    size_t count = 0;
    for (size_t i = 0; i < ranges->count; i++) count += ranges->end[i] - ranges->first[i];
    if (count > LONGEST_MEAN_ROWS * ranges->count) return false;
    members->count = count;
    members->owners = CUT_ARRAY(arena, uint32_t, count + ROWS_AT_ONCE);
    members->rows = CUT_ARRAY(arena, uint32_t, count + ROWS_AT_ONCE);
    write_members(ranges, members->owners, members->rows);
    return true;
}

void cut_sum_member_reals(const cut_ranges *ranges, const cut_column *values, cut_cell *out) {
    cut_members members = ranges->members;
    const cut_cell *cells = values->cells;
    memset(out, 0, ranges->count * sizeof *out);
    for (size_t i = 0; i < members.count; i++)
        out[members.owners[i]].real += cells[members.rows[i]].real;
}

bool cut_sum_member_ints(const cut_ranges *ranges, const cut_column *values, cut_cell *out) {
    cut_members members = ranges->members;
    const cut_cell *cells = values->cells;
    bool overflowed = false;
    memset(out, 0, ranges->count * sizeof *out);
    for (size_t i = 0; i < members.count; i++) {
        int64_t *sum = &out[members.owners[i]].integer;
        overflowed |= __builtin_add_overflow(*sum, cells[members.rows[i]].integer, sum);
    }
    return !overflowed;
}

/* Its flags are constants wherever it is inlined, so that each loop is only the one comparison. */
__attribute__((always_inline)) static inline void keep_best(const cut_ranges *ranges,
                                                            const cut_column *values, bool is_real,
                                                            bool greatest, cut_cell *out) {
    cut_members members = ranges->members;
    cut_column column = *values;
    cut_cell worst = is_real ? (cut_cell){.real = greatest ? -INFINITY : INFINITY}
                             : (cut_cell){.integer = greatest ? INT64_MIN : INT64_MAX};
    for (size_t i = 0, count = ranges->count; i < count; i++) out[i] = worst;
    for (size_t i = 0; i < members.count; i++) {
        cut_cell cell = column.cells[members.rows[i]];
        if (column.nulls) cell.integer |= worst.integer & -(int64_t)column.nulls[members.rows[i]];
        cut_cell *best = &out[members.owners[i]];
        if (is_real) {
            best->real = greatest ? CUT_MAX(cell.real, best->real) : CUT_MIN(cell.real, best->real);
        } else {
            best->integer = greatest ? CUT_MAX(cell.integer, best->integer)
                                     : CUT_MIN(cell.integer, best->integer);
        }
    }
}

void cut_find_member_extremes(const cut_ranges *ranges, const cut_column *values, bool greatest,
                              cut_cell *out) {
    if (values->type == CUT_FLOAT) {
        greatest ? keep_best(ranges, values, true, true, out)
                 : keep_best(ranges, values, true, false, out);
    } else {
        greatest ? keep_best(ranges, values, false, true, out)
                 : keep_best(ranges, values, false, false, out);
    }
}
