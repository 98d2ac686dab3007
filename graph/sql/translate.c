#include "graph/sql/translate.h"

#include "base/number_text.h"
#include "graph/sql/time_unit.h"

#include <ctype.h>
#include <string.h>

typedef PgQuery__Node node;

static const cut_syntax null_syntax = {.kind = CUT_SYNTAX_NULL};
static const cut_syntax star_syntax = {.kind = CUT_SYNTAX_STAR};

/* The error to fill in: the real one for the first fault, and a spare for any after it. */
static cut_error *fault(cut_translator *translator) {
    bool is_first = !translator->failed;
    translator->failed = true;
    return is_first ? translator->err : CUT_ARRAY(translator->arena, cut_error, 1);
}

const cut_syntax *cut_translate_refuse(cut_translator *translator, const char *what) {
    if (!translator->failed) cut_error_set(fault(translator), "%s is not supported", what);
    return &null_syntax;
}

const char *cut_translate_name(cut_translator *translator, const char *name) {
    size_t index = name[0] == CUT_STAND_IN[0] ? strtoul(name + 1, NULL, 10) : SIZE_MAX;
    if (index < translator->names.count) return translator->names.items[index];
    return cut_arena_copy(translator->arena, name, strlen(name));
}

static const char *last_word(cut_translator *translator, node *const *words, size_t count) {
    const char *name = cut_translate_name(translator, words[count - 1]->string->sval);
    char *word = cut_arena_copy(translator->arena, name, strlen(name));
    for (char *at = word; *at; at++) *at = (char)tolower((unsigned char)*at);
    return word;
}

static const cut_syntax *call(cut_translator *translator, const char *name, const cut_syntax *first,
                              const cut_syntax *second) {
    return cut_syntax_call(translator->arena, name, first, second, NULL);
}

static const cut_syntax *negate_if(cut_translator *translator, bool negated,
                                   const cut_syntax *test) {
    return negated ? call(translator, "not", test, NULL) : test;
}

/* A call whose arguments are first, unless it is NULL, and then the rest. */
static cut_syntax *call_all(cut_translator *translator, const char *name, const node *first,
                            node *const *rest, size_t count) {
    cut_syntax *result = cut_syntax_call(translator->arena, name, NULL, NULL, NULL);
    result->arguments = CUT_ARRAY(translator->arena, const cut_syntax *, count + 1);
    if (first) result->arguments[result->count++] = cut_translate(translator, first);
    for (size_t i = 0; i < count; i++) {
        result->arguments[result->count++] = cut_translate(translator, rest[i]);
    }
    return result;
}

static const cut_syntax *integer(cut_translator *translator, int64_t value) {
    return cut_syntax_literal(translator->arena, CUT_INT, (cut_cell){.integer = value});
}

/* PostgreSQL calls whatever does not fit in 32 bits a float. */
static const cut_syntax *wide_number(cut_translator *translator, const char *text) {
    cut_cell value = {0};
    bool is_whole = !strpbrk(text, ".eE");
    if (is_whole ? !cut_int_parse(text, strlen(text), &value.integer)
                 : !cut_float_parse(text, strlen(text), &value.real)) {
        cut_error_set(fault(translator), "the number %.100s does not fit in 64 bits", text);
    }
    cut_syntax *number =
        cut_syntax_literal(translator->arena, is_whole ? CUT_INT : CUT_FLOAT, value);
    if (!is_whole && !strpbrk(text, "eE"))
        number->name = cut_arena_copy(translator->arena, text, strlen(text));
    return number;
}

static const cut_syntax *constant(cut_translator *translator, const PgQuery__AConst *given) {
    if (given->isnull) return &null_syntax;
    switch (given->val_case) {
    case PG_QUERY__A__CONST__VAL_IVAL: return integer(translator, given->ival->ival);
    case PG_QUERY__A__CONST__VAL_FVAL: return wide_number(translator, given->fval->fval);
    case PG_QUERY__A__CONST__VAL_SVAL: return cut_syntax_text(translator->arena, given->sval->sval);
    case PG_QUERY__A__CONST__VAL_BOOLVAL:
        return cut_syntax_literal(translator->arena, CUT_BOOL,
                                  (cut_cell){.integer = given->boolval->boolval != 0});
    default: return cut_translate_refuse(translator, "a bit string");
    }
}

