/* Makes expressions: picks the function that fits some arguments, converts them, and folds what is
 * constant. An int or a decimal may stand for a float, and quoted text for a timestamp. Beside a
 * decimal, an int or a written number stands for another. Nothing else converts unasked. */
#include "base/buffer.h"
#include "graph/sql/bind.h"
#include "graph/sql/function.h"
#include "graph/sql/functions/decimal.h"

#include <ctype.h>

static const char type_letters[] = "bifstd"; /* In the order of the kinds of type. */

static const cut_function *const tables[] = {
    cut_decimal_functions, cut_logic_functions, cut_number_functions,     cut_text_functions,
    cut_pattern_functions, cut_time_functions,  cut_conversion_functions, cut_geometry_functions,
    cut_list_functions,    cut_zone_functions};

void cut_visit_function_names(void (*visit)(void *context, const char *name), void *context) {
    for (size_t i = 0; i < CUT_COUNT_OF(tables); i++) {
        for (const cut_function *each = tables[i]; each->name; each++) visit(context, each->name);
    }
}

static cut_expression *make(cut_arena *arena, cut_type type) {
    cut_expression *expression = CUT_ZEROED(arena, cut_expression, 1);
    expression->type = type;
    expression->id = CUT_NO_COLUMN;
    return expression;
}

static bool holds_times(cut_type type) { return cut_type_innermost(type) == CUT_TIMESTAMP; }

bool cut_expression_is_local_time(const cut_expression *expression) {
    return expression && expression->is_local_time;
}

/* A local time stays one through whatever passes it on, shifts it or truncates it. */
static bool gives_local_time(const cut_expression *call) {
    if (call->function == cut_zone_functions || call->function == &cut_from_local_time)
        return call->function == cut_zone_functions;
    for (size_t i = 0; i < call->count; i++) {
        const cut_expression *argument = call->arguments[i];
        if (argument->is_local_time && (holds_times(call->type) || call->type == argument->type))
            return true;
    }
    return false;
}

const cut_expression *cut_expression_column(cut_arena *arena, cut_column_id id, cut_type type,
                                            const char *name, const cut_expression *formula) {
    cut_expression *column = make(arena, type);
    column->is_local_time = holds_times(type) && cut_expression_is_local_time(formula);
    column->name = name;
    column->id = id;
    return column;
}

/* With no value, it is NULL. */
const cut_expression *cut_binder_constant(cut_binder *binder, cut_type type,
                                          const cut_cell *value) {
    cut_expression *constant = make(binder->scope->arena, type);
    constant->is_null = !value;
    if (value) constant->value = cut_cell_copy(type, *value, binder->scope->arena);
    return constant;
}

const cut_expression *cut_binder_literal(cut_binder *binder, const cut_syntax *literal) {
    cut_expression *constant = make(binder->scope->arena, literal->type);
    constant->value = cut_cell_copy(literal->type, literal->value, binder->scope->arena);
    constant->name = literal->name;
    return constant;
}

static const cut_expression *fold(cut_binder *binder, const cut_expression *call) {
    cut_column value;
    if (cut_expression_evaluate(call, &(cut_batch){.rows = 1}, binder->scope->arena, &value,
                                binder->err) != CUT_OK)
        return NULL;
    /* A folded NULL would lose its type. */
    if (cut_is_null(&value, 0)) return call;
    cut_expression *constant = make(binder->scope->arena, call->type);
    constant->value = cut_cell_copy(call->type, value.cells[0], binder->scope->arena);
    constant->is_local_time = call->is_local_time;
    return constant;
}

static const cut_expression *make_call(cut_binder *binder, const cut_function *function,
                                       cut_type type, const cut_expression **arguments,
                                       size_t count) {
    cut_expression *call = make(binder->scope->arena, type);
    call->function = function;
    call->arguments = arguments;
    call->count = count;
    call->is_local_time = gives_local_time(call);
    bool is_constant = true;
    for (size_t i = 0; i < count; i++)
        is_constant = is_constant && cut_expression_is_constant(arguments[i]);
    if (function->prepare && function->prepare(call, binder->scope->arena, binder->err) != CUT_OK)
        return NULL;
    return is_constant ? fold(binder, call) : call;
}

static const cut_function *find_cast(cut_type from, cut_type to) {
    if (cut_type_is_nested(from)) return NULL;
    const char types[] = {type_letters[cut_type_kind(from)], '>', type_letters[cut_type_kind(to)],
                          0};
    for (size_t i = 0; i < CUT_COUNT_OF(tables); i++) {
        for (const cut_function *cast = tables[i]; cast->name; cast++) {
            if (strcmp(cast->name, "cast") == 0 && strcmp(cast->types, types) == 0) return cast;
        }
    }
    return NULL;
}

