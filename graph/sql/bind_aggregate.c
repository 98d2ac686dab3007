/* Binds a call of an aggregate: the scope takes the aggregate, and the call becomes its column. */
#include "base/memory.h"
#include "graph/aggregates/function.h"
#include "graph/aggregates/grouped.h"
#include "graph/sql/bind.h"
#include "graph/sql/function.h"

/* The binder chooses the others, for calls that are written by another name. */
static bool is_written_by_name(const cut_aggregate_function *function) {
    return function->form != CUT_WITH_DISTINCT && function->form != CUT_WITH_DATES;
}

bool cut_is_aggregate_name(const char *name) {
    const cut_aggregate_function *function = cut_aggregate_find(name);
    return (function && is_written_by_name(function)) || strcmp(name, "array_agg") == 0;
}

void cut_suggest_aggregates(cut_suggestion *suggestion) {
    for (size_t i = 0; cut_aggregate_families[i]; i++) {
        for (const cut_aggregate_function *row = cut_aggregate_families[i]; row->name; row++) {
            if (is_written_by_name(row)) cut_suggestion_consider(suggestion, row->name);
        }
    }
}

/* Reads the literal after the values. Returns NULL, or how the call should have been written. */
static const char *read_parameter(cut_aggregate_form form, const cut_syntax *syntax, double *out) {
    const cut_syntax *given = syntax->count == 2 ? syntax->arguments[1] : NULL;
    bool is_literal = given && given->kind == CUT_SYNTAX_LITERAL;
    bool is_int = is_literal && given->type == CUT_INT;
    bool is_float = is_literal && given->type == CUT_FLOAT;
    *out = is_int ? (double)given->value.integer : is_float ? given->value.real : 0;
    switch (form) {
    case CUT_PLAIN:
    case CUT_WITH_DATES:
    case CUT_WITH_DISTINCT: break;
    case CUT_WITH_FRACTION:
        if ((is_int || is_float) && *out >= 0 && *out <= 1) return NULL;
        return "(x, 0.9), with a number from 0 to 1";
    case CUT_WITH_RANK: *out = 0; return given ? NULL : "(x, by), with two arguments";
    case CUT_WITH_NUMBER: *out = 0; return given ? NULL : "(y, x), with two arguments";
    case CUT_WITH_N:
    case CUT_WITH_K:
        if (is_int && *out >= 1 && *out <= CUT_LARGEST_K) return NULL;
        return "(x, 3), with a whole number from 1 to 1000";
    case CUT_WITH_WEIGHTS:
    case CUT_WITH_HALF_LIFE:
        if (given && given->kind == CUT_SYNTAX_INTERVAL &&
            given->arguments[0]->value.integer == 0 && given->arguments[1]->value.integer > 0) {
            *out = (double)given->arguments[1]->value.integer;
            return NULL;
        }
        return "(x, interval '7 days'), with a half-life that is not in months or years";
    }
    return syntax->count == 1 ? NULL : "(x), with one argument";
}

/* value * 0.5 ^ (the row's distance from the cut / the half-life) */
static const cut_syntax *decay(const cut_scope *scope, const cut_syntax *value,
                               const cut_syntax *half_life) {
    cut_arena *arena = scope->arena;
    const cut_syntax *age =
        cut_syntax_call(arena, "datediff", cut_syntax_text(arena, "microsecond"), scope->date,
                        cut_syntax_column(arena, "cut_date"));
    age = cut_syntax_call(arena, "abs", age, NULL, NULL);
    const cut_syntax *halvings = cut_syntax_call(arena, "/", age, half_life->arguments[1], NULL);
    const cut_syntax *half = cut_syntax_literal(arena, CUT_FLOAT, (cut_cell){.real = 0.5});
    return cut_syntax_call(arena, "*", value, cut_syntax_call(arena, "power", half, halvings, NULL),
                           NULL);
}

static const char *describe_input(cut_aggregate_input input) {
    switch (input) {
    case CUT_OF_AMOUNTS:
    case CUT_OF_NUMBERS: return "numbers";
    case CUT_OF_BOOLS: return "bools";
    case CUT_OF_TIMES: return "timestamps";
    case CUT_OF_ANYTHING: break;
    }
    return "single values";
}

static const cut_expression *refuse_input(cut_binder *binder, cut_aggregate_input wanted,
                                          const char *name, const cut_syntax *given,
                                          cut_type type) {
    cut_binder_blame_types(binder);
    return CUT_BIND_FAIL(
        binder, "%s needs %s, but %s is of type %s; cast it, or use another aggregate", name,
        describe_input(wanted), given->kind == CUT_SYNTAX_COLUMN ? given->name : "its argument",
        cut_type_name(type).text);
}

