#include "graph/aggregates/range_tables.h"

#include "base/bits.h"
#include "base/processor.h"

#include <float.h>

/* What a row of a loop, and the end of that loop, cost beside an entry of a table. */
enum { ENTRIES_PER_ROW = 4, ENTRIES_PER_RANGE = 16 };
enum { FEWEST_RANGES = 16, MOST_SPARSE_ENTRIES = 1 << 17 };

CUT_FOR_EACH_PROCESSOR static cut_range_tables find_rows(const cut_ranges *ranges) {
    uint32_t low = UINT32_MAX;
    uint32_t high = 0;
    for (size_t i = 0; i < ranges->count; i++) {
        low = CUT_MIN(low, ranges->first[i]);
        high = CUT_MAX(high, ranges->end[i]);
    }
    return (cut_range_tables){.first_row = CUT_MIN(low, high), .end_row = high};
}

cut_range_tables cut_range_tables_of(const cut_column *values, const cut_ranges *ranges,
                                     cut_arena *arena) {
    cut_range_tables tables = find_rows(ranges);
    tables.values = values;
    tables.arena = arena;
    return tables;
}

CUT_FOR_EACH_PROCESSOR static void measure(cut_ranges *ranges) {
    if (ranges->lengths.are_known) return;
    uint64_t sum = 0;
    uint32_t longest = 0;
    for (size_t i = 0; i < ranges->count; i++) {
        sum += ranges->end[i] - ranges->first[i];
        longest = CUT_MAX(longest, ranges->end[i] - ranges->first[i]);
    }
    ranges->lengths = (struct cut_range_lengths){true, sum, longest};
}

static bool are_worth_making(const cut_ranges *ranges, size_t entries) {
    return ranges->count >= FEWEST_RANGES &&
           entries <= ENTRIES_PER_ROW * ranges->lengths.sum + ENTRIES_PER_RANGE * ranges->count;
}

static size_t rows_of(const cut_range_tables *tables) {
    return tables->end_row - tables->first_row;
}

void cut_range_tables_subtract_nulls(cut_range_tables *tables, const cut_ranges *ranges,
                                     uint32_t *restrict counts) {
    size_t low = tables->first_row;
    if (!tables->nulls_before) {
        const uint8_t *nulls = tables->values->nulls + low;
        uint32_t *before = CUT_ARRAY(tables->arena, uint32_t, rows_of(tables) + 1);
        before[0] = 0;
        for (uint32_t row = 0, total = 0, rows = (uint32_t)rows_of(tables); row < rows; row++)
            before[row + 1] = total += nulls[row];
        tables->nulls_before = before;
    }
    const uint32_t *before = tables->nulls_before;
    const uint32_t *first = ranges->first;
    const uint32_t *end = ranges->end;
#pragma GCC unroll 4
    for (size_t i = 0, count = ranges->count; i < count; i++)
        counts[i] -= before[end[i] - low] - before[first[i] - low];
}

/* No value needs more bits than this does, but for its sign. */
CUT_FOR_EACH_PROCESSOR static uint64_t join_magnitudes(const cut_cell *cells, size_t rows) {
    int64_t joined = 0;
    for (size_t row = 0; row < rows; row++)
        joined |= cells[row].integer ^ -(int64_t)(cells[row].integer < 0);
    return (uint64_t)joined;
}

/* NULL if some sum might leave 64 bits. */
static const cut_cell *total_ints(const cut_cell *cells, size_t rows, cut_arena *arena) {
    if (cut_bits_of(join_magnitudes(cells, rows)) + cut_bits_of(rows) > 63) return NULL;
    cut_cell *before = CUT_ARRAY(arena, cut_cell, rows + 1);
    int64_t total = before[0].integer = 0;
    for (size_t row = 0; row < rows; row++) before[row + 1].integer = total += cells[row].integer;
    return before;
}

typedef struct {
    cut_cell least, greatest;
} magnitudes;

/* Of the floats that are not zero. Without their signs, their bits sort as they do. */
CUT_FOR_EACH_PROCESSOR static magnitudes find_magnitudes(const cut_cell *cells, size_t rows) {
    int64_t below_least = INT64_MAX;
    int64_t greatest = 0;
    for (size_t row = 0; row < rows; row++) {
        int64_t bits = cells[row].integer & INT64_MAX;
        below_least = CUT_MIN(below_least, (bits - 1) & INT64_MAX);
        greatest = CUT_MAX(greatest, bits);
    }
    if (greatest == 0) return (magnitudes){{.real = 1}, {.real = 1}};
    return (magnitudes){{.integer = below_least + 1}, {.integer = greatest}};
}

