#include "graph/aggregates/state.h"

#include "graph/plan.h"

__extension__ typedef __int128 wide_int;

/* Aggregates that share a kind of state. The numbers go into stored definitions. */
typedef enum { COUNTS, SUMS, LEAST, GREATEST, EARLIEST, LATEST, MOMENTS } family;

static family family_of(const cut_aggregate *aggregate) {
    switch (aggregate->kind) {
    case CUT_AGGREGATE_COUNT: return COUNTS;
    case CUT_AGGREGATE_SUM:
    case CUT_AGGREGATE_AVG: return SUMS;
    case CUT_AGGREGATE_MIN: return LEAST;
    case CUT_AGGREGATE_MAX: return GREATEST;
    case CUT_AGGREGATE_FIRST: return EARLIEST;
    case CUT_AGGREGATE_LAST: return LATEST;
    default: return MOMENTS;
    }
}

bool cut_aggregate_state_has_bytes(const cut_aggregate *aggregate) {
    return cut_type_has_bytes(aggregate->type);
}

cut_bytes cut_aggregate_state_define(const cut_aggregate *aggregate, cut_arena *arena) {
    cut_buffer text = {0};
    cut_buffer_printf(&text, "%d", family_of(aggregate));
    if (aggregate->argument) cut_expression_define(aggregate->argument, &text);
    cut_bytes definition = {cut_arena_copy(arena, text.bytes, text.size), text.size};
    cut_buffer_free(&text);
    return definition;
}

static wide_int whole_sum(const cut_aggregate_state *state) {
    return (wide_int)state->whole_sum.high * ((wide_int)1 << 64) + state->whole_sum.low;
}

static void set_whole_sum(cut_aggregate_state *state, wide_int sum) {
    state->whole_sum.low = (uint64_t)sum;
    state->whole_sum.high = (int64_t)(sum >> 64);
}

static int64_t count_values(const cut_column *values, size_t first, size_t end) {
    size_t nulls = 0;
    for (size_t row = first; values && values->nulls && row < end; row++) {
        nulls += values->nulls[row];
    }
    return (int64_t)(end - first - nulls);
}

static void add_up(cut_aggregate_state *state, const cut_column *values, size_t first, size_t end) {
    if (values->type == CUT_FLOAT) {
        double sum = 0;
        for (size_t row = first; row < end; row++) sum += values->cells[row].real;
        state->real_sum = sum;
        return;
    }
    wide_int sum = 0;
    for (size_t row = first; row < end; row++) sum += values->cells[row].integer;
    set_whole_sum(state, sum);
}

/* values[first] is not NULL. */
static cut_cell extreme(const cut_column *values, size_t first, size_t end, int direction) {
    cut_cell best = values->cells[first];
    for (size_t row = first + 1; row < end; row++) {
        if (cut_is_null(values, row)) continue;
        if (cut_cell_compare(values->type, values->cells[row], best) * direction > 0) {
            best = values->cells[row];
        }
    }
    return best;
}

/* Leaves the chosen row's index in position. At least one value is not NULL. */
static void choose(family family, cut_aggregate_state *state, const cut_column *values,
                   size_t first, size_t end) {
    size_t row = family == LATEST ? end - 1 : first;
    while (cut_is_null(values, row)) row = family == LATEST ? row - 1 : row + 1;
    state->chosen.position = (int64_t)row;
    state->chosen.value = values->cells[row];
    if (family == LEAST) state->chosen.value = extreme(values, row, end, -1);
    if (family == GREATEST) state->chosen.value = extreme(values, row, end, 1);
}

cut_aggregate_state cut_aggregate_state_of(const cut_aggregate *aggregate, const cut_column *values,
                                           size_t first, size_t end) {
    cut_aggregate_state state = {.count = count_values(values, first, end),
                                 .moments = {{0}, 0, 0, 0, 0}};
    family family = family_of(aggregate);
    if (state.count == 0 || family == COUNTS) return state;
    CUT_ASSERT(values);
    if (family == SUMS) {
        add_up(&state, values, first, end);
    } else if (family == MOMENTS) {
        cut_moments_of(values, first, end, &state.moments);
    } else {
        choose(family, &state, values, first, end);
    }
    return state;
}

cut_status cut_aggregate_state_of_rows(const cut_aggregate *aggregate, const cut_batch *rows,
                                       cut_column_id time, cut_arena *arena,
                                       cut_aggregate_state *out, cut_error *err) {
    cut_column values = {0};
    if (aggregate->argument) {
        cut_status status = cut_expression_evaluate(aggregate->argument, rows, arena, &values, err);
        if (status != CUT_OK) {
            cut_error_prefix(err, "cannot compute %s", aggregate->where);
            return status;
        }
    }
    *out = cut_aggregate_state_of(aggregate, aggregate->argument ? &values : NULL, 0, rows->rows);
    family family = family_of(aggregate);
    if (out->count == 0 || (family != EARLIEST && family != LATEST)) return CUT_OK;
    int64_t row = out->chosen.position;
    if (time != CUT_NO_COLUMN)
        out->chosen.time_us = cut_batch_column(rows, time)->cells[row].integer;
    out->chosen.stream = cut_batch_column(rows, CUT_COLUMN_STREAM)->cells[row].integer;
    out->chosen.position = cut_batch_column(rows, CUT_COLUMN_POSITION)->cells[row].integer;
    return CUT_OK;
}

