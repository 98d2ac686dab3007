#include "graph/explain/formula.h"

#include "base/timestamp.h"
#include "graph/sql/function.h"

#include <ctype.h>

static void describe_constant(const cut_expression *constant, cut_buffer *out) {
    if (constant->is_null) {
        cut_buffer_add_text(out, "null");
        return;
    }
    char spelled[CUT_VALUE_TEXT_BYTES];
    cut_bytes text =
        constant->type == CUT_STRING
            ? cut_bytes_of_string(constant->value.string)
            : (cut_bytes){spelled, cut_value_format(constant->type, constant->value, spelled)};
    const char *quote = constant->type == CUT_STRING || constant->type == CUT_TIMESTAMP ? "'" : "";
    cut_buffer_add_text(out, quote);
    for (size_t i = 0; i < text.size; i++) {
        if (text.bytes[i] == '\'') cut_buffer_add_byte(out, '\'');
        cut_buffer_add_byte(out, text.bytes[i]);
    }
    cut_buffer_add_text(out, quote);
}

/* How a call is laid out: text with $ for each argument in turn. An argument past the last $
 * repeats that one, after `between`. */
typedef struct {
    const char *name, *layout, *between;
} form;

static form find_form(const cut_expression *call, cut_arena *arena) {
    static const form forms[] = {
        {"and", "$", " and "},
        {"or", "$", " or "},
        {"not", "not $", ""},
        {"is null", "$ is null", ""},
        {"is distinct from", "$", " is distinct from "},
        {"between", "$ between $ and $", ""},
        {"in", "$ in ($)", ", "},
        {"like", "$ like $", " escape "},
        {"ilike", "$ ilike $", " escape "},
        {"[]", "$[$]", ""},
        {"+ interval", "$ + interval '$ months $ microseconds'", ""},
    };
    const char *name = call->function->name;
    for (size_t i = 0; i < CUT_COUNT_OF(forms); i++) {
        if (strcmp(forms[i].name, name) == 0) return forms[i];
    }
    if (call->function == &cut_pair_of_values || call->function == &cut_pair_with_nulls ||
        call->function == &cut_for_each_key)
        return (form){NULL, "$", ", "};
    if (strcmp(name, "cast") == 0)
        return (form){name, cut_arena_printf(arena, "$::%s", cut_type_name(call->type).text), ""};
    if (strcmp(name, "case") == 0) {
        const char *layout = "case";
        for (size_t i = 1; i < call->count; i += 2)
            layout = cut_arena_printf(arena, "%s when $ then $", layout);
        return (form){NULL,
                      cut_arena_printf(arena, "%s%s end", layout,
                                       call->arguments[call->count - 1]->is_null ? "" : " else $"),
                      NULL};
    }
    if (isalpha((unsigned char)name[0]))
        return (form){NULL, cut_arena_printf(arena, "%s($)", name), ", "};
    return (form){name, cut_arena_printf(arena, call->count == 1 ? "%s$" : "$ %s $", name), ""};
}

static void describe(const cut_plan *plan, const cut_expression *expression, bool in_operator,
                     cut_buffer *out) {
    if (!expression->function) {
        if (expression->id == CUT_NO_COLUMN) describe_constant(expression, out);
        if (expression->id != CUT_NO_COLUMN)
            cut_buffer_add_text(out, cut_plan_name(plan, expression->id));
        return;
    }
    cut_arena arena = {0};
    form form = find_form(expression, &arena);
    bool needs_brackets = in_operator && form.name && strcmp(form.name, "cast") != 0;
    cut_buffer_add_text(out, needs_brackets ? "(" : "");
    size_t next = 0;
    for (const char *at = form.layout; *at; at++) {
        if (*at != '$') {
            cut_buffer_add_byte(out, *at);
            continue;
        }
        describe(plan, expression->arguments[next++], form.name != NULL, out);
        while (form.between && next < expression->count && !strchr(at + 1, '$')) {
            cut_buffer_add_text(out, form.between);
            describe(plan, expression->arguments[next++], form.name != NULL, out);
        }
    }
    cut_buffer_add_text(out, needs_brackets ? ")" : "");
    cut_arena_free(&arena);
}

void cut_expression_describe(const cut_plan *plan, const cut_expression *expression,
                             cut_buffer *out) {
    describe(plan, expression, false, out);
}

void cut_column_describe(const cut_plan *plan, const cut_plan_column *column, cut_buffer *out) {
    if (column->expression) cut_expression_describe(plan, column->expression, out);
    if (column->window_us > 0)
        cut_buffer_printf(out, ", within %s", cut_duration_of(column->window_us).spelling);
    if (column->offset_us > 0)
        cut_buffer_printf(out, ", up to %s before the cut",
                          cut_duration_of(column->offset_us).spelling);
    cut_window_frame_describe(&column->frame, out);
}

const char *cut_name_in_query(const cut_plan *plan, const cut_node *node, cut_column_id id) {
    const char *name = cut_plan_name(plan, id);
    return id < CUT_FIRST_PLAN_COLUMN || name[0] == '$' || strchr(name, '|')
               ? NULL
               : name + strlen(node->prefix) + 1;
}
