#include "engine/diff/same_values.h"

#include "base/value_text.h"
#include "graph/aggregates/function.h"

#include <math.h>

static const double relative_tolerance = 1e-9;
static const double absolute_tolerance = 1e-12;

typedef struct {
    bool *is_rounded;
    cut_column_id reader;
} marking;

static void mark_reader(void *context, cut_column_id input) {
    marking *at = context;
    at->is_rounded[at->reader] |= at->is_rounded[input];
}

static void mark_aggregates(const cut_reductions *reductions, bool *is_rounded) {
    CUT_EACH(aggregate, reductions->aggregates) {
        const char *name = (aggregate->inner ? aggregate->inner : aggregate)->function->name;
        is_rounded[aggregate->id] = strcmp(name, "skewness") == 0 ||
                                    strcmp(name, "kurtosis") == 0 || strstr(name, "decayed");
    }
}

const bool *cut_find_rounded_columns(const cut_plan *plan, cut_arena *arena) {
    marking at = {CUT_ZEROED(arena, bool, plan->columns.count), 0};
    CUT_EACH(node, plan->nodes) {
        mark_aggregates(&(*node)->features, at.is_rounded);
        mark_aggregates(&(*node)->labels, at.is_rounded);
    }
    for (; (size_t)at.reader < plan->columns.count; at.reader++) {
        const cut_plan_column *column = &plan->columns.items[at.reader];
        if (column->expression) cut_expression_visit_inputs(column->expression, mark_reader, &at);
        CUT_EACH(input, column->inputs) mark_reader(&at, *input);
    }
    return at.is_rounded;
}

static bool starts_number(char byte) { return byte == '-' || (byte >= '0' && byte <= '9'); }

/* A string, a number, or else one byte. */
static cut_bytes take_token(cut_bytes *json) {
    const char *bytes = json->bytes;
    size_t size = 1;
    if (bytes[0] == '"') {
        while (bytes[size] != '"') size += bytes[size] == '\\' ? 2 : 1;
        size++;
    } else if (starts_number(bytes[0])) {
        while (size < json->size && !strchr(",]}", bytes[size])) size++;
    }
    *json = (cut_bytes){bytes + size, json->size - size};
    return (cut_bytes){bytes, size};
}

/* Numbers are compared by their digits, since a float cannot tell all ints apart. */
static cut_bytes without_idle_digits(cut_bytes number) {
    if (memchr(number.bytes, '.', number.size) && !memchr(number.bytes, 'e', number.size)) {
        while (number.bytes[number.size - 1] == '0') number.size--;
        number.size -= number.bytes[number.size - 1] == '.';
    }
    return cut_bytes_equal(number, cut_bytes_of_text("-0")) ? cut_bytes_of_text("0") : number;
}

static bool are_near(cut_bytes old, cut_bytes new) {
    cut_cell a;
    cut_cell b;
    if (!cut_value_parse(CUT_FLOAT, old, &a) || !cut_value_parse(CUT_FLOAT, new, &b)) return false;
    double most = fmax(absolute_tolerance, relative_tolerance * fmin(fabs(a.real), fabs(b.real)));
    return isfinite(a.real - b.real) && fabs(a.real - b.real) <= most;
}

static bool are_same_tokens(cut_bytes old, cut_bytes new, bool is_rounded) {
    if (!starts_number(old.bytes[0]) || !starts_number(new.bytes[0]))
        return cut_bytes_equal(old, new);
    return cut_bytes_equal(without_idle_digits(old), without_idle_digits(new)) ||
           (is_rounded && are_near(old, new));
}

bool cut_are_same_values(cut_bytes old, cut_bytes new, bool is_rounded) {
    if (cut_bytes_equal(old, new)) return true;
    while (old.size > 0 && new.size > 0) {
        if (!are_same_tokens(take_token(&old), take_token(&new), is_rounded)) return false;
    }
    return old.size == new.size;
}