static const cut_syntax *column(cut_translator *translator, const PgQuery__ColumnRef *given) {
    if (given->n_fields > 1) {
        cut_error_set(fault(translator), "a name cannot have a dot; write prefix_column");
        return &null_syntax;
    }
    if (given->fields[0]->node_case == PG_QUERY__NODE__NODE_A_STAR) return &star_syntax;
    return cut_syntax_column(translator->arena,
                             cut_translate_name(translator, given->fields[0]->string->sval));
}

static const cut_syntax *like(cut_translator *translator, const char *name, bool negated,
                              const PgQuery__AExpr *given) {
    node *const *rest = &given->rexpr;
    size_t count = 1;
    if (given->rexpr->node_case == PG_QUERY__NODE__NODE_FUNC_CALL) {
        const PgQuery__FuncCall *inner = given->rexpr->func_call;
        if (strcmp(last_word(translator, inner->funcname, inner->n_funcname), "like_escape") == 0) {
            rest = inner->args;
            count = inner->n_args;
        }
    }
    return negate_if(translator, negated, call_all(translator, name, given->lexpr, rest, count));
}

static const cut_syntax *list_test(cut_translator *translator, const char *name, bool negated,
                                   const PgQuery__AExpr *given) {
    const PgQuery__List *list = given->rexpr->list;
    return negate_if(translator, negated,
                     call_all(translator, name, given->lexpr, list->items, list->n_items));
}

static const cut_syntax *operation(cut_translator *translator, const PgQuery__AExpr *given) {
    const char *name = last_word(translator, given->name, given->n_name);
    bool negated = false;
    switch (given->kind) {
    case PG_QUERY__A__EXPR__KIND__AEXPR_OP: break;
    case PG_QUERY__A__EXPR__KIND__AEXPR_NULLIF: name = "nullif"; break;
    case PG_QUERY__A__EXPR__KIND__AEXPR_DISTINCT: name = "is distinct from"; break;
    case PG_QUERY__A__EXPR__KIND__AEXPR_NOT_DISTINCT:
        name = "is distinct from";
        negated = true;
        break;
    case PG_QUERY__A__EXPR__KIND__AEXPR_LIKE:
        return like(translator, "like", name[0] == '!', given);
    case PG_QUERY__A__EXPR__KIND__AEXPR_ILIKE:
        return like(translator, "ilike", name[0] == '!', given);
    case PG_QUERY__A__EXPR__KIND__AEXPR_IN:
        return list_test(translator, "in", name[0] == '<', given);
    case PG_QUERY__A__EXPR__KIND__AEXPR_BETWEEN:
        return list_test(translator, "between", false, given);
    case PG_QUERY__A__EXPR__KIND__AEXPR_NOT_BETWEEN:
        return list_test(translator, "between", true, given);
    default: return cut_translate_refuse(translator, "any, all, similar to or between symmetric");
    }
    return negate_if(translator, negated,
                     call_all(translator, name, given->lexpr, &given->rexpr, 1));
}

static const cut_syntax *function(cut_translator *translator, const PgQuery__FuncCall *given) {
    if (given->over) return cut_translate_refuse(translator, "a window function (over)");
    if (given->n_agg_order > 0) return cut_translate_refuse(translator, "order by in an aggregate");
    const char *name = last_word(translator, given->funcname, given->n_funcname);
    cut_syntax *result = call_all(translator, name, NULL, given->args, given->n_args);
    if (given->agg_star) result->arguments[result->count++] = &star_syntax;
    result->distinct = given->agg_distinct;
    if (given->agg_filter) result->filter = cut_translate(translator, given->agg_filter);
    return result;
}

/* `interval '3' day` gives its unit as a bit, numbered by PostgreSQL. */
static const char *interval_unit(cut_translator *translator, const PgQuery__TypeName *type) {
    static const char *const units[] = {
        [1] = "month", [2] = "year", [3] = "day", [10] = "hour", [11] = "minute", [12] = "second"};
    if (type->n_typmods == 0) return "";
    const cut_syntax *bits = cut_translate(translator, type->typmods[0]);
    for (size_t i = 0; i < CUT_COUNT_OF(units); i++) {
        if (units[i] && bits->value.integer == INT64_C(1) << i) return units[i];
    }
    return "?";
}

