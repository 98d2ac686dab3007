/* The aggregates that choose one value: the least, the greatest, the first or the last. */
#include "graph/aggregates/range_tables.h"
#include "graph/aggregates/ranges.h"
#include "graph/aggregates/row_place.h"
#include "graph/aggregates/sliding.h"
#include "graph/aggregates/state.h"

/* A state's fields. A string is in its bytes instead of VALUE. The others say where the value's row
 * stands, so that first and last can merge overlapping stretches; min and max do not read them. */
enum { VALUE, TIME, STREAM, POSITION };

static cut_cell value_of(const cut_aggregate_state *state) {
    return state->bytes ? (cut_cell){.string = state->bytes} : state->fields[VALUE];
}

static void set_value(cut_aggregate_state *state, cut_cell value) {
    if (cut_type_has_bytes(state->aggregate->type)) {
        state->bytes = value.string;
    } else {
        state->fields[VALUE] = value;
    }
}

static size_t first_with_value(const cut_value_range *range) {
    size_t row = range->first;
    while (cut_is_null(range->values, row)) row++;
    return row;
}

/* For any type but a string. */
static inline cut_cell find_extreme(const cut_column *values, size_t row, size_t end,
                                    bool greatest) {
    while (row < end && cut_is_null(values, row)) row++;
    cut_cell best = row < end ? values->cells[row] : (cut_cell){0};
    for (row++; row < end; row++) {
        cut_cell cell = cut_is_null(values, row) ? best : values->cells[row];
        if (values->type == CUT_FLOAT) {
            best.real = greatest ? CUT_MAX(cell.real, best.real) : CUT_MIN(cell.real, best.real);
        } else {
            best.integer = greatest ? CUT_MAX(cell.integer, best.integer)
                                    : CUT_MIN(cell.integer, best.integer);
        }
    }
    return best;
}

/* The row `first` has a value. */
static cut_cell find_extreme_text(const cut_column *values, size_t first, size_t end,
                                  int direction) {
    cut_cell best = values->cells[first];
    for (size_t row = first + 1; row < end; row++) {
        if (cut_is_null(values, row)) continue;
        if (cut_string_compare(values->cells[row].string, best.string) * direction > 0)
            best = values->cells[row];
    }
    return best;
}

/* direction is 1 for the greatest value, and -1 for the least. */
static inline void add_extreme(cut_aggregate_state *state, const cut_value_range *range,
                               int direction) {
    cut_column values = *range->values;
    size_t first = first_with_value(range);
    cut_cell best = cut_type_has_bytes(values.type)
                        ? find_extreme_text(&values, first, range->end, direction)
                        : find_extreme(&values, first, range->end, direction > 0);
    set_value(state, best);
    state->fields[POSITION].integer = (int64_t)first;
}

static void add_min(cut_aggregate_state *state, const cut_value_range *range) {
    add_extreme(state, range, -1);
}

static void add_max(cut_aggregate_state *state, const cut_value_range *range) {
    add_extreme(state, range, 1);
}

static void merge_min(cut_aggregate_state *into, const cut_aggregate_state *from) {
    if (cut_cell_compare(into->aggregate->type, value_of(from), value_of(into)) < 0)
        cut_aggregate_state_copy(into, from);
}

static void merge_max(cut_aggregate_state *into, const cut_aggregate_state *from) {
    if (cut_cell_compare(into->aggregate->type, value_of(from), value_of(into)) > 0)
        cut_aggregate_state_copy(into, from);
}

static void choose_row(cut_aggregate_state *state, const cut_value_range *range, size_t row) {
    set_value(state, range->values->cells[row]);
    cut_row_place place = cut_place_of_row(range, row);
    memcpy(&state->fields[TIME], &place, sizeof place);
}

static void add_first(cut_aggregate_state *state, const cut_value_range *range) {
    choose_row(state, range, first_with_value(range));
}

static void add_last(cut_aggregate_state *state, const cut_value_range *range) {
    size_t row = range->end - 1;
    while (cut_is_null(range->values, row)) row--;
    choose_row(state, range, row);
}

static cut_row_place place_of(const cut_aggregate_state *state) {
    const cut_cell *fields = state->fields;
    return (cut_row_place){fields[TIME].integer, fields[STREAM].integer, fields[POSITION].integer};
}

static bool is_later(const cut_aggregate_state *from, const cut_aggregate_state *into) {
    return cut_row_is_later(place_of(from), place_of(into), into);
}

static void merge_first(cut_aggregate_state *into, const cut_aggregate_state *from) {
    if (!is_later(from, into)) cut_aggregate_state_copy(into, from);
}

static void merge_last(cut_aggregate_state *into, const cut_aggregate_state *from) {
    if (is_later(from, into)) cut_aggregate_state_copy(into, from);
}

static cut_aggregate_result finish(const cut_aggregate_state *state) {
    return (cut_aggregate_result){.value = value_of(state)};
}

static void encode(const cut_aggregate_state *state, cut_cell *fields, cut_buffer *heap) {
    if (cut_type_has_bytes(state->aggregate->type)) cut_encode_state_bytes(state, fields, heap);
}

static bool decode(cut_aggregate_state *state, cut_bytes heap) {
    return !cut_type_has_bytes(state->aggregate->type) || cut_decode_state_bytes(state, heap);
}

/* The rest is the shortcut for min and max. It may leave anything for a range with no values. */

