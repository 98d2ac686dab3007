#include "graph/conditions.h"

#include "base/timestamp.h"
#include "graph/handover.h"
#include "graph/sql/function.h"

#include <math.h>

enum { MOST_LISTED_VALUES = 1000 };

typedef struct {
    const cut_node *node;
    cut_arena *arena;
    cut_conditions found;
} search;

/* A NULL there makes a bad record, or one that is put in its span by another column. */
static bool must_see_null(const cut_node *node, cut_column_id id) {
    return id == cut_node_clock(node) ||
           (cut_node_hands_over(node) && id == cut_node_span_key(node));
}

/* NULL unless the source holds the very value that the engine will see. */
static const cut_field *plain_field(const cut_node *node, cut_column_id id) {
    CUT_EACH(field, node->source.fields) {
        if (field->id != id) continue;
        bool is_reread = field->unit || field->format ||
                         (field->type == CUT_TIMESTAMP && node->source.timezone) ||
                         (must_see_null(node, id) && node->source.null_values.count > 0);
        return field->origin == CUT_FROM_VALUE && cut_field_is_one_column(field) && !is_reread
                   ? field
                   : NULL;
    }
    return NULL;
}

static bool can_be_sent(cut_type type, cut_cell value) {
    if (type == CUT_STRING) return !memchr(value.string->bytes, 0, value.string->size);
    if (type == CUT_FLOAT) return isfinite(value.real);
    if (cut_type_is_decimal(type)) return false;
    return type != CUT_TIMESTAMP || cut_timestamp_fits(value.integer);
}

static void add(search *at, const cut_field *field, const char *test, const cut_cell *values,
                size_t count) {
    cut_condition condition = {field, test, .keeps_null = must_see_null(at->node, field->id)};
    for (size_t i = 0; i < count; i++) {
        if (!can_be_sent(field->type, values[i])) return;
        CUT_ARENA_PUSH(at->arena, condition.values, values[i]);
    }
    CUT_ARENA_PUSH(at->arena, at->found, condition);
}

static bool is_value(const cut_expression *expression) {
    return cut_expression_is_constant(expression) && !expression->is_null;
}

/* A source may count nanoseconds, which the engine drops, so a time stands for a microsecond. */
static void add_comparison(search *at, const cut_expression *column, const char *test,
                           const cut_expression *constant) {
    const cut_field *field = plain_field(at->node, column->id);
    if (!field || !is_value(constant) || constant->type != field->type) return;
    bool is_equality = strcmp(test, "=") == 0;
    if (field->type != CUT_TIMESTAMP || !(is_equality || strcmp(test, "<=") == 0)) {
        add(at, field, test, &constant->value, 1);
        return;
    }
    if (is_equality) add(at, field, ">=", &constant->value, 1);
    add(at, field, "<", &(cut_cell){.integer = constant->value.integer + 1}, 1);
}

static void add_list(search *at, const cut_expression *call) {
    const cut_field *field = plain_field(at->node, call->arguments[0]->id);
    if (!field || field->type == CUT_TIMESTAMP || call->count > MOST_LISTED_VALUES) return;
    cut_cell *values = CUT_ARRAY(at->arena, cut_cell, call->count);
    for (size_t i = 1; i < call->count; i++) {
        if (!is_value(call->arguments[i])) return;
        values[i] = call->arguments[i]->value;
    }
    add(at, field, "in", values + 1, call->count - 1);
}

static bool calls(const cut_expression *expression, const char *name) {
    return expression->function && strcmp(expression->function->name, name) == 0;
}

static void add_truth(search *at, const cut_expression *column, bool truth) {
    const cut_field *field = plain_field(at->node, column->id);
    if (field) add(at, field, "=", &(cut_cell){.integer = truth}, 1);
}

/* `is null` never goes down, since NaN and empty text are NULL here and not there. */
static void add_negation(search *at, const cut_expression *negated) {
    add_truth(at, negated, false);
    const cut_field *field =
        calls(negated, "is null") ? plain_field(at->node, negated->arguments[0]->id) : NULL;
    if (field && !must_see_null(at->node, field->id)) add(at, field, "is not null", NULL, 0);
}

