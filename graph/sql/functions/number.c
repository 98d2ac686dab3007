/* Arithmetic. An int that overflows fails its row; a domain error gives NaN, and so NULL. */
#include "graph/sql/function.h"

#include <inttypes.h>
#include <math.h>

static void int_arithmetic(cut_call *call) {
    const cut_cell *left = call->arguments[0].cells;
    const cut_cell *right = call->arguments[1].cells;
    char sign = call->expression->function->name[0];
    for (size_t row = 0; row < call->rows; row++) {
        int64_t a = left[row].integer;
        int64_t b = right[row].integer;
        int64_t *out = &call->out.cells[row].integer;
        bool overflows = sign == '+'   ? __builtin_add_overflow(a, b, out)
                         : sign == '-' ? __builtin_sub_overflow(a, b, out)
                                       : __builtin_mul_overflow(a, b, out);
        if (!overflows) continue;
        call->row = row;
        cut_call_fail(call,
                      "integer overflow in %" PRId64 " %c %" PRId64 "; cast one side to float", a,
                      sign, b);
    }
}

static void float_arithmetic(cut_call *call) {
    const cut_cell *left = call->arguments[0].cells;
    const cut_cell *right = call->arguments[1].cells;
    cut_cell *out = call->out.cells;
    char sign = call->expression->function->name[0];
    for (size_t row = 0, rows = call->rows; row < rows; row++) {
        double a = left[row].real;
        double b = right[row].real;
        out[row].real = sign == '+'   ? a + b
                        : sign == '-' ? a - b
                        : sign == '*' ? a * b
                        : b == 0      ? NAN
                                      : a / b;
    }
}

static bool int_remainder(cut_call *call, const cut_cell *in, cut_cell *out) {
    (void)call;
    if (in[1].integer == 0) return false;
    out->integer = in[1].integer == -1 ? 0 : in[0].integer % in[1].integer;
    return true;
}

enum {
    KEEP,
    NEGATE,
    ABS,
    SIGN,
    ROUND,
    FLOOR,
    CEIL,
    SQRT,
    LN,
    LOG10,
    LOG2,
    EXP,
    REMAINDER,
    POWER,
    ROUND_TO
};

static bool int_function(cut_call *call, const cut_cell *in, cut_cell *out) {
    int variant = call->expression->function->variant;
    int64_t value = in[0].integer;
    bool flips = variant == NEGATE || (variant == ABS && value < 0);
    if (flips && value == INT64_MIN)
        return cut_call_fail(call, "integer overflow in -(%" PRId64 ")", value);
    out->integer = variant == SIGN ? (value > 0) - (value < 0) : flips ? -value : value;
    return true;
}

static bool round_int_to(cut_call *call, const cut_cell *in, cut_cell *out) {
    __int128 unit = 1;
    for (int64_t digits = 0; digits > in[1].integer && digits > -20; digits--) unit *= 10;
    __int128 rounded = (in[0].integer + (in[0].integer < 0 ? -unit : unit) / 2) / unit * unit;
    out->integer = (int64_t)rounded;
    return out->integer == rounded ||
           cut_call_fail(call, "integer overflow in round(%" PRId64 ")", in[0].integer);
}

static double round_to(double value, int64_t digits) {
    double scale = pow(10, fabs((double)digits));
    double rounded = digits < 0 ? round(value / scale) * scale : round(value * scale) / scale;
    return isfinite(rounded) ? rounded : digits < 0 && isfinite(value) ? 0 : value;
}

static double apply(int variant, const cut_cell *in) {
    double value = in[0].real;
    switch (variant) {
    case NEGATE: return -value;
    case ABS: return fabs(value);
    case SIGN: return (value > 0) - (value < 0);
    case ROUND: return round(value);
    case FLOOR: return floor(value);
    case CEIL: return ceil(value);
    case SQRT: return sqrt(value);
    case LN: return value > 0 ? log(value) : NAN;
    case LOG10: return value > 0 ? log10(value) : NAN;
    case LOG2: return value > 0 ? log2(value) : NAN;
    case EXP: return exp(value);
    case REMAINDER: return fmod(value, in[1].real);
    case POWER: return value == 0 && in[1].real < 0 ? NAN : pow(value, in[1].real);
    case ROUND_TO: return round_to(value, in[1].integer);
    default: return value;
    }
}

static bool float_function(cut_call *call, const cut_cell *in, cut_cell *out) {
    out->real = apply(call->expression->function->variant, in);
    return true;
}

const cut_function cut_number_functions[] = {
    {"+", "ii>i", .whole = int_arithmetic},
    {"-", "ii>i", .whole = int_arithmetic},
    {"*", "ii>i", .whole = int_arithmetic},
    {"%", "ii>i", .each_row = int_remainder},
    {"+", "i>i", int_function, .variant = KEEP},
    {"-", "i>i", int_function, .variant = NEGATE},
    {"abs", "i>i", int_function, .variant = ABS},
    {"sign", "i>i", int_function, .variant = SIGN},
    {"round", "i>i", int_function, .variant = KEEP},
    {"round", "ii>i", .each_row = round_int_to},
    {"+", "ff>f", .whole = float_arithmetic},
    {"-", "ff>f", .whole = float_arithmetic},
    {"*", "ff>f", .whole = float_arithmetic},
    {"/", "ff>f", .whole = float_arithmetic},
    {"%", "ff>f", float_function, .variant = REMAINDER},
    {"+", "f>f", float_function, .variant = KEEP},
    {"-", "f>f", float_function, .variant = NEGATE},
    {"abs", "f>f", float_function, .variant = ABS},
    {"sign", "f>f", float_function, .variant = SIGN},
    {"round", "f>f", float_function, .variant = ROUND},
    {"round", "fi>f", float_function, .variant = ROUND_TO},
    {"floor", "f>f", float_function, .variant = FLOOR},
    {"ceil", "f>f", float_function, .variant = CEIL},
    {"sqrt", "f>f", float_function, .variant = SQRT},
    {"ln", "f>f", float_function, .variant = LN},
    {"log10", "f>f", float_function, .variant = LOG10},
    {"log2", "f>f", float_function, .variant = LOG2},
    {"exp", "f>f", float_function, .variant = EXP},
    {"power", "ff>f", float_function, .variant = POWER},
    {0},
};
