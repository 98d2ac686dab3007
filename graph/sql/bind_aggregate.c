/* Binds a call of an aggregate: the scope takes the aggregate, and the call becomes its column. */
#include "base/memory.h"
#include "graph/sql/bind.h"
#include "graph/sql/function.h"

#include <string.h>

typedef enum { ANYTHING, NUMBERS, BOOLS, TIMES } input_rule;
typedef enum { GIVES_INT, GIVES_FLOAT, GIVES_SAME, GIVES_LIST } result_rule;
typedef enum { NO_PARAMETER, FRACTION, K, HALF_LIFE } parameter_rule;

typedef struct {
    const char *name;
    cut_aggregate_kind kind;
    input_rule input;
    result_rule result;
    parameter_rule parameter;
} aggregate_form;

static const aggregate_form forms[] = {
    {"count", CUT_AGGREGATE_COUNT, ANYTHING, GIVES_INT, NO_PARAMETER},
    {"sum", CUT_AGGREGATE_SUM, NUMBERS, GIVES_SAME, NO_PARAMETER},
    {"avg", CUT_AGGREGATE_AVG, NUMBERS, GIVES_FLOAT, NO_PARAMETER},
    {"min", CUT_AGGREGATE_MIN, ANYTHING, GIVES_SAME, NO_PARAMETER},
    {"max", CUT_AGGREGATE_MAX, ANYTHING, GIVES_SAME, NO_PARAMETER},
    {"bool_and", CUT_AGGREGATE_MIN, BOOLS, GIVES_SAME, NO_PARAMETER},
    {"bool_or", CUT_AGGREGATE_MAX, BOOLS, GIVES_SAME, NO_PARAMETER},
    {"first", CUT_AGGREGATE_FIRST, ANYTHING, GIVES_SAME, NO_PARAMETER},
    {"last", CUT_AGGREGATE_LAST, ANYTHING, GIVES_SAME, NO_PARAMETER},
    {"variance", CUT_AGGREGATE_VARIANCE, NUMBERS, GIVES_FLOAT, NO_PARAMETER},
    {"stddev", CUT_AGGREGATE_STDDEV, NUMBERS, GIVES_FLOAT, NO_PARAMETER},
    {"skewness", CUT_AGGREGATE_SKEWNESS, NUMBERS, GIVES_FLOAT, NO_PARAMETER},
    {"kurtosis", CUT_AGGREGATE_KURTOSIS, NUMBERS, GIVES_FLOAT, NO_PARAMETER},
    {"median", CUT_AGGREGATE_QUANTILE, NUMBERS, GIVES_FLOAT, NO_PARAMETER},
    {"quantile", CUT_AGGREGATE_QUANTILE, NUMBERS, GIVES_FLOAT, FRACTION},
    {"mode", CUT_AGGREGATE_MODE, ANYTHING, GIVES_SAME, NO_PARAMETER},
    {"last_k", CUT_AGGREGATE_LAST_K, ANYTHING, GIVES_LIST, K},
    {"top_k", CUT_AGGREGATE_TOP_K, ANYTHING, GIVES_LIST, K},
    {"min_gap", CUT_AGGREGATE_MIN_GAP, TIMES, GIVES_FLOAT, NO_PARAMETER},
    {"max_gap", CUT_AGGREGATE_MAX_GAP, TIMES, GIVES_FLOAT, NO_PARAMETER},
    {"stddev_gap", CUT_AGGREGATE_STDDEV_GAP, TIMES, GIVES_FLOAT, NO_PARAMETER},
    {"decayed_sum", CUT_AGGREGATE_SUM, NUMBERS, GIVES_SAME, HALF_LIFE},
};

static const aggregate_form *find_form(const char *name) {
    for (size_t i = 0; i < CUT_COUNT_OF(forms); i++) {
        if (strcmp(forms[i].name, name) == 0) return &forms[i];
    }
    return NULL;
}

bool cut_is_aggregate_name(const char *name) { return find_form(name) != NULL; }

void cut_suggest_aggregates(cut_suggestion *suggestion) {
    for (size_t i = 0; i < CUT_COUNT_OF(forms); i++)
        cut_suggestion_consider(suggestion, forms[i].name);
}

static bool read_parameter(const aggregate_form *form, const cut_syntax *syntax, double *out) {
    *out = form->kind == CUT_AGGREGATE_QUANTILE ? 0.5 : 0;
    if (syntax->count != (form->parameter == NO_PARAMETER ? 1 : 2)) return false;
    if (form->parameter == NO_PARAMETER) return true;
    const cut_syntax *given = syntax->arguments[1];
    if (form->parameter == HALF_LIFE) {
        return given->kind == CUT_SYNTAX_INTERVAL && given->arguments[0]->value.integer == 0 &&
               given->arguments[1]->value.integer > 0;
    }
    if (given->kind != CUT_SYNTAX_LITERAL || (given->type != CUT_INT && given->type != CUT_FLOAT))
        return false;
    *out = given->type == CUT_INT ? (double)given->value.integer : given->value.real;
    if (form->parameter == FRACTION) return *out >= 0 && *out <= 1;
    return given->type == CUT_INT && *out >= 1 && *out <= CUT_LARGEST_K;
}