const cut_expression *cut_binder_cast(cut_binder *binder, const cut_expression *value,
                                      cut_type type) {
    if (value->type == type) return value;
    if (value->is_null) return cut_binder_constant(binder, type, NULL);
    const cut_scope *scope = binder->scope;
    bool is_constant = cut_expression_is_constant(value);
    if (scope->read_as_time && type == CUT_TIMESTAMP && value->type == CUT_STRING && is_constant)
        scope->read_as_time(scope->context, value->value.string);
    /* A float may not hold all the digits that were written. */
    if (cut_type_is_decimal(type) && is_constant && value->name)
        value = cut_binder_bind(binder, cut_syntax_text(scope->arena, value->name));
    const cut_function *cast = value ? find_cast(value->type, type) : NULL;
    if (cast) {
        const cut_expression **argument = CUT_ARRAY(scope->arena, const cut_expression *, 1);
        *argument = value;
        return make_call(binder, cast, type, argument, 1);
    }
    if (!value) return NULL;
    cut_binder_blame_types(binder);
    return CUT_BIND_FAIL(binder, "cannot cast %s to %s%s", cut_type_name(value->type).text,
                         cut_type_name(type).text,
                         value->type == CUT_TIMESTAMP ? "; epoch() gives its seconds" : "");
}

const cut_expression *cut_expression_call(cut_arena *arena, const cut_function *function,
                                          cut_type type, const cut_expression *first,
                                          const cut_expression *second) {
    cut_expression *call = make(arena, type);
    call->function = function;
    call->arguments = CUT_ARRAY(arena, const cut_expression *, 2);
    call->arguments[0] = first;
    call->arguments[1] = second;
    call->count = second ? 2 : 1;
    call->is_local_time = first->is_local_time;
    return call;
}

static bool can_stand_for(const cut_expression *value, cut_type type) {
    if (value->type == type || value->is_null) return true;
    if (cut_type_is_decimal(type)) return cut_decimal_type_for(value, &type);
    return type == CUT_FLOAT ? cut_type_is_number(value->type)
                             : value->type == CUT_STRING && type == CUT_TIMESTAMP &&
                                   cut_expression_is_constant(value);
}

/* The letter for argument `index` of `count`, or 0 if the function does not take that many. */
static char letter_for(const cut_function *function, size_t index, size_t count) {
    const char *types = function->types;
    if (types[0] == '?') return index % 2 == 0 && index + 1 < count ? 'b' : 'a';
    size_t fixed = strcspn(types, "*>");
    if (types[fixed] == '*' ? count < fixed : count != fixed) return '\0';
    return types[CUT_MIN(index, fixed - 1)];
}

/* shared is what `a` or `l` stands for. */
static cut_type type_for(char letter, cut_type shared) {
    switch (letter) {
    case 'a':
    case 'l': return shared;
    case 'k': return cut_type_is_map(shared) ? cut_type_key_of(shared) : CUT_INT;
    case 'e': return cut_type_item_of(shared);
    case 'd': return cut_decimal_type(CUT_MOST_DECIMAL_DIGITS, 0);
    default: return (cut_type)(strchr(type_letters, letter) - type_letters);
    }
}

static cut_type find_shared_type(const cut_function *function,
                                 const cut_expression *const *arguments, size_t count) {
    cut_type widest = CUT_BOOL;
    cut_type decimal = cut_decimal_type(1, 1);
    bool has_decimal = false;
    bool are_exact = true;
    for (size_t i = 0, seen = 0; i < count; i++) {
        char letter = letter_for(function, i, count);
        if (!letter || !strchr("ald", letter) || arguments[i]->is_null) continue;
        bool is_decimal = cut_type_is_decimal(arguments[i]->type);
        /* Each type that another may stand for has a higher number. */
        widest = CUT_MAX(widest, is_decimal ? CUT_FLOAT : arguments[i]->type);
        cut_type own = CUT_INT;
        has_decimal |= is_decimal;
        are_exact &= cut_decimal_type_for(arguments[i], &own);
        decimal = seen++ == 0 ? own : cut_common_decimal_type(decimal, own);
    }
    return has_decimal && are_exact ? decimal : widest;
}

/* JSON shows every key of a map as text, so quoted text may stand for any. */
static bool fits_letter(const cut_expression *value, char letter, cut_type shared) {
    if (letter == 'd') return cut_type_is_decimal(shared);
    cut_type own = CUT_INT;
    if (letter == 'k' && cut_decimal_type_for(value, &own) &&
        cut_type_is_decimal(type_for(letter, shared)))
        return cut_type_scale(own) <= cut_type_scale(type_for(letter, shared));
    return (letter == 'k' && cut_type_is_map(shared) && value->type == CUT_STRING &&
            cut_expression_is_constant(value)) ||
           (letter && can_stand_for(value, type_for(letter, shared)));
}

/* Also finds the shared type. */
static bool fits(const cut_function *function, const cut_expression *const *arguments, size_t count,
                 cut_type *shared) {
    *shared = find_shared_type(function, arguments, count);
    for (size_t i = 0; i < count; i++) {
        if (!fits_letter(arguments[i], letter_for(function, i, count), *shared)) return false;
    }
    return count > 0 && cut_type_is_nested(*shared) == (function->types[0] == 'l');
}

