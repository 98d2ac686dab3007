/* Makes a query meet a bad record as ingest would. It fails on one, with its node and its column.
 * Under on_error: quarantine it leaves out those that are surely bad, and still fails on the rest:
 * SQL cannot go on after a failed cast, nor tell every spelling that only ingest reads. */
#include "graph/conditions.h"
#include "graph/pushdown/writer.h"
#include "graph/sql/function.h"

static bool quarantines(const cut_node *node) {
    return node->source.on_error == CUT_ON_ERROR_QUARANTINE;
}

/* A branch of a `case` that fails. The message has a value in it, or PostgreSQL would fail while
 * it plans the query. */
static void add_failure(cut_sql_writer *at, const cut_node *node, const char *condition,
                        const char *const parts[3], cut_texts *branches) {
    const char *before = CUT_SQL_TEXT(at, "%s%s: %s", CUT_SQL_BAD_RECORD, node->name, parts[0]);
    CUT_SQL_ADD(at, *branches, "when %s then %s", cut_sql_bare(at, condition),
                CUT_SQL_SAY(at, "fail_quoting", CUT_STRING, cut_sql_text(at, before), parts[1],
                            cut_sql_text(at, CUT_SQL_TEXT(at, "%s%s", parts[2], CUT_SQL_BAD_END))));
}

/* NULL for a record that passes. */
static const char *verdict_of(cut_sql_writer *at, const cut_texts *branches) {
    return CUT_SQL_TEXT(at, "case\n            %s\n        end",
                        cut_sql_join(at, branches, "\n            "));
}

static const char *pattern_of_format(cut_sql_writer *at, const char *format) {
    const char *pattern = "^";
    for (; *format; format++) {
        bool is_part = *format == '%' && format[1];
        format += is_part;
        pattern = is_part ? CUT_SQL_TEXT(at, "%s[0-9]%s", pattern, *format == 'Y' ? "{4}" : "{1,2}")
                          : CUT_SQL_TEXT(at, "%s[%c]", pattern, *format);
    }
    return cut_sql_text(at, CUT_SQL_TEXT(at, "%s$", pattern));
}

/* The phrases that say whether a stored value is one that SQL reads as ingest does, and whether it
 * is one that ingest refuses. is_bad may be NULL. */
typedef struct {
    const char *is_plain, *is_bad, *complaint;
    cut_type type;
} value_test;

static value_test test_of_string(const cut_sql_writer *at, const cut_node *node,
                                 const cut_field *field) {
    static const char *const rounded = "is a float that is no exact whole number";
    bool is_csv = at->request->sources[node->index].kind == CUT_SQL_CSV;
    if (!cut_sql_is_key(node, field->id))
        return (value_test){is_csv ? NULL : "is_plain", NULL,
                            "is a float or a time, which SQL would spell differently; declare the "
                            "column as what it is",
                            CUT_STRING};
    return is_csv ? (value_test){"is_plain_csv_key", "is_rounded_csv_key", rounded, CUT_STRING}
                  : (value_test){"is_plain_key", "is_rounded",
                                 "is a time, or a float that is no exact whole number", CUT_STRING};
}

static value_test test_of(cut_sql_writer *at, const cut_node *node, const cut_field *field) {
    static const char *const complaints[] = {
        [CUT_BOOL] = "is not a bool",
        [CUT_INT] = "is not an int, or is a float too large to tell whole numbers apart",
        [CUT_FLOAT] = "is not a float as SQL writes one",
        [CUT_TIMESTAMP] = "is not a timestamp as SQL writes one"};
    if (field->type == CUT_STRING) return test_of_string(at, node, field);
    if (field->format)
        return (value_test){"is_like", "is_bad", "is not a timestamp in the column's `format`",
                            CUT_TIMESTAMP};
    if (field->unit)
        return (value_test){"is_plain", "is_bad", "is not a timestamp in the column's `unit`",
                            CUT_FLOAT};
    return (value_test){"is_plain", "is_bad", complaints[field->type], field->type};
}

static void check_last_space(cut_sql_writer *at, const cut_node *node, const cut_field *field,
                             cut_texts *failures) {
    if (field->type != CUT_STRING || !cut_sql_has_phrase(at, "has_ignored_space", CUT_STRING))
        return;
    const char *name = cut_sql_name(at, field->id);
    const char *parts[] = {CUT_SQL_TEXT(at, "column %s: \"", field->name), name,
                           "\" ends in a space, which this database ignores when it compares"};
    add_failure(at, node, CUT_SQL_SAY(at, "has_ignored_space", CUT_STRING, name), parts, failures);
}

const char *cut_sql_check_values(cut_sql_writer *at, const cut_node *node) {
    cut_texts left_out = {0};
    cut_texts failures = {0};
    CUT_EACH(field, node->source.fields) {
        check_last_space(at, node, field, &failures);
        value_test test = test_of(at, node, field);
        if (!test.is_plain) continue;
        const char *name = cut_sql_name(at, field->id);
        const char *pattern = field->format ? pattern_of_format(at, field->format) : "";
        const char *is_plain = CUT_SQL_SAY(at, test.is_plain, test.type, name, pattern);
        const char *parts[] = {CUT_SQL_TEXT(at, "column %s: \"", field->name), name,
                               CUT_SQL_TEXT(at, "\" %s", test.complaint)};
        add_failure(at, node, CUT_SQL_SAY(at, "is_odd", CUT_BOOL, name, is_plain), parts,
                    &failures);
        if (quarantines(node) && test.is_bad)
            CUT_SQL_ADD(at, left_out, "when %s then 'bad'",
                        cut_sql_bare(at, CUT_SQL_SAY(at, test.is_bad, test.type, name)));
    }
    CUT_EACH(failure, failures) CUT_ARENA_PUSH(at->arena, left_out, *failure);
    return left_out.count > 0 ? CUT_SQL_TEXT(at, "%s is null", verdict_of(at, &left_out)) : NULL;
}

