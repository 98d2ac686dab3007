/* Tells whether two expressions compute the same thing. Within a plan they are compared part by
 * part; from one plan to another, as between a graph and its store, by their definitions. */
#include "base/number_text.h"
#include "graph/sql/function.h"

static cut_bytes bytes_of_constant(const cut_expression *constant) {
    if (constant->is_null) return (cut_bytes){"", 0};
    return cut_type_has_bytes(constant->type)
               ? cut_bytes_of_string(constant->value.string)
               : (cut_bytes){(const char *)&constant->value, sizeof constant->value};
}

bool cut_expression_equal(const cut_expression *a, const cut_expression *b) {
    if (!a || !b) return a == b;
    if (a->type != b->type || a->id != b->id || a->function != b->function ||
        a->count != b->count || a->is_null != b->is_null)
        return false;
    for (size_t i = 0; i < a->count; i++) {
        if (!cut_expression_equal(a->arguments[i], b->arguments[i])) return false;
    }
    return !cut_expression_is_constant(a) ||
           cut_bytes_equal(bytes_of_constant(a), bytes_of_constant(b));
}

cut_expression_root cut_expression_root_of(const cut_expression *expression) {
    if (expression->function)
        return (cut_expression_root){'f', cut_bytes_of_text(expression->function->name)};
    if (expression->id != CUT_NO_COLUMN)
        return (cut_expression_root){'c', cut_bytes_of_text(expression->name)};
    return (cut_expression_root){expression->is_null ? 'n' : 'v', bytes_of_constant(expression)};
}

void cut_define_number(cut_buffer *out, int64_t number, char after) {
    char room[CUT_NUMBER_TEXT_BYTES];
    cut_buffer_add(out, room, cut_int_format(number, room));
    cut_buffer_add_byte(out, after);
}

void cut_expression_define(const cut_expression *expression, cut_buffer *out) {
    cut_expression_root root = cut_expression_root_of(expression);
    cut_buffer_add_byte(out, root.kind);
    cut_define_number(out, expression->type, '.');
    cut_define_number(out, (int64_t)root.name.size, ':');
    cut_buffer_add(out, root.name.bytes, root.name.size);
    for (size_t i = 0; i < expression->count; i++)
        cut_expression_define(expression->arguments[i], out);
    cut_buffer_add_byte(out, ')');
}