/* For the column that the ranges are sorted by. */
static void take_ends(const cut_cell *cells, const cut_ranges *ranges, bool greatest,
                      cut_cell *restrict out) {
    static const cut_cell none = {0};
    const cut_cell *sources[] = {&none, cells};
    const uint32_t *first = ranges->first;
    const uint32_t *end = ranges->end;
    for (size_t i = 0, count = ranges->count; i < count; i++) {
        uint32_t has_rows = first[i] < end[i];
        out[i] = sources[has_rows][(greatest ? end[i] - 1 : first[i]) & -has_rows];
    }
}

static inline bool finish_best(cut_small_state best, cut_cell *out) {
    *out = best.first;
    return true;
}

/* Defines a function that slides one of the two choices over one member of the cells. */
#define DEFINE_SLIDING(name, member, is_real, greatest, CHOOSE)                                    \
    static inline cut_small_state name##_add(cut_small_state best, cut_cell value) {               \
        best.first.member = CHOOSE(value.member, best.first.member);                               \
        return best;                                                                               \
    }                                                                                              \
    static inline cut_small_state name##_merge(cut_small_state a, cut_small_state b) {             \
        return name##_add(a, b.first);                                                             \
    }                                                                                              \
    static void name(const cut_column *values, const cut_ranges *ranges, cut_cell *out,            \
                     cut_arena *arena) {                                                           \
        cut_small_aggregate best = {                                                               \
            {.first = cut_worst_value(is_real, greatest)}, name##_add, name##_merge, finish_best}; \
        cut_slide_small(best, values->cells, values->nulls, ranges, out, arena);                   \
    }

DEFINE_SLIDING(slide_least_real, real, true, false, CUT_MIN)
DEFINE_SLIDING(slide_greatest_real, real, true, true, CUT_MAX)
DEFINE_SLIDING(slide_least_int, integer, false, false, CUT_MIN)
DEFINE_SLIDING(slide_greatest_int, integer, false, true, CUT_MAX)

static void find_in_each_range(const cut_column *values, cut_ranges *ranges, bool greatest,
                               cut_cell *out, cut_arena *arena) {
    if (!cut_ranges_should_slide(ranges)) {
        for (size_t i = 0; i < ranges->count; i++)
            out[i] = find_extreme(values, ranges->first[i], ranges->end[i], greatest);
    } else if (values->type == CUT_FLOAT) {
        (greatest ? slide_greatest_real : slide_least_real)(values, ranges, out, arena);
    } else {
        (greatest ? slide_greatest_int : slide_least_int)(values, ranges, out, arena);
    }
}

static bool find_extremes(const cut_column *values, cut_ranges *ranges, bool greatest,
                          cut_column *out, cut_arena *arena) {
    if (cut_type_has_bytes(values->type)) return false;
    cut_range_tables *tables = cut_ranges_tables(values, ranges, arena);
    bool has_zeros = !values->nulls; /* For the ranges with no values. */
    if (tables && values->cells == ranges->dates && !values->nulls) {
        take_ends(values->cells, ranges, greatest, out->cells);
    } else if (!tables ||
               !cut_range_tables_find_extremes(tables, ranges, greatest, out->cells, arena)) {
        find_in_each_range(values, ranges, greatest, out->cells, arena);
        has_zeros = false;
    }
    (has_zeros ? cut_ranges_mark_empty
               : cut_ranges_mark_nulls)(ranges, cut_ranges_count(values, ranges, arena), out);
    return true;
}

static bool min_ranges(const cut_aggregate *aggregate, const cut_column *values, cut_ranges *ranges,
                       cut_column *out, cut_arena *arena) {
    (void)aggregate;
    return find_extremes(values, ranges, false, out, arena);
}

static bool max_ranges(const cut_aggregate *aggregate, const cut_column *values, cut_ranges *ranges,
                       cut_column *out, cut_arena *arena) {
    (void)aggregate;
    return find_extremes(values, ranges, true, out, arena);
}

static const cut_state_type min = {2, add_min, merge_min, NULL, encode, decode};
static const cut_state_type max = {3, add_max, merge_max, NULL, encode, decode};
static const cut_state_type earliest = {4, add_first, merge_first, NULL, encode, decode};
static const cut_state_type latest = {5, add_last, merge_last, NULL, encode, decode};

const cut_aggregate_function cut_extreme_aggregates[] = {
    {"min", CUT_OF_ANYTHING, CUT_TO_SAME, CUT_PLAIN, CUT_MERGEABLE(&min, finish, min_ranges)},
    {"max", CUT_OF_ANYTHING, CUT_TO_SAME, CUT_PLAIN, CUT_MERGEABLE(&max, finish, max_ranges)},
    {"bool_and", CUT_OF_BOOLS, CUT_TO_SAME, CUT_PLAIN, CUT_SAME_AS("min", 0)},
    {"bool_or", CUT_OF_BOOLS, CUT_TO_SAME, CUT_PLAIN, CUT_SAME_AS("max", 0)},
    {"first", CUT_OF_ANYTHING, CUT_TO_SAME, CUT_PLAIN, CUT_MERGEABLE(&earliest, finish, NULL)},
    {"last", CUT_OF_ANYTHING, CUT_TO_SAME, CUT_PLAIN, CUT_MERGEABLE(&latest, finish, NULL)},
    {0},
};