/* Each float is split into a multiple of one power of two, and the rest, and each part has its own
 * running total. Neither total ever rounds if the digits of all values, with room for the carries
 * of both, fit in two floats. A difference of totals is then exact too. Else this returns NULL. */
static const cut_cell *total_reals(const cut_cell *cells, size_t rows, cut_arena *arena) {
    magnitudes found = find_magnitudes(cells, rows);
    if (!(found.least.real > 0x1p-900 && found.greatest.real < 0x1p900)) return NULL;
    int top_bit = ilogb(found.greatest.real) + 1;
    int lowest_bit = ilogb(found.least.real) - (DBL_MANT_DIG - 1);
    int carry_bits = cut_bits_of(rows) + 1;
    if (top_bit - lowest_bit + 2 * carry_bits > 2 * DBL_MANT_DIG) return NULL;
    double splitter = ldexp(1.5, top_bit + carry_bits);
    cut_cell *before = CUT_ARRAY(arena, cut_cell, 2 * (rows + 1));
    double highs = before[0].real = 0;
    double lows = before[1].real = 0;
    for (size_t row = 0; row < rows; row++) {
        double high = (cells[row].real + splitter) - splitter;
        before[2 * row + 2].real = highs += high;
        before[2 * row + 3].real = lows += cells[row].real - high;
    }
    return before;
}

static void read_sums(const cut_range_tables *tables, const cut_ranges *ranges,
                      cut_cell *restrict out) {
    const cut_cell *before = tables->sums_before;
    const uint32_t *first = ranges->first;
    const uint32_t *end = ranges->end;
    size_t low = tables->first_row;
    size_t count = ranges->count;
    if (tables->values->type != CUT_FLOAT) {
        for (size_t i = 0; i < count; i++)
            out[i].integer = before[end[i] - low].integer - before[first[i] - low].integer;
        return;
    }
    typedef double parts __attribute__((vector_size(2 * sizeof(double))));
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        parts at_first;
        parts at_end;
        memcpy(&at_first, before + 2 * (first[i] - low), sizeof at_first);
        memcpy(&at_end, before + 2 * (end[i] - low), sizeof at_end);
        parts sum = at_end - at_first;
        out[i].real = sum[0] + sum[1];
    }
}

bool cut_range_tables_sum(cut_range_tables *tables, cut_ranges *ranges, cut_cell *out) {
    if (!tables->has_tried_sums) {
        measure(ranges);
        if (!are_worth_making(ranges, 2 * rows_of(tables))) return false;
        tables->has_tried_sums = true;
        tables->sums_before = (tables->values->type == CUT_FLOAT ? total_reals : total_ints)(
            tables->values->cells + tables->first_row, rows_of(tables), tables->arena);
    }
    if (tables->sums_before) read_sums(tables, ranges, out);
    return tables->sums_before != NULL;
}

/* Of two that are equal, such as the two zeros, the earlier is kept. The flags are constants
 * wherever these are inlined, so that each loop has only the one comparison. */
#define SPECIALISED static inline __attribute__((always_inline))

SPECIALISED void choose(bool is_real, bool greatest, const cut_cell *earlier, const cut_cell *later,
                        cut_cell *out) {
    if (is_real) {
        out->real =
            greatest ? CUT_MAX(later->real, earlier->real) : CUT_MIN(later->real, earlier->real);
    } else {
        out->integer = greatest ? CUT_MAX(later->integer, earlier->integer)
                                : CUT_MIN(later->integer, earlier->integer);
    }
}

SPECIALISED void choose_each(bool is_real, bool greatest, const cut_cell *below, size_t distance,
                             size_t count, cut_cell *restrict out) {
    for (size_t i = 0; i < count; i++)
        choose(is_real, greatest, &below[i], &below[i + distance], &out[i]);
}

CUT_FOR_EACH_PROCESSOR static void fill_level(bool is_real, bool greatest, const cut_cell *below,
                                              size_t distance, size_t count,
                                              cut_cell *restrict out) {
    if (is_real && greatest) choose_each(true, true, below, distance, count, out);
    if (is_real && !greatest) choose_each(true, false, below, distance, count, out);
    if (!is_real && greatest) choose_each(false, true, below, distance, count, out);
    if (!is_real && !greatest) choose_each(false, false, below, distance, count, out);
}

/* A NULL becomes the worst value. */
CUT_FOR_EACH_PROCESSOR static void fill_nulls(const cut_cell *cells, const uint8_t *nulls,
                                              size_t rows, cut_cell worst, cut_cell *restrict out) {
    for (size_t row = 0; row < rows; row++)
        out[row].integer = cells[row].integer | (worst.integer & -(int64_t)nulls[row]);
}

