/* Writes a bound expression. Most calls are the phrase of their function's name. Those below take
 * any number of arguments, or have a phrase for each constant that they may be given. */
#include "base/timestamp.h"
#include "graph/pushdown/writer.h"
#include "graph/sql/function.h"
#include "graph/sql/time_unit.h"

#include <math.h>

typedef struct {
    cut_sql_writer *at;
    const cut_expression *call;
    const char *name;
    cut_type type;       /* Of its first argument. */
    const char **values; /* They end with NULL. */
} call_writer;

static bool calls(const cut_expression *expression, const char *const *names) {
    for (; expression->function && *names; names++) {
        if (strcmp(expression->function->name, *names) == 0) return true;
    }
    return false;
}
#define CALLS(expression, ...) calls(expression, (const char *const[]){__VA_ARGS__, NULL})

static const cut_cell *constant_of(const cut_expression *expression) {
    return cut_expression_is_constant(expression) && !expression->is_null ? &expression->value
                                                                          : NULL;
}

/* Any other int may have 32 bits in SQL, and overflow where the evaluator's would not. */
static bool has_64_bits(const cut_expression *expression) {
    return expression->id != CUT_NO_COLUMN ||
           CALLS(expression, "+", "-", "*", "abs", "cast", "datediff");
}

static bool is_finite(const cut_expression *expression) {
    if (constant_of(expression)) return isfinite(expression->value.real);
    return CALLS(expression, "cast", "epoch") && expression->arguments[0]->type != CUT_STRING;
}

static bool is_arithmetic(const cut_expression *expression) {
    return expression->type == CUT_FLOAT && expression->count == 2 &&
           CALLS(expression, "+", "-", "*", "/");
}

static bool is_plain_factor(const cut_expression *factor) {
    return constant_of(factor) && is_finite(factor) && factor->value.real != 0;
}

/* It takes two infinities, or one times zero. NaN lasts through arithmetic, so only the whole of
 * it is made NULL. */
static bool may_be_nan(const cut_expression *expression) {
    if (!is_arithmetic(expression)) return false;
    const cut_expression *left = expression->arguments[0];
    const cut_expression *right = expression->arguments[1];
    if (may_be_nan(left) || may_be_nan(right)) return true;
    if (!CALLS(expression, "*")) return !is_finite(left) && !is_finite(right);
    return !(is_finite(left) && is_finite(right)) && !is_plain_factor(left) &&
           !is_plain_factor(right);
}

static const char *say(const call_writer *self, const char *phrase) {
    return cut_sql_phrase(self->at, phrase, self->type, self->values);
}

static const char *write_plain(const call_writer *self) {
    const char *counted = CUT_SQL_TEXT(self->at, "%s/%zu", self->name, self->call->count);
    return say(self, cut_sql_has_phrase(self->at, counted, self->type) ? counted : self->name);
}

static const char *write_arithmetic(const call_writer *self) {
    bool is_wide = self->type != CUT_INT;
    for (size_t i = 0; i < self->call->count; i++) is_wide |= has_64_bits(self->call->arguments[i]);
    if (!is_wide) self->values[0] = cut_sql_cast(self->at, self->values[0], CUT_INT);
    return write_plain(self);
}

static const char *write_division(const call_writer *self) {
    const cut_cell *divisor = constant_of(self->call->arguments[1]);
    if (!divisor || (self->type == CUT_INT ? divisor->integer == 0 : divisor->real == 0))
        self->values[1] = CUT_SQL_SAY(self->at, "nullif", self->type, self->values[1], "0");
    return write_plain(self);
}

static const char *write_connective(const call_writer *self) {
    cut_texts all = {.items = self->values, .count = self->call->count};
    return CUT_SQL_TEXT(self->at, "(%s)",
                        cut_sql_join(self->at, &all, CUT_SQL_TEXT(self->at, " %s ", self->name)));
}

static const char *write_in(const call_writer *self) {
    cut_texts items = {.items = self->values + 1, .count = self->call->count - 1};
    return CUT_SQL_TEXT(self->at, "(%s in (%s))", self->values[0],
                        cut_sql_join(self->at, &items, ", "));
}

static const char *write_case(const call_writer *self) {
    cut_sql_writer *at = self->at;
    size_t last = self->call->count - 1;
    cut_texts parts = {0};
    for (size_t i = 0; i < last; i += 2)
        CUT_SQL_ADD(at, parts, "when %s then %s", cut_sql_bare(at, self->values[i]),
                    cut_sql_bare(at, self->values[i + 1]));
    if (!self->call->arguments[last]->is_null)
        CUT_SQL_ADD(at, parts, "else %s", cut_sql_bare(at, self->values[last]));
    return CUT_SQL_TEXT(at, "case %s end", cut_sql_join(at, &parts, " "));
}