/* Gives `bound`, which was written as `value`, as the aggregate takes it. */
static const cut_expression *fit_input(cut_binder *binder, const cut_aggregate_function *function,
                                       const char *name, const cut_syntax *value,
                                       const cut_expression *bound) {
    bool takes_numbers = function->input == CUT_OF_NUMBERS || function->input == CUT_OF_AMOUNTS;
    if (bound && takes_numbers && bound->type == CUT_BOOL)
        bound = cut_binder_cast(binder, bound, CUT_INT);
    if (bound && function->input == CUT_OF_NUMBERS && cut_type_is_decimal(bound->type))
        bound = cut_binder_cast(binder, bound, CUT_FLOAT);
    if (!bound || cut_aggregate_accepts(function, bound->type)) return bound;
    return refuse_input(binder, function->input, name, value, bound->type);
}

/* *type is that of its first part. */
static const cut_expression *bind_pair(cut_binder *binder, const cut_aggregate_function *function,
                                       const cut_syntax *syntax, cut_type *type) {
    const cut_scope *scope = binder->scope;
    cut_aggregate_form form = function->form;
    const cut_expression *parts[2] = {NULL, NULL};
    size_t count = form == CUT_WITH_N ? 1 : 2;
    for (size_t i = 0; i < count; i++) {
        bool is_date = cut_aggregate_decays(function) && i == 1;
        parts[i] = is_date ? cut_binder_bind(binder, scope->date)
                           : fit_input(binder, function, syntax->name, syntax->arguments[i],
                                       cut_binder_bind(binder, syntax->arguments[i]));
        if (parts[i] && function->input == CUT_OF_NUMBERS && !is_date)
            parts[i] = cut_binder_cast(binder, parts[i], CUT_FLOAT);
        if (!parts[i]) return NULL;
    }
    *type = parts[0]->type;
    bool keeps_nulls = form == CUT_WITH_N || form == CUT_WITH_RANK;
    return cut_expression_call(scope->arena,
                               keeps_nulls ? &cut_pair_with_nulls : &cut_pair_of_values, CUT_STRING,
                               parts[0], parts[1]);
}

/* NULL where the condition, if there is one, does not hold. */
static const cut_expression *only_where(cut_binder *binder, const cut_syntax *condition,
                                        const cut_expression *value) {
    if (!condition || !value) return value;
    const cut_expression **parts = CUT_ARRAY(binder->scope->arena, const cut_expression *, 3);
    parts[0] = cut_binder_bind(binder, condition);
    parts[1] = value;
    parts[2] = cut_binder_constant(binder, CUT_INT, NULL);
    return parts[0] ? cut_binder_call(binder, "case", parts, 3) : NULL;
}

static const cut_expression *bind_single(cut_binder *binder, const cut_aggregate_function *function,
                                         const cut_syntax *syntax) {
    const cut_syntax *value = syntax->arguments[0];
    if (value->kind == CUT_SYNTAX_STAR && function == cut_row_count.function)
        value = cut_syntax_literal(binder->scope->arena, CUT_BOOL, (cut_cell){.integer = 1});
    const cut_expression *input = cut_binder_bind(binder, value);
    if (input && cut_type_is_nested(input->type))
        return refuse_input(binder, function->input, syntax->name, syntax->arguments[0],
                            input->type);
    return input;
}

/* What the aggregate sees. *type is that of its values. */
static const cut_expression *bind_input(cut_binder *binder, const cut_aggregate_function *function,
                                        const cut_syntax *syntax, cut_type *type) {
    if (cut_aggregate_decays(function) && !binder->scope->date)
        return CUT_BIND_FAIL(binder, "%s needs the node to have a date_key", syntax->name);
    bool takes_pairs = cut_aggregate_takes_pairs(function);
    binder->in_aggregate = true;
    const cut_expression *input = takes_pairs ? bind_pair(binder, function, syntax, type)
                                              : bind_single(binder, function, syntax);
    input = only_where(binder, binder->scope->where, only_where(binder, syntax->filter, input));
    binder->in_aggregate = false;
    if (!takes_pairs)
        input = fit_input(binder, function, syntax->name, syntax->arguments[0], input);
    if (!takes_pairs && input) *type = input->type;
    return input;
}

