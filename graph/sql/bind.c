#include "graph/sql/bind.h"
#include "base/memory.h"
#include "base/value_text.h"
#include "graph/sql/function.h"

#include <math.h>

enum { MOST_PARTS = 100000 };

static const char *usual_name(const char *name) {
    static const char *const synonyms[][2] = {
        {"btrim", "trim"},
        {"substring", "substr"},
        {"ceiling", "ceil"},
        {"pow", "power"},
        {"^", "power"},
        {"log", "log10"},
        {"mod", "%"},
        {"==", "="},
        {"date_diff", "datediff"},
        {"date_part", "extract"},
        {"ifnull", "coalesce"},
        {"char_length", "length"},
        {"~", "regexp_matches"},
    };
    for (size_t i = 0; i < CUT_COUNT_OF(synonyms); i++) {
        if (strcmp(name, synonyms[i][0]) == 0) return synonyms[i][1];
    }
    return name;
}

static const cut_expression *bind_shift(cut_binder *binder, const cut_syntax *time,
                                        const cut_syntax *interval, int64_t sign) {
    const cut_expression **arguments = CUT_ARRAY(binder->scope->arena, const cut_expression *, 3);
    arguments[0] = cut_binder_bind(binder, time);
    for (size_t i = 0; i < 2; i++) {
        cut_cell amount = {.integer = sign * interval->arguments[i]->value.integer};
        arguments[i + 1] = cut_binder_constant(binder, CUT_INT, &amount);
    }
    return arguments[0] ? cut_binder_call(binder, "+ interval", arguments, 3) : NULL;
}

static bool is_word(const cut_syntax *syntax, const char *word) {
    return syntax->kind == CUT_SYNTAX_LITERAL && syntax->type == CUT_STRING &&
           syntax->value.string->size == strlen(word) &&
           strncasecmp(syntax->value.string->bytes, word, strlen(word)) == 0;
}

static const cut_expression *bind_arguments(cut_binder *binder, const char *name,
                                            const cut_syntax *const *given, size_t count) {
    const cut_expression **arguments =
        CUT_ARRAY(binder->scope->arena, const cut_expression *, count);
    for (size_t i = 0; i < count; i++) {
        arguments[i] = cut_binder_bind(binder, given[i]);
        if (arguments[i] && strcmp(name, "||") == 0)
            arguments[i] = cut_binder_cast(binder, arguments[i], CUT_STRING);
        if (!arguments[i]) return NULL;
    }
    return cut_binder_call(binder, name, arguments, count);
}

static const cut_expression *bind_call(cut_binder *binder, const cut_syntax *syntax) {
    if (cut_is_aggregate_name(syntax->name)) return cut_binder_aggregate(binder, syntax);
    const char *name = usual_name(syntax->name);
    if (strcmp(name, "pi") == 0 && syntax->count == 0)
        return cut_binder_constant(binder, CUT_FLOAT, &(cut_cell){.real = M_PI});
    /* Before its arguments, which would be blamed for standing outside an aggregate. */
    if (!cut_is_function_name(name)) return cut_binder_call(binder, name, NULL, 0);
    if (syntax->distinct || syntax->filter) {
        return CUT_BIND_FAIL(binder, "%s is not an aggregate, so it takes no distinct or filter",
                             name);
    }
    const cut_syntax *const *given = syntax->arguments;
    if (syntax->count == 2) {
        bool adds = strcmp(name, "+") == 0;
        if (given[1]->kind == CUT_SYNTAX_INTERVAL && (adds || strcmp(name, "-") == 0)) {
            return bind_shift(binder, given[0], given[1], adds ? 1 : -1);
        }
        if (given[0]->kind == CUT_SYNTAX_INTERVAL && adds)
            return bind_shift(binder, given[1], given[0], 1);
        if (strcmp(name, "extract") == 0 && is_word(given[0], "epoch")) {
            return bind_arguments(binder, "epoch", given + 1, 1);
        }
    }
    return bind_arguments(binder, name, given, syntax->count);
}