static void add_level(const cut_range_tables *tables, struct cut_sparse_table *table,
                      bool greatest) {
    const cut_column *values = tables->values;
    const cut_cell *cells = values->cells + tables->first_row;
    bool is_real = values->type == CUT_FLOAT;
    size_t rows = rows_of(tables);
    size_t level = table->level_count++;
    cut_cell *entries = table->entries + 1 + level * rows;
    size_t distance = (size_t)1 << level >> 1;
    if (level > 0) {
        fill_level(is_real, greatest, entries - rows, distance, rows + 1 - 2 * distance, entries);
    } else if (values->nulls) {
        fill_nulls(cells, values->nulls + tables->first_row, rows,
                   cut_worst_value(is_real, greatest), entries);
    } else {
        memcpy(entries, cells, rows * sizeof *cells);
    }
}

/* Two stretches of a power of two rows cover a range, one from each end. That power is read from
 * the length as a float, which vectors can do. */
CUT_FOR_EACH_PROCESSOR static void cover_ranges(const cut_ranges *ranges, uint32_t low,
                                                uint32_t rows, uint32_t *restrict earlier,
                                                uint32_t *restrict later) {
    const uint32_t *first = ranges->first;
    const uint32_t *end = ranges->end;
    for (size_t i = 0, count = ranges->count; i < count; i++) {
        uint32_t length = end[i] - first[i];
        union {
            float real;
            uint32_t bits;
        } power = {(float)(int32_t)length};
        uint32_t level = (power.bits >> (FLT_MANT_DIG - 1)) - (FLT_MAX_EXP - 1);
        power.bits &= ~0U << (FLT_MANT_DIG - 1);
        uint32_t entry = (1 + level * rows + first[i] - low) & -(uint32_t)(length > 0);
        earlier[i] = entry;
        later[i] = entry + length - (uint32_t)(int32_t)power.real;
    }
}

static struct cut_covering_entries covering_entries(const cut_range_tables *tables,
                                                    cut_ranges *ranges, cut_arena *arena) {
    struct cut_covering_entries *known = &ranges->covering;
    if (known->earlier && known->first_row == tables->first_row &&
        known->end_row == tables->end_row)
        return *known;
    uint32_t *both = CUT_ARRAY(arena, uint32_t, 2 * ranges->count);
    cover_ranges(ranges, tables->first_row, (uint32_t)rows_of(tables), both, both + ranges->count);
    return *known = (struct cut_covering_entries){tables->first_row, tables->end_row, both,
                                                  both + ranges->count};
}

SPECIALISED void read_each(bool is_real, bool greatest, const cut_cell *entries,
                           struct cut_covering_entries at, size_t count, cut_cell *restrict out) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        choose(is_real, greatest, &entries[at.earlier[i]], &entries[at.later[i]], &out[i]);
}

static void read_extremes(bool is_real, bool greatest, const cut_cell *entries,
                          struct cut_covering_entries at, size_t count, cut_cell *restrict out) {
    if (is_real && greatest) read_each(true, true, entries, at, count, out);
    if (is_real && !greatest) read_each(true, false, entries, at, count, out);
    if (!is_real && greatest) read_each(false, true, entries, at, count, out);
    if (!is_real && !greatest) read_each(false, false, entries, at, count, out);
}

bool cut_range_tables_find_extremes(cut_range_tables *tables, cut_ranges *ranges, bool greatest,
                                    cut_cell *out, cut_arena *arena) {
    struct cut_sparse_table *table = greatest ? &tables->greatest : &tables->least;
    size_t rows = rows_of(tables);
    measure(ranges);
    size_t levels = (size_t)cut_bits_of(ranges->lengths.longest);
    size_t new_levels = levels - CUT_MIN(levels, table->level_count);
    if (levels * rows > MOST_SPARSE_ENTRIES || !are_worth_making(ranges, new_levels * rows / 2))
        return false;
    if (!table->entries) {
        table->entries =
            CUT_ARRAY(tables->arena, cut_cell,
                      1 + CUT_MIN(rows * (size_t)cut_bits_of(rows), MOST_SPARSE_ENTRIES));
        table->entries[0].integer = 0;
    }
    while (table->level_count < levels) add_level(tables, table, greatest);
    read_extremes(tables->values->type == CUT_FLOAT, greatest, table->entries,
                  covering_entries(tables, ranges, arena), ranges->count, out);
    return true;
}