/* Fills in all but its column. False after a fault. */
static bool bind_call(cut_binder *binder, const cut_aggregate_function *function,
                      const cut_syntax *syntax, cut_aggregate *out) {
    *out = (cut_aggregate){.function = function, .window_us = syntax->window_us};
    const char *usage = read_parameter(function->form, syntax, &out->parameter);
    if (usage) cut_error_set(binder->err, "write %s%s", syntax->name, usage);
    cut_type type = CUT_BOOL;
    const cut_expression *input = usage ? NULL : bind_input(binder, function, syntax, &type);
    if (!input) return false;
    if (cut_aggregate_decays(function) && binder->scope->looks_ahead) out->parameter *= -1;
    bool counts_all =
        function == cut_row_count.function && cut_expression_is_constant(input) && !input->is_null;
    out->argument = counts_all ? NULL : input;
    out->type = cut_aggregate_result_type(function, type);
    if (function->same_as.name) {
        out->function = cut_aggregate_find(function->same_as.name);
        out->parameter = function->same_as.parameter;
    }
    return true;
}

static cut_aggregate *copy_of(const cut_binder *binder, const cut_aggregate *aggregate) {
    return memcpy(CUT_ARRAY(binder->scope->arena, cut_aggregate, 1), aggregate, sizeof *aggregate);
}

static bool add_plain_sum(cut_binder *binder, const cut_syntax *syntax, cut_aggregate *aggregate) {
    cut_syntax *sum = cut_syntax_call(
        binder->scope->arena, "sum",
        decay(binder->scope, syntax->arguments[0], syntax->arguments[1]), NULL, NULL);
    sum->filter = syntax->filter;
    cut_aggregate *plain = copy_of(binder, aggregate);
    aggregate->plain = plain;
    return bind_call(binder, cut_aggregate_find("sum"), sum, plain);
}

/* The rows come in the order of their dates, so an aggregate of those need not sort them. */
static void use_order_of_dates(cut_binder *binder, const cut_syntax *syntax,
                               cut_aggregate *aggregate) {
    const cut_scope *scope = binder->scope;
    const cut_aggregate_function *in_order = cut_aggregate_find(
        cut_arena_printf(scope->arena, "%s of dates", aggregate->function->name));
    if (!in_order || !scope->date) return;
    binder->in_aggregate = true;
    const cut_expression *value = cut_binder_bind(binder, syntax->arguments[0]);
    binder->in_aggregate = false;
    if (!value || value->id != scope->date->column) return;
    aggregate->plain = copy_of(binder, aggregate);
    aggregate->function = in_order;
}

static bool bind_by(cut_binder *binder, cut_aggregate *aggregate) {
    binder->in_aggregate = true;
    const cut_expression *key = cut_binder_bind(binder, binder->scope->by);
    binder->in_aggregate = false;
    if (key && cut_type_is_nested(key->type))
        key = refuse_input(binder, CUT_OF_ANYTHING, "`by`", binder->scope->by, key->type);
    if (!key) return false;
    binder->by = key;
    const cut_aggregate *inner = copy_of(binder, aggregate);
    const cut_expression *value =
        inner->argument ? inner->argument : cut_binder_constant(binder, CUT_INT, NULL);
    *aggregate = cut_aggregate_by(
        inner,
        cut_expression_call(binder->scope->arena, &cut_pair_with_nulls, CUT_STRING, value, key),
        key->type);
    return true;
}

const cut_expression *cut_binder_aggregate(cut_binder *binder, const cut_syntax *syntax) {
    const cut_scope *scope = binder->scope;
    const char *name = syntax->name;
    if (!scope->add_aggregate)
        return CUT_BIND_FAIL(binder, "the aggregate %s belongs under reduce or labels", name);
    if (binder->in_aggregate)
        return CUT_BIND_FAIL(binder, "%s cannot stand inside another aggregate", name);
    const cut_aggregate_function *function = cut_aggregate_find(
        syntax->distinct ? cut_arena_printf(scope->arena, "%s_distinct", name) : name);
    if (!function && syntax->distinct)
        return CUT_BIND_FAIL(binder, "only count, sum and array_agg take distinct");
    if (!function)
        return CUT_BIND_FAIL(
            binder, "write %s(distinct x); for the values in order of time, use first_k or last_k",
            name);
    cut_aggregate aggregate;
    if (!bind_call(binder, function, syntax, &aggregate)) return NULL;
    if (function->form == CUT_WITH_HALF_LIFE && !add_plain_sum(binder, syntax, &aggregate))
        return NULL;
    use_order_of_dates(binder, syntax, &aggregate);
    cut_aggregate single = aggregate;
    if (scope->by && !bind_by(binder, &aggregate)) return NULL;
    cut_column_id id = scope->add_aggregate(scope->context, name, aggregate);
    return cut_expression_column(scope->arena, id, single.type, name, single.argument);
}