static const cut_syntax *interval(cut_translator *translator, const cut_syntax *value,
                                  const PgQuery__TypeName *type) {
    int64_t months = 0;
    int64_t us = 0;
    if (value->kind != CUT_SYNTAX_LITERAL || value->type != CUT_STRING ||
        !cut_interval_parse(
            cut_arena_printf(translator->arena, "%.*s %s", (int)value->value.string->size,
                             value->value.string->bytes, interval_unit(translator, type)),
            &months, &us)) {
        cut_error_set(fault(translator),
                      "write an interval as interval '90 days' or '1 hour 30 minutes'");
    }
    cut_syntax *result = cut_syntax_call(translator->arena, "interval", integer(translator, months),
                                         integer(translator, us), NULL);
    result->kind = CUT_SYNTAX_INTERVAL;
    return result;
}

static const cut_syntax *decimal_cast(cut_translator *translator, const cut_syntax *value,
                                      const PgQuery__TypeName *type) {
    const cut_syntax *sizes[2] = {NULL, NULL};
    for (size_t i = 0; i < type->n_typmods; i++) {
        const cut_syntax *size = cut_translate(translator, type->typmods[i]);
        if (i >= CUT_COUNT_OF(sizes) || size->kind != CUT_SYNTAX_LITERAL || size->type != CUT_INT)
            return cut_translate_refuse(translator, "this kind of decimal");
        sizes[i] = size;
    }
    cut_syntax *result = cut_syntax_call(translator->arena, "cast", value, sizes[0], sizes[1]);
    result->kind = CUT_SYNTAX_CAST;
    result->type = CUT_DECIMAL;
    return result;
}

static const cut_syntax *cast(cut_translator *translator, const PgQuery__TypeCast *given) {
    static const char *const spellings[] = {
        [CUT_BOOL] = " bool boolean ",
        [CUT_INT] = " int int2 int4 int8 integer bigint long ",
        [CUT_FLOAT] = " float float4 float8 double ",
        [CUT_STRING] = " string text varchar json jsonb ",
        [CUT_TIMESTAMP] = " timestamp timestamptz date ",
    };
    cut_arena *arena = translator->arena;
    const PgQuery__TypeName *type = given->type_name;
    const char *name = last_word(translator, type->names, type->n_names);
    const cut_syntax *value = cut_translate(translator, given->arg);
    if (strcmp(name, "interval") == 0) return interval(translator, value, type);
    if (strcmp(name, "numeric") == 0 && type->n_array_bounds == 0)
        return decimal_cast(translator, value, type);
    for (size_t i = 0; i < CUT_COUNT_OF(spellings) && type->n_array_bounds == 0; i++) {
        if (!strstr(spellings[i], cut_arena_printf(arena, " %s ", name))) continue;
        value = cut_syntax_cast(arena, value, (cut_type)i);
        if (strcmp(name, "date") == 0) {
            return call(translator, "date_trunc", cut_syntax_text(arena, "day"), value);
        }
        return value;
    }
    cut_error_set(fault(translator),
                  "cannot cast to %.100s; use bool, int, float, decimal, text, timestamp or date",
                  name);
    return &null_syntax;
}

/* The arguments are each condition and its result, and then the `else`. */
static const cut_syntax *choice(cut_translator *translator, const PgQuery__CaseExpr *given) {
    cut_syntax *result = cut_syntax_call(translator->arena, "case", NULL, NULL, NULL);
    result->arguments = CUT_ARRAY(translator->arena, const cut_syntax *, 2 * given->n_args + 1);
    const cut_syntax *subject = given->arg ? cut_translate(translator, given->arg) : NULL;
    for (size_t i = 0; i < given->n_args; i++) {
        const PgQuery__CaseWhen *branch = given->args[i]->case_when;
        const cut_syntax *test = cut_translate(translator, branch->expr);
        result->arguments[result->count++] = subject ? call(translator, "=", subject, test) : test;
        result->arguments[result->count++] = cut_translate(translator, branch->result);
    }
    result->arguments[result->count++] =
        given->defresult ? cut_translate(translator, given->defresult) : &null_syntax;
    return result;
}

