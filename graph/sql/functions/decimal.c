/* Exact arithmetic. An argument is a decimal or an int, at a scale of its own. A result that needs
 * more digits than its type has fails its row. */
#include "graph/sql/functions/decimal.h"

#include "base/decimal.h"
#include "base/number_text.h"
#include "base/value_text.h"

/* With no more than the most digits. */
static cut_type type_with(int whole_digits, int scale) {
    return cut_decimal_type(CUT_MAX(CUT_MIN(whole_digits + scale, CUT_MOST_DECIMAL_DIGITS), 1),
                            scale);
}

static int whole_digits_of(cut_type type) {
    return cut_type_precision(type) - cut_type_scale(type);
}

static bool type_for_digits(const char *text, cut_type *out) {
    text += strspn(text, "+-0");
    size_t whole_digits = strcspn(text, ".");
    size_t scale = text[whole_digits] ? strlen(text + whole_digits + 1) : 0;
    if (whole_digits + scale > CUT_MOST_DECIMAL_DIGITS) return false;
    *out = type_with((int)whole_digits, (int)scale);
    return true;
}

bool cut_decimal_type_for(const cut_expression *value, cut_type *out) {
    bool is_constant = cut_expression_is_constant(value);
    *out = cut_type_is_decimal(value->type) ? value->type : type_with(CUT_MOST_DECIMAL_DIGITS, 0);
    if (value->is_null && !cut_type_is_decimal(value->type)) *out = type_with(0, 0);
    if (value->is_null || cut_type_is_decimal(value->type)) return true;
    if (value->type == CUT_FLOAT)
        return is_constant && value->name && type_for_digits(value->name, out);
    if (value->type == CUT_INT && is_constant) {
        char digits[CUT_NUMBER_TEXT_BYTES + 1];
        digits[cut_int_format(value->value.integer, digits)] = '\0';
        type_for_digits(digits, out);
    }
    return value->type == CUT_INT;
}

cut_type cut_common_decimal_type(cut_type a, cut_type b) {
    return type_with(CUT_MAX(whole_digits_of(a), whole_digits_of(b)),
                     CUT_MAX(cut_type_scale(a), cut_type_scale(b)));
}

static cut_type type_of_argument(const cut_expression *call, size_t index) {
    cut_type type = CUT_INT;
    cut_decimal_type_for(call->arguments[index], &type);
    return type;
}

static cut_status type_sum(cut_expression *call, cut_arena *arena, cut_error *err) {
    (void)arena, (void)err;
    cut_type common = cut_common_decimal_type(type_of_argument(call, 0), type_of_argument(call, 1));
    call->type = type_with(whole_digits_of(common) + 1, cut_type_scale(common));
    return CUT_OK;
}

static cut_status type_product(cut_expression *call, cut_arena *arena, cut_error *err) {
    (void)arena;
    cut_type a = type_of_argument(call, 0);
    cut_type b = type_of_argument(call, 1);
    int scale = cut_type_scale(a) + cut_type_scale(b);
    if (scale > CUT_MOST_DECIMAL_DIGITS)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "the product would have %d decimals, and the limit is 18; round one side, "
                        "or cast it to float",
                        scale);
    call->type = type_with(whole_digits_of(a) + whole_digits_of(b), scale);
    return CUT_OK;
}

static cut_status type_alike(cut_expression *call, cut_arena *arena, cut_error *err) {
    (void)arena, (void)err;
    call->type = type_of_argument(call, 0);
    return CUT_OK;
}

/* Where the count of decimals differs by row, the type keeps them all. */
static cut_status type_rounded(cut_expression *call, cut_arena *arena, cut_error *err) {
    (void)arena, (void)err;
    cut_type type = type_of_argument(call, 0);
    int64_t scale = call->count == 1 ? 0 : cut_type_scale(type);
    if (call->count == 2 && cut_expression_is_constant(call->arguments[1]))
        scale = CUT_MAX(CUT_MIN(call->arguments[1]->value.integer, scale), 0);
    call->type = type_with(whole_digits_of(type) + 1, (int)scale);
    return CUT_OK;
}

static int scale_of(const cut_call *call, size_t argument) {
    return cut_type_scale(call->arguments[argument].type);
}

/* At the larger of the two arguments' scales. */
static cut_wide_int aligned(const cut_call *call, const cut_cell *in, size_t argument) {
    return cut_decimal_rescale(in[argument].integer, scale_of(call, argument),
                               CUT_MAX(scale_of(call, 0), scale_of(call, 1)));
}

static bool give(cut_call *call, cut_wide_int units, cut_cell *out) {
    out->integer = (int64_t)units;
    if (cut_units_fit(call->out.type, units)) return true;
    char text[CUT_DECIMAL_TEXT_BYTES];
    size_t size = cut_decimal_format(units, cut_type_scale(call->out.type), text);
    return cut_call_fail(call, "%.*s does not fit in a %s; use fewer decimals, or a float",
                         (int)size, text, cut_type_name(call->out.type).text);
}

static bool add(cut_call *call, const cut_cell *in, cut_cell *out) {
    int sign = call->expression->function->variant;
    return give(call, aligned(call, in, 0) + sign * aligned(call, in, 1), out);
}

