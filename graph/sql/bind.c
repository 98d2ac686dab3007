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

const cut_expression *cut_binder_bind(cut_binder *binder, const cut_syntax *syntax) {
    if (++binder->parts > MOST_PARTS)
        return CUT_BIND_FAIL(binder, "the fragment is too large; split it into annotations");
    const cut_scope *scope = binder->scope;
    const cut_expression *value = NULL;
    switch (syntax->kind) {
    case CUT_SYNTAX_LITERAL: return cut_binder_constant(binder, syntax->type, &syntax->value);
    case CUT_SYNTAX_NULL: return cut_binder_constant(binder, CUT_INT, NULL);
    case CUT_SYNTAX_CALL: return bind_call(binder, syntax);
    case CUT_SYNTAX_COLUMN:
        return scope->find_column(scope->context, syntax, binder->in_aggregate, &value,
                                  binder->err) == CUT_OK
                   ? value
                   : NULL;
    case CUT_SYNTAX_CAST:
        value = cut_binder_bind(binder, syntax->arguments[0]);
        return value ? cut_binder_cast(binder, value, syntax->type) : NULL;
    case CUT_SYNTAX_INTERVAL:
        return CUT_BIND_FAIL(binder, "an interval can only be added to or taken from a timestamp");
    default: return CUT_BIND_FAIL(binder, "* cannot stand here; name a column");
    }
}

cut_status cut_bind(const cut_scope *scope, const cut_syntax *syntax, const cut_expression **out,
                    cut_error *err) {
    cut_binder binder = {.scope = scope, .err = err};
    *out = cut_binder_bind(&binder, syntax);
    return *out ? CUT_OK : CUT_BAD_REQUEST;
}

cut_status cut_bind_condition(const cut_scope *scope, const cut_syntax *syntax,
                              const cut_expression **out, cut_error *err) {
    cut_status status = cut_bind(scope, syntax, out, err);
    if (status != CUT_OK || (*out)->type == CUT_BOOL || (*out)->is_null) return status;
    cut_binder_blame_types(&(cut_binder){.scope = scope});
    return CUT_FAIL(err, CUT_BAD_REQUEST,
                    "a condition must be a bool, but this is of type %s; compare it with something",
                    cut_type_name((*out)->type));
}