static const char *write_source_condition(cut_sql_writer *at, const cut_condition *condition) {
    cut_type type = condition->field->type;
    const char *name = cut_sql_name(at, condition->field->id);
    cut_texts values = {0};
    CUT_EACH(value, condition->values)
        CUT_ARENA_PUSH(at->arena, values, cut_sql_literal(at, type, value));
    const char *test =
        CUT_SQL_TEXT(at, "%s %s", CUT_SQL_SAY(at, "bytes", type, name), condition->test);
    if (values.count > 0) test = CUT_SQL_TEXT(at, "%s (%s)", test, cut_sql_join(at, &values, ", "));
    return CUT_SQL_TEXT(at, "coalesce(%s, %s)", test, condition->keeps_null ? "true" : "false");
}

/* Ingest never sees the records that a connector is asked to leave out. */
static void excuse_unsent(cut_sql_writer *at, const cut_node *node, cut_texts *branches) {
    cut_sql_source_kind kind = at->request->sources[node->index].kind;
    if (kind != CUT_SQL_TABLE && kind != CUT_SQL_PARQUET) return;
    cut_conditions conditions =
        cut_source_conditions(at->plan, node, node->source.addresses.items, at->arena);
    CUT_EACH(condition, conditions)
        CUT_SQL_ADD(at, *branches, "when not %s then null", write_source_condition(at, condition));
}

static void require(cut_sql_writer *at, const cut_node *node, cut_column_id id, const char *role,
                    const char *unless, cut_texts *branches, cut_texts *kept) {
    if (id == CUT_NO_COLUMN) return;
    const char *name = cut_sql_name(at, id);
    const char *lacks = unless ? CUT_SQL_TEXT(at, "(%s is null and %s)", name, unless)
                               : CUT_SQL_TEXT(at, "(%s is null)", name);
    const char *parts[] = {
        CUT_SQL_TEXT(at, "%s: the %s is NULL", cut_plan_name(at->plan, id), role), name, ""};
    if (quarantines(node)) {
        CUT_SQL_ADD(at, *kept, "not %s", lacks);
    } else {
        add_failure(at, node, lacks, parts, branches);
    }
}

static bool may_fail(const cut_expression *expression) {
    static const char *const fallible[] = {"cast", "->", "->>", "+ interval"};
    bool may = expression->function && expression->type == CUT_INT;
    for (size_t i = 0; expression->function && i < CUT_COUNT_OF(fallible); i++)
        may |= strcmp(expression->function->name, fallible[i]) == 0;
    for (size_t i = 0; expression->function && i < expression->count; i++)
        may |= may_fail(expression->arguments[i]);
    return may;
}

/* A database computes only what a result needs. This never holds, but it needs the value. */
static void compute(cut_sql_writer *at, const char *value, cut_texts *branches) {
    CUT_SQL_ADD(at, *branches, "when %s <> %s then 'bad'", value, value);
}

static void compute_expressions(cut_sql_writer *at, const cut_node *node,
                                const cut_sql_tests *tests, cut_texts *branches) {
    cut_texts waiting = {0}; /* The branches for records that need no more. */
    if (tests->is_not_deleted)
        CUT_SQL_ADD(at, waiting, "when not %s then null", tests->is_not_deleted);
    size_t count = node->annotations.count;
    for (size_t i = 0; i < count + node->filters.count; i++) {
        bool is_filter = i >= count;
        const char *value = is_filter ? tests->filters.items[i - count]
                                      : cut_sql_name(at, node->annotations.items[i].id);
        if (may_fail(is_filter ? node->filters.items[i - count]
                               : node->annotations.items[i].expression)) {
            CUT_EACH(branch, waiting) CUT_ARENA_PUSH(at->arena, *branches, *branch);
            waiting.count = 0;
            compute(at, value, branches);
        }
        if (is_filter) CUT_SQL_ADD(at, waiting, "when not coalesce(%s, false) then null", value);
    }
}

const char *cut_sql_check_records(cut_sql_writer *at, const cut_node *node, const char *from,
                                  const cut_sql_tests *tests) {
    cut_sql_select checked = {.from = from};
    cut_texts branches = {0};
    cut_texts *kept = &checked.conditions;
    excuse_unsent(at, node, &branches);
    require(at, node, node->version_key, "version key", NULL, &branches, kept);
    if (!node->date_lookup && node->date_key != node->version_key)
        require(at, node, node->date_key, "date key",
                node->version_key == CUT_NO_COLUMN ? NULL : tests->is_not_deleted, &branches, kept);
    CUT_EACH(part, node->primary_key.parts) {
        if (cut_node_replaces(node)) require(at, node, *part, "primary key", NULL, &branches, kept);
    }
    CUT_EACH(field, node->source.fields) {
        if (field->type != CUT_STRING) compute(at, cut_sql_name(at, field->id), &branches);
    }
    compute_expressions(at, node, tests, &branches);
    /* A query of a few keys is left free to use the table's indexes. */
    if (branches.count > 0 && at->request->keys)
        CUT_SQL_ADD(at, *kept, "%s is null", verdict_of(at, &branches));
    if (branches.count > 0 && !at->request->keys)
        CUT_SQL_ADD(at, *kept, "0 = (select count(%s) from %s)", verdict_of(at, &branches), from);
    return kept->count > 0 ? cut_sql_step(at, node, "checked", &checked) : from;
}