static bool multiply(cut_call *call, const cut_cell *in, cut_cell *out) {
    return give(call, (cut_wide_int)in[0].integer * in[1].integer, out);
}

static bool remainder_of(cut_call *call, const cut_cell *in, cut_cell *out) {
    return in[1].integer != 0 && give(call, aligned(call, in, 0) % aligned(call, in, 1), out);
}

static bool compare(cut_call *call, const cut_cell *in, cut_cell *out) {
    cut_wide_int difference = aligned(call, in, 0) - aligned(call, in, 1);
    int outcome = difference < 0 ? CUT_IF_LESS : difference > 0 ? CUT_IF_GREATER : CUT_IF_EQUAL;
    out->integer = (call->expression->function->variant & outcome) != 0;
    return true;
}

enum { KEEP, NEGATE, ABS, SIGN };

static bool change_sign(cut_call *call, const cut_cell *in, cut_cell *out) {
    int variant = call->expression->function->variant;
    int64_t units = in[0].integer;
    bool flips = variant == NEGATE || (variant == ABS && units < 0);
    out->integer = variant == SIGN ? (units > 0) - (units < 0) : flips ? -units : units;
    return true;
}

/* The variant is -1 for the floor, and 1 for the ceiling. */
static bool to_whole(cut_call *call, const cut_cell *in, cut_cell *out) {
    int direction = call->expression->function->variant;
    int64_t unit = cut_power_of_ten(scale_of(call, 0));
    out->integer = in[0].integer / unit + (in[0].integer % unit * direction > 0 ? direction : 0);
    return true;
}

static bool round_to(cut_call *call, const cut_cell *in, cut_cell *out) {
    int scale = scale_of(call, 0);
    int64_t asked = call->expression->count == 2 ? CUT_MIN(in[1].integer, scale) : 0;
    if (asked < scale - CUT_MOST_DECIMAL_DIGITS) return give(call, 0, out);
    int64_t rounded = (int64_t)cut_decimal_rescale(in[0].integer, scale, (int)asked);
    return give(call, cut_decimal_rescale(rounded, (int)asked, cut_type_scale(call->out.type)),
                out);
}

static bool rescale(cut_call *call, const cut_cell *in, cut_cell *out) {
    return give(
        call, cut_decimal_rescale(in[0].integer, scale_of(call, 0), cut_type_scale(call->out.type)),
        out);
}

static bool to_float(cut_call *call, const cut_cell *in, cut_cell *out) {
    out->real = cut_decimal_to_float(in[0].integer, scale_of(call, 0));
    return true;
}

/* A float is taken as it is printed, so 2.675 rounds up although its bits lie just below that. */
static bool from_digits(cut_call *call, const cut_cell *in, cut_cell *out) {
    char room[CUT_VALUE_TEXT_BYTES];
    cut_bytes text = cut_bytes_trim(cut_value_text(call->arguments[0].type, in[0], room));
    return cut_decimal_parse(text.bytes, text.size, call->out.type, &out->integer) <=
               CUT_DECIMAL_ROUNDED ||
           cut_call_fail(call, "cannot cast %s to %s", cut_quote(text).text,
                         cut_type_name(call->out.type).text);
}

const cut_function cut_decimal_functions[] = {
    {"+", "dd>d", add, .prepare = type_sum, .variant = 1},
    {"-", "dd>d", add, .prepare = type_sum, .variant = -1},
    {"*", "dd>d", multiply, .prepare = type_product},
    {"%", "dd>d", remainder_of, .prepare = type_sum},
    {"=", "dd>b", compare, .variant = CUT_IF_EQUAL},
    {"<>", "dd>b", compare, .variant = CUT_IF_LESS | CUT_IF_GREATER},
    {"<", "dd>b", compare, .variant = CUT_IF_LESS},
    {"<=", "dd>b", compare, .variant = CUT_IF_LESS | CUT_IF_EQUAL},
    {">", "dd>b", compare, .variant = CUT_IF_GREATER},
    {">=", "dd>b", compare, .variant = CUT_IF_GREATER | CUT_IF_EQUAL},
    {"+", "d>d", change_sign, .prepare = type_alike, .variant = KEEP},
    {"-", "d>d", change_sign, .prepare = type_alike, .variant = NEGATE},
    {"abs", "d>d", change_sign, .prepare = type_alike, .variant = ABS},
    {"sign", "d>i", change_sign, .variant = SIGN},
    {"floor", "d>d", to_whole, .prepare = type_rounded, .variant = -1},
    {"ceil", "d>d", to_whole, .prepare = type_rounded, .variant = 1},
    {"round", "d>d", round_to, .prepare = type_rounded},
    {"round", "di>d", round_to, .prepare = type_rounded},
    {"cast", "b>d", .each_row = rescale},
    {"cast", "i>d", .each_row = rescale},
    {"cast", "d>d", .each_row = rescale},
    {"cast", "d>i", .each_row = rescale},
    {"cast", "d>f", .each_row = to_float},
    {"cast", "f>d", .each_row = from_digits},
    {"cast", "s>d", .each_row = from_digits},
    {0},
};
