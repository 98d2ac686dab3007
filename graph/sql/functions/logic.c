/* Comparisons, three-valued logic, and the forms that choose among their arguments. */
#include "base/processor.h"
#include "graph/sql/function.h"

#include <string.h>

static inline int64_t is_among(int outcomes, int order) {
    return outcomes >> (1 + (order > 0) - (order < 0)) & 1;
}

/* A page holds each string once, so a column of few values has few pairs to compare. */
static void compare_texts(const cut_call *call, int outcomes) {
    enum { SLOT_BITS = 6 };
    struct {
        int64_t left, right, result;
    } seen[1 << SLOT_BITS] = {0};
    const cut_cell *left = call->arguments[0].cells;
    const cut_cell *right = call->arguments[1].cells;
    const uint8_t *nulls = call->out.nulls;
    cut_cell *restrict out = call->out.cells;
    for (size_t row = 0, rows = call->rows; row < rows; row++) {
        size_t slot = cut_cell_slot(left[row], SLOT_BITS);
        if (seen[slot].left != left[row].integer || seen[slot].right != right[row].integer) {
            seen[slot].left = left[row].integer;
            seen[slot].right = right[row].integer;
            seen[slot].result =
                !nulls[row] &&
                is_among(outcomes, cut_string_compare(left[row].string, right[row].string));
        }
        out[row].integer = seen[slot].result;
    }
}

CUT_FOR_EACH_PROCESSOR static void compare_numbers(const cut_call *call, int outcomes) {
    const cut_cell *left = call->arguments[0].cells;
    const cut_cell *right = call->arguments[1].cells;
    cut_cell *restrict out = call->out.cells;
    size_t rows = call->rows;
    int64_t if_less = (outcomes & CUT_IF_LESS) != 0;
    int64_t if_equal = (outcomes & CUT_IF_EQUAL) != 0;
    int64_t if_greater = (outcomes & CUT_IF_GREATER) != 0;
    if (call->arguments[0].type == CUT_FLOAT) {
        for (size_t row = 0; row < rows; row++)
            out[row].integer = left[row].real < right[row].real   ? if_less
                               : left[row].real > right[row].real ? if_greater
                                                                  : if_equal;
        return;
    }
    for (size_t row = 0; row < rows; row++)
        out[row].integer = left[row].integer < right[row].integer   ? if_less
                           : left[row].integer > right[row].integer ? if_greater
                                                                    : if_equal;
}

static void compare(cut_call *call) {
    (cut_type_has_bytes(call->arguments[0].type) ? compare_texts : compare_numbers)(
        call, call->expression->function->variant);
}

/* Whether both are there, and compare in one of the given ways. */
static bool relates(const cut_column *left, const cut_column *right, size_t row, int outcomes) {
    return !cut_is_null(left, row) && !cut_is_null(right, row) &&
           is_among(outcomes, cut_cell_compare(left->type, left->cells[row], right->cells[row]));
}

static void is_null(cut_call *call) {
    for (size_t row = 0; row < call->rows; row++)
        call->out.cells[row].integer = call->out.nulls[row];
    memset(call->out.nulls, 0, call->rows);
}

static void is_distinct(cut_call *call) {
    const cut_column *in = call->arguments;
    for (size_t row = 0; row < call->rows; row++) {
        call->out.cells[row].integer = cut_is_null(&in[0], row) != cut_is_null(&in[1], row) ||
                                       relates(&in[0], &in[1], row, CUT_IF_LESS | CUT_IF_GREATER);
        call->out.nulls[row] = 0;
    }
}

static void between(cut_call *call) {
    const cut_column *in = call->arguments;
    for (size_t row = 0; row < call->rows; row++) {
        bool is_outside = relates(&in[0], &in[1], row, CUT_IF_LESS) ||
                          relates(&in[0], &in[2], row, CUT_IF_GREATER);
        call->out.cells[row].integer = !is_outside;
        if (is_outside) call->out.nulls[row] = 0;
    }
}

/* Lazy, so that a long list of constants is not spread over as many columns. */
static void in_list(cut_call *call) {
    const cut_expression *const *items = call->expression->arguments;
    cut_column value = cut_evaluation_run(call->evaluation, items[0], call->idle);
    cut_cell *found = memset(call->out.cells, 0, call->rows * sizeof(cut_cell));
    for (size_t i = 1; i < call->expression->count; i++) {
        bool is_plain = cut_expression_is_constant(items[i]) && !items[i]->is_null;
        cut_column item =
            is_plain ? (cut_column){0} : cut_evaluation_run(call->evaluation, items[i], call->idle);
        for (size_t row = 0; row < call->rows; row++) {
            if (found[row].integer) continue;
            bool is_unknown = cut_is_null(&value, row) || cut_is_null(&item, row);
            found[row].integer =
                !is_unknown && cut_cell_compare(value.type, value.cells[row],
                                                is_plain ? items[i]->value : item.cells[row]) == 0;
            call->out.nulls[row] = !found[row].integer && (call->out.nulls[row] || is_unknown);
        }
    }
}

static void negate(cut_call *call) {
    const cut_cell *in = call->arguments[0].cells;
    for (size_t row = 0; row < call->rows; row++) call->out.cells[row].integer = !in[row].integer;
}

/* The rows that need no further argument: at first, those that are idle. */
static uint8_t *settled_rows(const cut_call *call) {
    uint8_t *settled = cut_arena_zeroed(call->arena, call->rows);
    return call->idle ? memcpy(settled, call->idle, call->rows) : settled;
}