static const cut_syntax *truth_test(cut_translator *translator, const PgQuery__BooleanTest *given) {
    /* The tests come in pairs, the plain one first: true, false, unknown. */
    int index = (int)given->booltesttype - PG_QUERY__BOOL_TEST_TYPE__IS_TRUE;
    const cut_syntax *other = index >= 4 ? &null_syntax
                                         : cut_syntax_literal(translator->arena, CUT_BOOL,
                                                              (cut_cell){.integer = index < 2});
    const cut_syntax *value = cut_translate(translator, given->arg);
    return negate_if(translator, index % 2 == 0,
                     call(translator, "is distinct from", value, other));
}

static const cut_syntax *logic(cut_translator *translator, const PgQuery__BoolExpr *given) {
    const char *name = given->boolop == PG_QUERY__BOOL_EXPR_TYPE__AND_EXPR  ? "and"
                       : given->boolop == PG_QUERY__BOOL_EXPR_TYPE__OR_EXPR ? "or"
                                                                            : "not";
    return call_all(translator, name, NULL, given->args, given->n_args);
}

/* A map's value may be a list, so there are at most two steps. */
static const cut_syntax *item(cut_translator *translator, const PgQuery__AIndirection *given) {
    const cut_syntax *value = cut_translate(translator, given->arg);
    for (size_t i = 0; i < given->n_indirection; i++) {
        const node *step = given->indirection[i];
        if (i > 1 || step->node_case != PG_QUERY__NODE__NODE_A_INDICES || step->a_indices->is_slice)
            return cut_translate_refuse(translator,
                                        "taking more of a value than one item, as x[1] does,");
        value = call(translator, "[]", value, cut_translate(translator, step->a_indices->uidx));
    }
    return value;
}

static const cut_syntax *translate_node(cut_translator *translator, const node *given) {
    switch (given->node_case) {
    case PG_QUERY__NODE__NODE_A_CONST: return constant(translator, given->a_const);
    case PG_QUERY__NODE__NODE_COLUMN_REF: return column(translator, given->column_ref);
    case PG_QUERY__NODE__NODE_A_EXPR: return operation(translator, given->a_expr);
    case PG_QUERY__NODE__NODE_FUNC_CALL: return function(translator, given->func_call);
    case PG_QUERY__NODE__NODE_A_INDIRECTION: return item(translator, given->a_indirection);
    case PG_QUERY__NODE__NODE_TYPE_CAST: return cast(translator, given->type_cast);
    case PG_QUERY__NODE__NODE_CASE_EXPR: return choice(translator, given->case_expr);
    case PG_QUERY__NODE__NODE_BOOL_EXPR: return logic(translator, given->bool_expr);
    case PG_QUERY__NODE__NODE_BOOLEAN_TEST: return truth_test(translator, given->boolean_test);
    case PG_QUERY__NODE__NODE_NULL_TEST:
        return negate_if(translator,
                         given->null_test->nulltesttype != PG_QUERY__NULL_TEST_TYPE__IS_NULL,
                         call_all(translator, "is null", given->null_test->arg, NULL, 0));
    case PG_QUERY__NODE__NODE_COALESCE_EXPR:
        return call_all(translator, "coalesce", NULL, given->coalesce_expr->args,
                        given->coalesce_expr->n_args);
    case PG_QUERY__NODE__NODE_MIN_MAX_EXPR:
        return call_all(translator,
                        given->min_max_expr->op == PG_QUERY__MIN_MAX_OP__IS_LEAST ? "least"
                                                                                  : "greatest",
                        NULL, given->min_max_expr->args, given->min_max_expr->n_args);
    case PG_QUERY__NODE__NODE_SUB_LINK: return cut_translate_refuse(translator, "a subquery");
    case PG_QUERY__NODE__NODE_SQLVALUE_FUNCTION:
        cut_error_set(fault(translator),
                      "the clock and the user cannot be read: use cut_date for the time, and put a "
                      "column with such a name in double quotes");
        return &null_syntax;
    default: return cut_translate_refuse(translator, "this kind of expression");
    }
}

const cut_syntax *cut_translate(cut_translator *translator, const node *given) {
    if (translator->failed) return &null_syntax;
    if (translator->depth == CUT_DEEPEST_FRAGMENT) {
        cut_error_set(fault(translator),
                      "the fragment nests over %d deep; split it into annotations",
                      CUT_DEEPEST_FRAGMENT);
        return &null_syntax;
    }
    translator->depth++;
    const cut_syntax *result = translate_node(translator, given);
    translator->depth--;
    return result;
}
