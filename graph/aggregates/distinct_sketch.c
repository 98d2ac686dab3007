/* An approximate count of distinct values: a HyperLogLog of 65,536 registers, whose standard error
 * is 0.4%. While the values are few, it keeps a code of each one's hash instead, and counts those.
 * Either way it depends on the set of values alone. The estimate is Otmar Ertl's, from "New
 * cardinality estimation algorithms for HyperLogLog sketches" (2017). */
#include "graph/aggregates/state.h"
#include "graph/aggregates/value_counts.h"

#include <math.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { REGISTER_BITS = 16, REGISTERS = 1 << REGISTER_BITS, LEVELS = 64 };
enum { MOST_CODES = REGISTERS / sizeof(uint32_t) };

/* A state's bytes are its codes in their order, or else its registers. */
enum { HAS_REGISTERS = 1 }; /* The field. */
typedef uint32_t stored_code __attribute__((aligned(1), may_alias));

/* From the top: the register, the level, and 10 more bits of the hash. The level is 1 more than
 * the zeros that the rest of the hash starts with. */
static uint32_t code_of(cut_type type, cut_cell value) {
    if (type == CUT_FLOAT) value.real += 0.0;
    uint64_t hash = type == CUT_STRING ? XXH3_64bits(value.string->bytes, value.string->size)
                                       : XXH3_64bits(&value, sizeof value);
    uint64_t rest = hash << REGISTER_BITS | 1 << (REGISTER_BITS - 1);
    uint32_t level = (uint32_t)__builtin_clzll(rest) + 1;
    return (uint32_t)(hash >> 48 << 16 | level << 10 | rest << level >> 54);
}

static size_t register_of(uint32_t code) { return code >> 16; }
static uint8_t level_of(uint32_t code) { return (code >> 10) % LEVELS; }

static const stored_code *codes_of(const cut_aggregate_state *state) {
    return (const stored_code *)(const void *)state->bytes->bytes;
}

static size_t count_codes(const cut_aggregate_state *state) {
    return state->bytes->size / sizeof(uint32_t);
}

static void raise_registers(uint8_t *registers, const stored_code *codes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint8_t *level = &registers[register_of(codes[i])];
        *level = CUT_MAX(*level, level_of(codes[i]));
    }
}

/* The codes ascend, and are not the state's own. */
static void set_codes(cut_aggregate_state *state, const uint32_t *codes, size_t count) {
    state->fields[HAS_REGISTERS].integer = count > MOST_CODES;
    char *bytes = cut_aggregate_state_resize(state, CUT_MIN(count, MOST_CODES) * sizeof *codes);
    if (count <= MOST_CODES) memcpy(bytes, codes, count * sizeof *codes);
    if (count > MOST_CODES) raise_registers(memset(bytes, 0, REGISTERS), codes, count);
}

static void add(cut_aggregate_state *state, const cut_value_range *range) {
    size_t count = 0;
    cut_cell *cells = cut_resize(NULL, 2 * (size_t)state->count, sizeof *cells);
    for (size_t row = range->first; row < range->end; row++) {
        if (!cut_is_null(range->values, row))
            cells[count++].integer = code_of(range->values->type, range->values->cells[row]);
    }
    cut_cells_sort(CUT_INT, cells, count, cells + count);
    uint32_t *codes = cut_resize(NULL, count, sizeof *codes);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || cells[i].integer != cells[i - 1].integer)
            codes[distinct++] = (uint32_t)cells[i].integer;
    }
    set_codes(state, codes, distinct);
    free(codes);
    free(cells);
}

static void merge_codes(cut_aggregate_state *into, const cut_aggregate_state *from) {
    const stored_code *a = codes_of(into);
    const stored_code *b = codes_of(from);
    const stored_code *a_end = a + count_codes(into);
    const stored_code *b_end = b + count_codes(from);
    uint32_t *codes = cut_resize(NULL, count_codes(into) + count_codes(from), sizeof *codes);
    size_t count = 0;
    while (a < a_end && b < b_end) {
        uint32_t least = codes[count++] = CUT_MIN(*a, *b);
        a += *a == least;
        b += *b == least;
    }
    while (a < a_end) codes[count++] = *a++;
    while (b < b_end) codes[count++] = *b++;
    set_codes(into, codes, count);
    free(codes);
}

static void merge(cut_aggregate_state *into, const cut_aggregate_state *from) {
    if (!into->fields[HAS_REGISTERS].integer && !from->fields[HAS_REGISTERS].integer) {
        merge_codes(into, from);
        return;
    }
    cut_aggregate_state held = {0};
    if (!into->fields[HAS_REGISTERS].integer) {
        cut_aggregate_state_copy(&held, into);
        cut_aggregate_state_copy(into, from);
        from = &held;
    }
    uint8_t *restrict registers = (uint8_t *)cut_aggregate_state_resize(into, REGISTERS);
    const uint8_t *added = (const uint8_t *)from->bytes->bytes;
    if (from->fields[HAS_REGISTERS].integer) {
        for (size_t i = 0; i < REGISTERS; i++) registers[i] = CUT_MAX(registers[i], added[i]);
    } else {
        raise_registers(registers, codes_of(from), count_codes(from));
    }
    free(held.room.bytes);
}

/* From how many registers are at each level. */
static int64_t estimate(const uint32_t *histogram) {
    double sum = 0;
    for (int level = LEVELS - 1; level > 0; level--) sum = (sum + histogram[level]) / 2;
    double power = (double)histogram[0] / REGISTERS;
    double for_empty = power;
    for (int doublings = 0; doublings < 32 && power > 0x1p-64; doublings++) {
        power *= power;
        for_empty += ldexp(power, doublings);
    }
    return llround((double)REGISTERS * REGISTERS / (2 * M_LN2) / (sum + REGISTERS * for_empty));
}