/* `and` and `or`. The variant is the value that settles the answer. */
static void connect(cut_call *call) {
    int64_t decisive = call->expression->function->variant;
    uint8_t *settled = settled_rows(call);
    for (size_t i = 0; i < call->expression->count; i++) {
        cut_column next =
            cut_evaluation_run(call->evaluation, call->expression->arguments[i], settled);
        for (size_t row = 0; row < call->rows; row++) {
            bool is_unknown = cut_is_null(&next, row);
            settled[row] |= !is_unknown && next.cells[row].integer == decisive;
            call->out.nulls[row] = !settled[row] && (call->out.nulls[row] || is_unknown);
        }
    }
    for (size_t row = 0; row < call->rows; row++)
        call->out.cells[row].integer = settled[row] == decisive;
}

CUT_FOR_EACH_PROCESSOR static void blend(cut_column value, const uint8_t *idle, size_t rows,
                                         int64_t *restrict cells, uint8_t *restrict nulls) {
    for (size_t row = 0; row < rows; row++) {
        int64_t stays = -(int64_t)idle[row];
        cells[row] = (cells[row] & stays) | (value.cells[row].integer & ~stays);
    }
    for (size_t row = 0; row < rows; row++) nulls[row] &= idle[row];
    for (size_t row = 0; value.nulls && row < rows; row++)
        nulls[row] |= value.nulls[row] & (idle[row] ^ 1);
}

/* Gives the rows that are not idle an argument's value. */
static void take(cut_call *call, size_t argument, const uint8_t *idle) {
    blend(cut_evaluation_run(call->evaluation, call->expression->arguments[argument], idle), idle,
          call->rows, &call->out.cells->integer, call->out.nulls);
}

static void start_null(cut_call *call) {
    memset(call->out.nulls, 1, call->rows);
    memset(call->out.cells, 0, call->rows * sizeof(cut_cell));
}

/* The rows that pass a test, and are not settled yet, take its branch and are then settled. */
CUT_FOR_EACH_PROCESSOR static void apply_test(const cut_cell *test, size_t rows,
                                              uint8_t *restrict settled, uint8_t *restrict idle) {
    for (size_t row = 0; row < rows; row++) {
        uint8_t passes = test[row].integer != 0;
        idle[row] = settled[row] | (passes ^ 1);
        settled[row] |= passes;
    }
}

static void choose(cut_call *call) {
    start_null(call);
    uint8_t *settled = settled_rows(call);
    uint8_t *idle = cut_arena_alloc(call->arena, call->rows);
    size_t last = call->expression->count - 1;
    for (size_t i = 0; i < last; i += 2) {
        cut_column test =
            cut_evaluation_run(call->evaluation, call->expression->arguments[i], settled);
        apply_test(test.cells, call->rows, settled, idle);
        take(call, i + 1, idle);
    }
    if (!call->expression->arguments[last]->is_null) take(call, last, settled);
}

static void coalesce(cut_call *call) {
    start_null(call);
    uint8_t *settled = settled_rows(call);
    for (size_t i = 0; i < call->expression->count; i++) {
        take(call, i, settled);
        for (size_t row = 0; row < call->rows; row++) settled[row] |= !call->out.nulls[row];
    }
}

static void null_if(cut_call *call) {
    const cut_column *in = call->arguments;
    for (size_t row = 0; row < call->rows; row++) {
        call->out.cells[row] = in[0].cells[row];
        call->out.nulls[row] =
            cut_is_null(&in[0], row) || relates(&in[0], &in[1], row, CUT_IF_EQUAL);
    }
}

static void extreme(cut_call *call) {
    start_null(call);
    for (const cut_column *in = call->arguments; in < call->arguments + call->expression->count;
         in++) {
        for (size_t row = 0; row < call->rows; row++) {
            if (!call->out.nulls[row] &&
                !relates(in, &call->out, row, call->expression->function->variant))
                continue;
            call->out.cells[row] = in->cells[row];
            call->out.nulls[row] = cut_is_null(in, row);
        }
    }
}

/* The second argument, where the first is not NULL. */
static void where_known(cut_call *call) {
    start_null(call);
    cut_column known =
        cut_evaluation_run(call->evaluation, call->expression->arguments[0], call->idle);
    uint8_t *idle = settled_rows(call);
    for (size_t row = 0; row < call->rows; row++) idle[row] |= cut_is_null(&known, row);
    take(call, 1, idle);
}

const cut_function cut_where_known = {"where known", "", .lazy = where_known};

const cut_function cut_logic_functions[] = {
    {"=", "aa>b", .whole = compare, .variant = CUT_IF_EQUAL},
    {"<>", "aa>b", .whole = compare, .variant = CUT_IF_LESS | CUT_IF_GREATER},
    {"<", "aa>b", .whole = compare, .variant = CUT_IF_LESS},
    {"<=", "aa>b", .whole = compare, .variant = CUT_IF_LESS | CUT_IF_EQUAL},
    {">", "aa>b", .whole = compare, .variant = CUT_IF_GREATER},
    {">=", "aa>b", .whole = compare, .variant = CUT_IF_GREATER | CUT_IF_EQUAL},
    {"is null", "a>b", .whole = is_null},
    {"is null", "l>b", .whole = is_null},
    {"is distinct from", "aa>b", .whole = is_distinct},
    {"between", "aaa>b", .whole = between},
    {"in", "aa*>b", .lazy = in_list},
    {"not", "b>b", .whole = negate},
    {"and", "b*>b", .lazy = connect, .variant = 0},
    {"or", "b*>b", .lazy = connect, .variant = 1},
    {"case", "?>a", .lazy = choose}, /* Its types alternate, which the binder knows. */
    {"coalesce", "a*>a", .lazy = coalesce},
    {"nullif", "aa>a", .whole = null_if},
    {"greatest", "a*>a", .whole = extreme, .variant = CUT_IF_GREATER},
    {"least", "a*>a", .whole = extreme, .variant = CUT_IF_LESS},
    {0},
};