static bool is_later(const cut_aggregate_state *a, const cut_aggregate_state *b,
                     const cut_ranks *ranks) {
    if (!ranks) return true;
    if (a->chosen.time_us != b->chosen.time_us) return a->chosen.time_us > b->chosen.time_us;
    if (a->chosen.stream == b->chosen.stream) return a->chosen.position > b->chosen.position;
    return cut_rank(ranks, a->chosen.stream) > cut_rank(ranks, b->chosen.stream);
}

static bool supersedes(const cut_aggregate *aggregate, const cut_aggregate_state *from,
                       const cut_aggregate_state *into, const cut_ranks *ranks) {
    family family = family_of(aggregate);
    if (family == EARLIEST) return !is_later(from, into, ranks);
    if (family == LATEST) return is_later(from, into, ranks);
    int order = cut_cell_compare(aggregate->type, from->chosen.value, into->chosen.value);
    return family == LEAST ? order < 0 : order > 0;
}

static void take_over(const cut_aggregate *aggregate, cut_aggregate_state *into,
                      const cut_aggregate_state *from, cut_buffer *kept) {
    *into = *from;
    if (!cut_aggregate_state_has_bytes(aggregate)) return;
    const cut_string *string = from->chosen.value.string;
    kept->size = 0;
    cut_buffer_add(kept, string, sizeof *string + string->size);
    into->chosen.value.string = (const cut_string *)kept->bytes;
}

void cut_aggregate_state_merge(const cut_aggregate *aggregate, cut_aggregate_state *into,
                               const cut_aggregate_state *from, const cut_ranks *stream_ranks,
                               cut_buffer *kept) {
    if (from->count == 0) return;
    int64_t count = into->count + from->count;
    family family = family_of(aggregate);
    bool chooses = family != SUMS && family != MOMENTS && family != COUNTS;
    if (into->count == 0 || (chooses && supersedes(aggregate, from, into, stream_ranks))) {
        take_over(aggregate, into, from, kept);
    } else if (family == SUMS && cut_expression_type(aggregate->argument) == CUT_FLOAT) {
        into->real_sum += from->real_sum;
    } else if (family == SUMS) {
        set_whole_sum(into, whole_sum(into) + whole_sum(from));
    } else if (family == MOMENTS) {
        cut_moments_merge(cut_expression_type(aggregate->argument), &into->moments, into->count,
                          &from->moments, from->count);
    }
    into->count = count;
}

static double real_result(const cut_aggregate *aggregate, const cut_aggregate_state *state) {
    const cut_moments *moments = &state->moments;
    switch (aggregate->kind) {
    case CUT_AGGREGATE_SUM: return state->real_sum;
    case CUT_AGGREGATE_AVG: {
        bool is_real = cut_expression_type(aggregate->argument) == CUT_FLOAT;
        return (is_real ? state->real_sum : (double)whole_sum(state)) / (double)state->count;
    }
    case CUT_AGGREGATE_VARIANCE: return cut_moments_variance(moments, state->count);
    case CUT_AGGREGATE_STDDEV: return sqrt(cut_moments_variance(moments, state->count));
    case CUT_AGGREGATE_SKEWNESS: return cut_moments_skewness(moments, state->count);
    case CUT_AGGREGATE_KURTOSIS: return cut_moments_kurtosis(moments, state->count);
    default: return state->chosen.value.real;
    }
}

cut_status cut_aggregate_state_finish(const cut_aggregate *aggregate,
                                      const cut_aggregate_state *state, cut_column *out, size_t row,
                                      cut_error *err) {
    out->nulls[row] = state->count == 0 && aggregate->kind != CUT_AGGREGATE_COUNT;
    if (state->count == 0 || aggregate->kind == CUT_AGGREGATE_COUNT) {
        out->cells[row].integer = state->count;
    } else if (aggregate->type == CUT_FLOAT) {
        cut_result_set_real(out, row, real_result(aggregate, state));
    } else if (aggregate->kind == CUT_AGGREGATE_SUM) {
        wide_int sum = whole_sum(state);
        if (sum < INT64_MIN || sum > INT64_MAX) {
            return CUT_FAIL(err, CUT_BAD_DATA,
                            "%s: the sum overflows a 64-bit int; sum the values as float instead",
                            aggregate->where);
        }
        out->cells[row].integer = (int64_t)sum;
    } else {
        out->cells[row] = state->chosen.value;
    }
    return CUT_OK;
}