static void count_levels(const uint8_t *registers, uint32_t *histogram) {
    for (size_t i = 0; i < REGISTERS; i++) histogram[registers[i] % LEVELS]++;
}

static cut_aggregate_result finish(const cut_aggregate_state *state) {
    if (!state->fields[HAS_REGISTERS].integer)
        return (cut_aggregate_result){.value.integer = (int64_t)count_codes(state)};
    uint32_t histogram[LEVELS] = {0};
    count_levels((const uint8_t *)state->bytes->bytes, histogram);
    return (cut_aggregate_result){.value.integer = estimate(histogram)};
}

static bool decode(cut_aggregate_state *state, cut_bytes heap) {
    return cut_decode_state_bytes(state, heap) &&
           (state->fields[HAS_REGISTERS].integer ? state->bytes->size == REGISTERS
                                                 : state->bytes->size % sizeof(uint32_t) == 0);
}

/* A window whose rows come and go, with a count for each code. */
typedef struct {
    cut_ranked_values codes;
    uint32_t *counts;
    int64_t distinct;
    const uint8_t *of_gap; /* Its registers, if it has any; else its codes are among the others. */
    uint8_t *registers;    /* NULL if the codes are too few to need any. */
    uint32_t histogram[LEVELS];
} changing_sketch;

/* The codes of one register lie together, by their level. */
static void refresh_register(changing_sketch *sketch, size_t rank) {
    const cut_cell *codes = sketch->codes.distinct;
    size_t index = register_of((uint32_t)codes[rank].integer);
    while (rank > 0 && register_of((uint32_t)codes[rank - 1].integer) == index) rank--;
    uint8_t level = sketch->of_gap ? sketch->of_gap[index] % LEVELS : 0;
    for (; rank < sketch->codes.count && register_of((uint32_t)codes[rank].integer) == index;
         rank++) {
        if (sketch->counts[rank] > 0)
            level = CUT_MAX(level, level_of((uint32_t)codes[rank].integer));
    }
    sketch->histogram[sketch->registers[index] % LEVELS]--;
    sketch->histogram[sketch->registers[index] = level]++;
}

static void count_code(changing_sketch *sketch, uint32_t rank, bool enters) {
    if (rank == CUT_NO_ROW) return;
    uint32_t others = enters ? sketch->counts[rank]++ : --sketch->counts[rank];
    if (others > 0) return;
    sketch->distinct += enters ? 1 : -1;
    if (sketch->registers) refresh_register(sketch, rank);
}

/* The rows' codes, and then those of the gap. */
static changing_sketch start_sketch(const cut_column *values, const cut_ranges *ranges,
                                    cut_arena *arena) {
    const cut_aggregate_state *gap = ranges->gap;
    changing_sketch sketch = {0};
    bool has_registers = gap && gap->fields[HAS_REGISTERS].integer;
    if (has_registers) sketch.of_gap = (const uint8_t *)gap->bytes->bytes;
    size_t first = ranges->changes.first_row;
    size_t rows = ranges->changes.end_row - first;
    size_t count = rows + (gap && !has_registers ? count_codes(gap) : 0);
    cut_column codes = cut_column_of_nulls(arena, CUT_NO_COLUMN, CUT_INT, count);
    for (size_t i = 0; i < count; i++) {
        codes.nulls[i] = i < rows && cut_is_null(values, first + i);
        if (!codes.nulls[i])
            codes.cells[i].integer = i < rows ? code_of(values->type, values->cells[first + i])
                                              : codes_of(gap)[i - rows];
    }
    sketch.codes = cut_rank_values(&codes, 0, count, arena);
    sketch.counts = CUT_ZEROED(arena, uint32_t, sketch.codes.count);
    if (sketch.of_gap || sketch.codes.count > MOST_CODES) {
        sketch.registers = cut_arena_zeroed(arena, REGISTERS);
        if (sketch.of_gap) memcpy(sketch.registers, sketch.of_gap, REGISTERS);
        count_levels(sketch.registers, sketch.histogram);
    }
    for (size_t i = rows; i < count; i++) count_code(&sketch, sketch.codes.ranks[i], true);
    return sketch;
}

static cut_status follow(const cut_aggregate *aggregate, const cut_column *values,
                         const cut_ranges *ranges, cut_column *out, cut_arena *arena,
                         cut_error *err) {
    (void)aggregate, (void)arena, (void)err;
    cut_range_changes changes = ranges->changes;
    cut_arena scratch = {0};
    changing_sketch sketch = start_sketch(values, ranges, &scratch);
    uint8_t *is_in = cut_arena_zeroed(&scratch, changes.end_row - changes.first_row);
    for (size_t i = 0; i < ranges->count; i++) {
        for (size_t change = changes.starts[i]; change < changes.starts[i + 1]; change++) {
            size_t row = changes.rows[change] - changes.first_row;
            count_code(&sketch, sketch.codes.ranks[row], is_in[row] ^= 1);
        }
        bool counts_codes = !sketch.of_gap && sketch.distinct <= MOST_CODES;
        out->cells[i].integer = counts_codes ? sketch.distinct : estimate(sketch.histogram);
        out->nulls[i] = 0;
    }
    cut_arena_free(&scratch);
    return CUT_OK;
}

static const cut_state_type hashes = {18, add, merge, NULL, cut_encode_state_bytes, decode};

const cut_aggregate_function cut_distinct_sketch_aggregates[] = {
    {"approx_count_distinct", CUT_OF_ANYTHING, CUT_TO_COUNT, CUT_PLAIN,
     CUT_SKETCH(&hashes, finish, follow)},
    {0},
};