static const char *write_extreme(const call_writer *self) {
    if (self->call->count == 1) return self->values[0];
    self->values[0] = CUT_SQL_SAY(self->at, "bytes", self->type, self->values[0]);
    return write_plain(self);
}

static const char *write_cast(const call_writer *self) {
    return say(self, CUT_SQL_TEXT(self->at, "to_%s", cut_type_name(self->call->type).text));
}

static const char *write_round(const call_writer *self) {
    enum { MOST_DIGITS = 18 };
    if (self->call->count == 1) return say(self, "round");
    const cut_cell *digits = constant_of(self->call->arguments[1]);
    if (!digits || digits->integer > MOST_DIGITS || digits->integer < -MOST_DIGITS)
        return cut_sql_refuse(self->at, "give the digits as a constant from -18 to 18");
    cut_cell scale = {.real = pow(10, fabs((double)digits->integer))};
    return CUT_SQL_SAY(self->at, digits->integer < 0 ? "round_to_tens" : "round_to_tenths",
                       self->type, self->values[0], self->values[1],
                       cut_sql_literal(self->at, CUT_FLOAT, &scale));
}

static const char *write_power(const call_writer *self) {
    const cut_cell *exponent = constant_of(self->call->arguments[1]);
    bool is_whole = exponent && exponent->real > 0 && exponent->real == floor(exponent->real);
    return say(self, is_whole ? "whole_power" : "power");
}

static bool is_constant_from(const cut_expression *expression, int64_t least) {
    const cut_cell *value = constant_of(expression);
    return value && value->integer >= least && value->integer <= INT32_MAX / 2;
}

static const char *write_substring(const call_writer *self) {
    const cut_expression *const *given = self->call->arguments;
    bool is_usual =
        is_constant_from(given[1], 1) && (self->call->count == 2 || is_constant_from(given[2], 0));
    return is_usual ? say(self, "substring") : write_plain(self);
}

static const char *write_split(const call_writer *self) {
    const cut_cell *separator = constant_of(self->call->arguments[1]);
    const cut_expression *part = self->call->arguments[2];
    if (!separator || separator->string->size == 0 || !is_constant_from(part, -INT32_MAX) ||
        part->value.integer == 0)
        return cut_sql_refuse(self->at,
                              "give a constant separator, and a constant part that is not 0");
    return say(self, part->value.integer < 0 ? "split_from_end" : "split_part");
}

static const char *write_match(const call_writer *self) {
    const cut_cell *given = constant_of(self->call->arguments[1]);
    const char *pattern =
        given ? cut_sql_pattern(self->at, cut_bytes_of_string(given->string)) : NULL;
    if (!pattern)
        return cut_sql_refuse(self->at, "give a constant pattern with no flags, lookarounds, "
                                        "backreferences, \\b or named classes");
    self->values[1] = cut_sql_string(self->at, cut_bytes_of_text(pattern));
    return write_plain(self);
}

static const char *write_json(const call_writer *self) {
    const cut_expression *step = self->call->arguments[1];
    bool is_name = step->type == CUT_STRING && constant_of(step);
    if (!constant_of(step) ||
        (is_name && (step->value.string->size == 0 || strchr("$/", step->value.string->bytes[0]))))
        return cut_sql_refuse(self->at,
                              "give a constant index, or a name that starts with no $ or /");
    return write_plain(self);
}

static const char *write_shift(const call_writer *self) {
    int64_t months = self->call->arguments[1]->value.integer;
    const char *time = self->values[0];
    if (months != 0)
        time = CUT_SQL_SAY(self->at, months < 0 ? "earlier" : "later", CUT_TIMESTAMP, time,
                           CUT_SQL_TEXT(self->at, "%ld", labs(months)), "month");
    return cut_sql_shift(self->at, time, self->call->arguments[2]->value.integer);
}

const char *cut_sql_shift(cut_sql_writer *at, const char *time, int64_t by_us) {
    /* In parts, so that each count fits in 32 bits. */
    static const char *const units[] = {"day", "second", "microsecond"};
    static const int64_t sizes_us[] = {CUT_DAY_US, CUT_SECOND_US, 1};
    for (size_t i = 0; i < CUT_COUNT_OF(units); by_us %= sizes_us[i++]) {
        int64_t count = by_us / sizes_us[i];
        if (count != 0)
            time = CUT_SQL_SAY(at, count < 0 ? "earlier" : "later", CUT_TIMESTAMP, time,
                               CUT_SQL_TEXT(at, "%ld", labs(count)), units[i]);
    }
    return time;
}

