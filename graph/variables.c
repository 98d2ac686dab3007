#include "graph/variables.h"

bool cut_find_variable(const char *text, cut_variable *out) {
    const char *start = strstr(text, "${");
    const char *brace = start ? strchr(start, '}') : NULL;
    if (!brace) return false;
    const char *name = start + strlen("${");
    const char *mark = memmem(name, (size_t)(brace - name), ":-", strlen(":-"));
    *out = (cut_variable){start, brace + 1, {name, (size_t)((mark ? mark : brace) - name)}, {0}};
    if (mark) out->fallback = (cut_bytes){mark + 2, (size_t)(brace - mark - 2)};
    return true;
}

const char *cut_variable_value(const cut_variable *variable) {
    cut_buffer name = {0};
    cut_buffer_add(&name, variable->name.bytes, variable->name.size);
    const char *value = getenv(cut_buffer_text(&name));
    cut_buffer_free(&name);
    return value && !*value && variable->fallback.bytes ? NULL : value;
}

void cut_add_without_defaults(cut_buffer *out, const char *text,
                              bool (*takes_default)(const cut_variable *variable)) {
    for (cut_variable variable; cut_find_variable(text, &variable); text = variable.end) {
        cut_buffer_add(out, text, (size_t)(variable.start - text));
        if (variable.fallback.bytes && takes_default(&variable)) {
            cut_buffer_add(out, variable.fallback.bytes, variable.fallback.size);
        } else {
            cut_buffer_printf(out, "${%.*s}", (int)variable.name.size, variable.name.bytes);
        }
    }
    cut_buffer_add_text(out, text);
}

static bool starts_variable(const char *at) {
    return at[0] == '$' && at[1] == '{' &&
           ((at[2] >= 'A' && at[2] <= 'Z') || (at[2] >= 'a' && at[2] <= 'z') || at[2] == '_');
}

const char *cut_find_variable_start(const char *text) {
    while (*text && !starts_variable(text)) text++;
    return *text ? text : NULL;
}

void cut_add_with_variables_escaped(cut_buffer *out, const char *text) {
    for (; *text; text++) {
        if (starts_variable(text)) cut_buffer_add_byte(out, '$');
        cut_buffer_add_byte(out, *text);
    }
}

void cut_unescape_variables(char *text) {
    char *to = text;
    for (; *text; text++) {
        if (*text != '$' || !starts_variable(text + 1)) *to++ = *text;
    }
    *to = '\0';
}