static void add_filter(search *at, const cut_expression *filter) {
    static const char *const mirrors[][2] = {{"=", "="},   {"<>", "<>"}, {"<", ">"},
                                             {"<=", ">="}, {">", "<"},   {">=", "<="}};
    const cut_expression *const *arguments = filter->arguments;
    add_truth(at, filter, true);
    for (size_t i = 0; calls(filter, "and") && i < filter->count; i++) add_filter(at, arguments[i]);
    for (size_t i = 0; i < CUT_COUNT_OF(mirrors); i++) {
        if (!calls(filter, mirrors[i][0])) continue;
        add_comparison(at, arguments[0], mirrors[i][0], arguments[1]);
        add_comparison(at, arguments[1], mirrors[i][1], arguments[0]);
    }
    if (calls(filter, "between")) {
        add_comparison(at, arguments[0], ">=", arguments[1]);
        add_comparison(at, arguments[0], "<=", arguments[2]);
    }
    if (calls(filter, "in")) add_list(at, filter);
    if (calls(filter, "not")) add_negation(at, arguments[0]);
}

/* A record that fails a filter still moves its node's watermark, which says when labels are final,
 * what retention drops, and when a service writes. */
static bool watermark_matters(const cut_plan *plan, const cut_node *node) {
    if (cut_node_stored_date(node) == CUT_NO_COLUMN) return false;
    bool matters = plan->sink.uri || plan->snapshots.folder;
    CUT_EACH(other, plan->nodes) {
        matters |= (*other)->source.retention.us > 0 ||
                   ((*other)->labels.aggregates.count > 0 && cut_node_label_clock(*other) == node);
    }
    return matters;
}

cut_conditions cut_source_conditions(const cut_plan *plan, const cut_node *node,
                                     const cut_source_address *address, cut_arena *arena) {
    search at = {node, arena, {0}};
    const cut_field *span = plain_field(node, cut_node_span_key(node));
    /* A record that is only dated before the span may still count. */
    if (span && span->id == node->known_key && address->since_us != INT64_MIN)
        add(&at, span, ">=", &(cut_cell){.integer = address->since_us}, 1);
    if (span && address->until_us != INT64_MAX)
        add(&at, span, "<", &(cut_cell){.integer = address->until_us}, 1);
    /* Where records replace each other, one that fails a filter still hides the one before. In a
     * history, it hides a later source's copy. */
    if (cut_node_replaces(node) || cut_source_lists_keys(node, address) ||
        node->sharers.count > 0 || watermark_matters(plan, node))
        return at.found;
    CUT_EACH(filter, node->filters) add_filter(&at, *filter);
    return at.found;
}

void cut_condition_describe(const cut_condition *condition, cut_buffer *out) {
    cut_type type = condition->field->type;
    cut_buffer_printf(out, "%s %s", condition->field->path, condition->test);
    CUT_EACH(value, condition->values) {
        cut_buffer_add_text(out, value == condition->values.items ? " " : ", ");
        if (type == CUT_STRING) {
            cut_buffer_add_text(out, cut_quote(cut_bytes_of_string(value->string)).text);
        } else {
            out->size += cut_value_format(type, *value, cut_buffer_room(out, CUT_VALUE_TEXT_BYTES));
        }
    }
}

static bool are_alike(const cut_condition *a, const cut_condition *b) {
    bool agree = strcmp(a->field->path, b->field->path) == 0 && a->field->type == b->field->type &&
                 strcmp(a->test, b->test) == 0 && a->values.count == b->values.count;
    for (size_t i = 0; agree && i < a->values.count; i++)
        agree = cut_cell_compare(a->field->type, a->values.items[i], b->values.items[i]) == 0;
    return agree;
}

bool cut_conditions_agree(const cut_plan *plan, const cut_node *node, const cut_plan *other_plan,
                          const cut_node *other) {
    cut_arena arena = {0};
    bool agree = node->source.addresses.count == other->source.addresses.count;
    for (size_t i = 0; agree && i < node->source.addresses.count; i++) {
        cut_conditions a =
            cut_source_conditions(plan, node, &node->source.addresses.items[i], &arena);
        cut_conditions b =
            cut_source_conditions(other_plan, other, &other->source.addresses.items[i], &arena);
        agree = a.count == b.count;
        for (size_t j = 0; agree && j < a.count; j++) agree = are_alike(&a.items[j], &b.items[j]);
    }
    cut_arena_free(&arena);
    return agree;
}