/* date_trunc, datediff and extract, whose phrases get the unit as a bare word. */
static const char *write_in_unit(const call_writer *self) {
    const cut_calendar_unit *unit = self->call->prepared;
    bool is_part = CALLS(self->call, "extract");
    self->values[0] = is_part ? *(const char *const *)self->call->prepared : unit->name;
    const char *own = CUT_SQL_TEXT(self->at, "%s_%s", self->name, self->values[0]);
    return say(self, cut_sql_has_phrase(self->at, own, self->type) ? own : self->name);
}

static const struct {
    const char *name;
    const char *(*write)(const call_writer *self);
} special[] = {
    {"+", write_arithmetic},
    {"-", write_arithmetic},
    {"*", write_arithmetic},
    {"abs", write_arithmetic},
    {"/", write_division},
    {"%", write_division},
    {"and", write_connective},
    {"or", write_connective},
    {"in", write_in},
    {"case", write_case},
    {"greatest", write_extreme},
    {"least", write_extreme},
    {"cast", write_cast},
    {"round", write_round},
    {"substr", write_substring},
    {"split_part", write_split},
    {"->", write_json},
    {"->>", write_json},
    {"+ interval", write_shift},
    {"regexp_matches", write_match},
    {"extract", write_in_unit},
    {"date_trunc", write_in_unit},
    {"datediff", write_in_unit},
    {"power", write_power},
};

static const char *describe(cut_sql_writer *at, const cut_expression *call) {
    if (CALLS(call, "cast"))
        return CUT_SQL_TEXT(at, "a cast from %s to %s",
                            cut_type_name(call->arguments[0]->type).text,
                            cut_type_name(call->type).text);
    cut_texts types = {0};
    for (size_t i = 0; i < call->count; i++)
        CUT_ARENA_PUSH(at->arena, types,
                       CUT_SQL_TEXT(at, "%s", cut_type_name(call->arguments[i]->type).text));
    return CUT_SQL_TEXT(at, "this \"%s\" of (%s)", call->function->name,
                        cut_sql_join(at, &types, ", "));
}

static const char *write_value(cut_sql_writer *at, const cut_expression *expression);
static const char *write_call(cut_sql_writer *at, const cut_expression *call, const char *phrase);

static const char *write_argument(cut_sql_writer *at, const cut_expression *call, size_t index) {
    const cut_expression *argument = call->arguments[index];
    if (is_arithmetic(call) && is_arithmetic(argument))
        return write_call(at, argument, argument->function->name);
    /* A dialect may spell JSON in its own way, which does not matter on the way to another step. */
    if (index == 0 && CALLS(call, "->", "->>") && CALLS(argument, "->"))
        return write_call(at, argument, "json_step");
    return write_value(at, argument);
}

static const char *write_call(cut_sql_writer *at, const cut_expression *call, const char *phrase) {
    call_writer self = {at, call, phrase, call->arguments[0]->type,
                        CUT_ZEROED(at->arena, const char *, call->count + 1)};
    bool is_constant = true;
    for (size_t i = 0; i < call->count; i++) {
        is_constant &= cut_expression_is_constant(call->arguments[i]);
        self.values[i] = write_argument(at, call, i);
    }
    /* The binder folds such a call unless it is NULL. */
    if (is_constant) return cut_sql_literal(at, call->type, NULL);
    at->construct = describe(at, call);
    for (size_t i = 0; i < CUT_COUNT_OF(special); i++) {
        if (CALLS(call, special[i].name)) return special[i].write(&self);
    }
    return write_plain(&self);
}

static const char *write_value(cut_sql_writer *at, const cut_expression *expression) {
    /* Its aggregates are refused. */
    if (expression->function == &cut_for_each_key) return "null";
    if (cut_type_is_decimal(expression->type)) {
        at->construct = "a decimal";
        return cut_sql_refuse(at, NULL);
    }
    cut_column_id id = expression->id;
    if (id != CUT_NO_COLUMN) return at->stand_ins[id] ? at->stand_ins[id] : cut_sql_name(at, id);
    if (!expression->function)
        return cut_sql_literal(at, expression->type, constant_of(expression));
    const char *value = write_call(at, expression, expression->function->name);
    return may_be_nan(expression) ? CUT_SQL_SAY(at, "number", CUT_FLOAT, value) : value;
}

const char *cut_sql_column_value(cut_sql_writer *at, const cut_expression *expression) {
    const char *value = write_value(at, expression);
    bool is_vague = expression->type == CUT_INT
                        ? !has_64_bits(expression) && !expression->is_null
                        : expression->type == CUT_STRING && constant_of(expression);
    return is_vague ? cut_sql_cast(at, value, expression->type) : value;
}

const char *cut_sql_condition(cut_sql_writer *at, const cut_expression *filter) {
    for (cut_column_id id = 0; (size_t)id < at->plan->columns.count; id++) {
        if (at->plan->columns.items[id].expression == filter) cut_sql_blame(at, id);
    }
    return filter->is_null ? "false" : write_value(at, filter);
}