/* Each `d` keeps its own scale, and an int stays one. */
static cut_type type_to_convert_to(const cut_expression *value, char letter, cut_type shared) {
    cut_type type = type_for(letter, shared);
    if (letter == 'd' && value->type == CUT_INT) return CUT_INT;
    if (letter == 'd') cut_decimal_type_for(value, &type);
    return type;
}

static const cut_function *first_named(const char *name) {
    for (size_t i = 0; i < CUT_COUNT_OF(tables); i++) {
        for (const cut_function *function = tables[i]; function->name; function++) {
            if (strcmp(function->name, name) == 0) return function;
        }
    }
    return NULL;
}

bool cut_is_function_name(const char *name) { return first_named(name) != NULL; }

static const cut_expression *refuse_name(cut_binder *binder, const char *name) {
    cut_suggestion suggestion = {.typed = name};
    static const char *const logic_words[] = {"coalesce", "nullif", "greatest", "least"};
    for (size_t i = 0; i < CUT_COUNT_OF(logic_words); i++)
        cut_suggestion_consider(&suggestion, logic_words[i]);
    for (size_t i = 0; i < CUT_COUNT_OF(tables); i++) {
        for (const cut_function *function = tables[i]; function->name; function++) {
            if (isalpha((unsigned char)function->name[0]) &&
                first_named(function->name) == function && tables[i] != cut_logic_functions)
                cut_suggestion_consider(&suggestion, function->name);
        }
    }
    cut_suggest_aggregates(&suggestion);
    cut_error_set(binder->err, "unknown function or operator \"%.100s\"", name);
    if (strcmp(name, "now") == 0)
        return CUT_BIND_FAIL(binder, "now() would change from run to run; use cut_date");
    cut_suggestion_append(&suggestion, binder->err);
    return NULL;
}

static const cut_expression *refuse_types(cut_binder *binder, const char *name,
                                          const cut_expression *const *arguments, size_t count) {
    cut_buffer types = {0};
    for (size_t i = 0; i < count; i++)
        cut_buffer_printf(&types, "%s%s", i ? ", " : "", cut_type_name(arguments[i]->type).text);
    bool subtracts_times =
        strcmp(name, "-") == 0 && count == 2 && arguments[1]->type == CUT_TIMESTAMP;
    cut_binder_blame_types(binder);
    cut_error_set(binder->err, "\"%s\" does not take (%.300s); %s", name, cut_buffer_text(&types),
                  subtracts_times ? "use datediff('day', earlier, later), or subtract their epoch()"
                  : count > 0 && cut_type_is_map(arguments[0]->type)
                      ? "take the value of one key, as in x['food'], or the map's len"
                  : count > 0 && cut_type_is_list(arguments[0]->type)
                      ? "take one item of the list, as in x[1], or its len"
                      : "check the arguments, or convert one with cast(x as type)");
    cut_buffer_free(&types);
    return NULL;
}

static const cut_expression *convert_and_call(cut_binder *binder, const cut_function *function,
                                              cut_type shared, const cut_expression **arguments,
                                              size_t count) {
    bool has_local_time = false;
    bool has_instant = false;
    for (size_t i = 0; i < count; i++) {
        if (letter_for(function, i, count) == 'k') continue;
        has_local_time |= arguments[i]->is_local_time;
        has_instant |= arguments[i]->type == CUT_TIMESTAMP && !arguments[i]->is_local_time &&
                       !arguments[i]->is_null;
    }
    if (has_local_time && has_instant)
        return CUT_BIND_FAIL(
            binder,
            "\"%s\" mixes a local time with an instant; put `at time zone` on both "
            "or on neither, and write a fixed local time as plain '2025-01-01 12:00'",
            function->name);
    if (has_local_time && function == cut_zone_functions) function = &cut_from_local_time;
    /* Beside a local time, a quoted one is local too, so it needs no offset. */
    cut_scope scope = *binder->scope;
    if (has_local_time) scope.read_as_time = NULL;
    cut_binder converter = *binder;
    converter.scope = &scope;
    for (size_t i = 0; i < count; i++) {
        arguments[i] = cut_binder_cast(
            &converter, arguments[i],
            type_to_convert_to(arguments[i], letter_for(function, i, count), shared));
        if (!arguments[i]) return NULL;
    }
    return make_call(binder, function, type_for(strchr(function->types, '>')[1], shared), arguments,
                     count);
}

const cut_expression *cut_binder_call(cut_binder *binder, const char *name,
                                      const cut_expression **arguments, size_t count) {
    for (size_t i = 0; i < CUT_COUNT_OF(tables); i++) {
        for (const cut_function *function = tables[i]; function->name; function++) {
            if (strcmp(function->name, name) != 0) continue;
            cut_type shared = CUT_BOOL;
            if (fits(function, arguments, count, &shared))
                return convert_and_call(binder, function, shared, arguments, count);
        }
    }
    return cut_is_function_name(name) ? refuse_types(binder, name, arguments, count)
                                      : refuse_name(binder, name);
}