/* With no precision, a decimal stays as it is and any other value becomes a float. */
static const cut_expression *bind_decimal_cast(cut_binder *binder, const cut_syntax *cast) {
    cut_arena *arena = binder->scope->arena;
    const cut_syntax *const *given = cast->arguments;
    if (binder->scope->has_no_decimals && cast->count > 1)
        return cut_binder_bind(binder, cut_syntax_call(arena, "round",
                                                       cut_syntax_cast(arena, given[0], CUT_FLOAT),
                                                       cast->count > 2 ? given[2] : NULL, NULL));
    const cut_expression *value = cut_binder_bind(binder, given[0]);
    if (!value || (cast->count == 1 && cut_type_is_decimal(value->type))) return value;
    if (cast->count == 1) return cut_binder_cast(binder, value, CUT_FLOAT);
    int64_t precision = given[1]->value.integer;
    int64_t scale = cast->count > 2 ? given[2]->value.integer : 0;
    if (!cut_decimal_type_exists(precision, scale))
        return CUT_BIND_FAIL(binder, "write decimal(18,2), with at most 18 digits in all and then "
                                     "how many of them follow the point");
    return cut_binder_cast(binder, value, cut_decimal_type((int)precision, (int)scale));
}

const cut_expression *cut_binder_bind(cut_binder *binder, const cut_syntax *syntax) {
    if (++binder->parts > MOST_PARTS)
        return CUT_BIND_FAIL(binder, "the fragment is too large; split it into annotations");
    const cut_scope *scope = binder->scope;
    const cut_expression *value = NULL;
    switch (syntax->kind) {
    case CUT_SYNTAX_LITERAL: return cut_binder_literal(binder, syntax);
    case CUT_SYNTAX_NULL: return cut_binder_constant(binder, CUT_INT, NULL);
    case CUT_SYNTAX_CALL: return bind_call(binder, syntax);
    case CUT_SYNTAX_COLUMN:
        return scope->find_column(scope->context, syntax, binder->in_aggregate, &value,
                                  binder->err) == CUT_OK
                   ? value
                   : NULL;
    case CUT_SYNTAX_CAST:
        if (syntax->type == CUT_DECIMAL) return bind_decimal_cast(binder, syntax);
        value = cut_binder_bind(binder, syntax->arguments[0]);
        return value ? cut_binder_cast(binder, value, syntax->type) : NULL;
    case CUT_SYNTAX_INTERVAL:
        return CUT_BIND_FAIL(binder, "an interval can only be added to or taken from a timestamp");
    default: return CUT_BIND_FAIL(binder, "* cannot stand here; name a column");
    }
}

/* The formula reads each aggregate as if it were the result for one key. */
static const cut_expression *make_map(cut_binder *binder, const cut_expression *formula) {
    if (!binder->by) return CUT_BIND_FAIL(binder, "`by` needs an aggregate, such as count(*)");
    cut_arena *arena = binder->scope->arena;
    cut_type type = cut_type_map_of(binder->by->type, formula->type);
    return formula->function
               ? cut_expression_call(arena, &cut_for_each_key, type, formula, NULL)
               : cut_expression_column(arena, formula->id, type, formula->name, formula);
}

cut_status cut_bind(const cut_scope *scope, const cut_syntax *syntax, const cut_expression **out,
                    cut_error *err) {
    cut_binder binder = {.scope = scope, .err = err};
    *out = cut_binder_bind(&binder, syntax);
    if (*out && scope->by) *out = make_map(&binder, *out);
    return *out ? CUT_OK : CUT_BAD_REQUEST;
}

cut_status cut_bind_condition(const cut_scope *scope, const cut_syntax *syntax,
                              const cut_expression **out, cut_error *err) {
    cut_status status = cut_bind(scope, syntax, out, err);
    if (status != CUT_OK || (*out)->type == CUT_BOOL || (*out)->is_null) return status;
    cut_binder_blame_types(&(cut_binder){.scope = scope});
    return CUT_FAIL(err, CUT_BAD_REQUEST,
                    "a condition must be a bool, but this is of type %s; compare it with something",
                    cut_type_name((*out)->type).text);
}