static const cut_expression *refuse_usage(cut_binder *binder, const aggregate_form *form) {
    static const char *const usage[] = {
        [NO_PARAMETER] = "(x), with one argument",
        [FRACTION] = "(x, 0.9), with a number from 0 to 1",
        [K] = "(x, 3), with a whole number from 1 to 1000",
        [HALF_LIFE] = "(x, interval '7 days'), with a half-life that is not in months or years",
    };
    return CUT_BIND_FAIL(binder, "write %s%s", form->name, usage[form->parameter]);
}

/* value * 0.5 ^ (the row's distance from the cut / the half-life) */
static const cut_syntax *decay(const cut_scope *scope, const cut_syntax *value,
                               const cut_syntax *half_life) {
    cut_arena *arena = scope->arena;
    const cut_syntax *age = cut_syntax_call(
        arena, "datediff", cut_syntax_text(arena, "microsecond"),
        cut_syntax_column(arena, scope->date_key), cut_syntax_column(arena, "cut_date"));
    age = cut_syntax_call(arena, "abs", age, NULL, NULL);
    const cut_syntax *halvings = cut_syntax_call(arena, "/", age, half_life->arguments[1], NULL);
    const cut_syntax *half = cut_syntax_literal(arena, CUT_FLOAT, (cut_cell){.real = 0.5});
    return cut_syntax_call(arena, "*", value, cut_syntax_call(arena, "power", half, halvings, NULL),
                           NULL);
}

/* The values that the aggregate sees: NULL where its filter does not hold. */
static const cut_expression *bind_input(cut_binder *binder, const aggregate_form *form,
                                        const cut_syntax *syntax) {
    cut_arena *arena = binder->scope->arena;
    const cut_syntax *value = syntax->arguments[0];
    if (value->kind == CUT_SYNTAX_STAR && form->kind == CUT_AGGREGATE_COUNT && !syntax->distinct) {
        value = cut_syntax_literal(arena, CUT_BOOL, (cut_cell){.integer = 1});
    }
    if (form->parameter == HALF_LIFE) {
        if (!binder->scope->date_key)
            return CUT_BIND_FAIL(binder, "decayed_sum needs the node to have a date_key");
        value = decay(binder->scope, value, syntax->arguments[1]);
    }
    static const cut_syntax null_syntax = {.kind = CUT_SYNTAX_NULL};
    if (syntax->filter) value = cut_syntax_call(arena, "case", syntax->filter, value, &null_syntax);
    if (binder->scope->where)
        value = cut_syntax_call(arena, "case", binder->scope->where, value, &null_syntax);
    binder->in_aggregate = true;
    const cut_expression *input = cut_binder_bind(binder, value);
    binder->in_aggregate = false;
    return input && form->input == NUMBERS && input->type == CUT_BOOL
               ? cut_binder_cast(binder, input, CUT_INT)
               : input;
}

static bool accepts(input_rule rule, cut_type type) {
    if (rule == NUMBERS) return type == CUT_INT || type == CUT_FLOAT;
    if (rule == ANYTHING) return !cut_type_is_list(type);
    return type == (rule == BOOLS ? CUT_BOOL : CUT_TIMESTAMP);
}

static const cut_expression *refuse_input(cut_binder *binder, const aggregate_form *form,
                                          const cut_syntax *given, cut_type type) {
    static const char *const wanted[] = {"single values", "numbers", "bools", "timestamps"};
    cut_binder_blame_types(binder);
    return CUT_BIND_FAIL(
        binder, "%s needs %s, but %s is of type %s; cast it, or use another aggregate", form->name,
        wanted[form->input], given->kind == CUT_SYNTAX_COLUMN ? given->name : "its argument",
        cut_type_name(type));
}

const cut_expression *cut_binder_aggregate(cut_binder *binder, const cut_syntax *syntax) {
    const aggregate_form *form = find_form(syntax->name);
    const cut_scope *scope = binder->scope;
    if (!scope->add_aggregate)
        return CUT_BIND_FAIL(binder, "the aggregate %s belongs under reduce or labels", form->name);
    if (binder->in_aggregate)
        return CUT_BIND_FAIL(binder, "%s cannot stand inside another aggregate", form->name);
    if (syntax->distinct && form->kind != CUT_AGGREGATE_COUNT)
        return CUT_BIND_FAIL(binder, "only count takes distinct");

    cut_aggregate aggregate = {.kind = syntax->distinct ? CUT_AGGREGATE_COUNT_DISTINCT : form->kind,
                               .type = CUT_INT,
                               .window_us = syntax->window_us};
    if (!read_parameter(form, syntax, &aggregate.parameter)) return refuse_usage(binder, form);
    const cut_expression *input = bind_input(binder, form, syntax);
    if (!input) return NULL;
    if (!accepts(form->input, input->type))
        return refuse_input(binder, form, syntax->arguments[0], input->type);
    bool counts_all = aggregate.kind == CUT_AGGREGATE_COUNT && cut_expression_is_constant(input) &&
                      !input->is_null;
    aggregate.argument = counts_all ? NULL : input;
    if (form->result == GIVES_FLOAT) aggregate.type = CUT_FLOAT;
    if (form->result == GIVES_SAME) aggregate.type = input->type;
    if (form->result == GIVES_LIST) aggregate.type = cut_type_list_of(input->type);
    cut_column_id id = scope->add_aggregate(scope->context, form->name, aggregate);
    return cut_expression_column(scope->arena, id, aggregate.type, form->name);
}
