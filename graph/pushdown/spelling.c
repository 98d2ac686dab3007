/* Names and constants, as each dialect quotes them. No other text of a user's enters a query. */
#include "base/timestamp.h"
#include "graph/pushdown/writer.h"

#include <ctype.h>
#include <math.h>

static const char *quote_name(cut_sql_writer *at, const char *name) {
    if (at->rules->substitutes_variables && strstr(name, "${")) {
        at->construct = CUT_SQL_TEXT(at, "the name %s", cut_quote(cut_bytes_of_text(name)).text);
        return cut_sql_refuse(at, "choose one with no ${");
    }
    char quote = at->rules->name_quote;
    char *quoted = cut_arena_zeroed(at->arena, 2 * strlen(name) + sizeof "''");
    char *end = quoted;
    for (*end++ = quote; *name; *end++ = *name++) {
        if (*name == quote) *end++ = quote;
    }
    *end = quote;
    return quoted;
}

const char *cut_sql_source_name(cut_sql_writer *at, const char *name) {
    char *folded = CUT_SQL_TEXT(at, "%s", name);
    bool is_plain = (islower((unsigned char)*name) || *name == '_') &&
                    !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_$")];
    for (char *letter = folded; at->rules->has_upper_case_names && is_plain && *letter; letter++)
        *letter = (char)toupper(*letter);
    return quote_name(at, folded);
}

static bool take(cut_sql_writer *at, const char *name) {
    char *lower = CUT_SQL_TEXT(at, "%s", name);
    for (char *letter = lower; *letter; letter++) *letter = (char)tolower((unsigned char)*letter);
    return !json_object_get(at->taken_names, lower) &&
           json_object_set_new_nocheck(at->taken_names, lower, json_true()) == 0;
}

/* PostgreSQL would cut a long name short itself, and so could make two names one. */
const char *cut_sql_new_name(cut_sql_writer *at, const char *name) {
    for (int number = 1;; number++) {
        const char *suffix = number > 1 ? CUT_SQL_TEXT(at, "_%d", number) : "";
        size_t size = CUT_MIN(strlen(name), at->rules->longest_name_bytes - strlen(suffix));
        while ((name[size] & 0xC0) == 0x80) size--;
        const char *candidate = CUT_SQL_TEXT(at, "%.*s%s", (int)size, name, suffix);
        if (take(at, candidate)) return quote_name(at, candidate);
    }
}

const char *cut_sql_name(cut_sql_writer *at, cut_column_id id) {
    if (!at->names[id]) at->names[id] = cut_sql_new_name(at, cut_plan_name(at->plan, id));
    return at->names[id];
}

const char *cut_sql_string(cut_sql_writer *at, cut_bytes text) {
    const cut_dialect_rules *rules = at->rules;
    if (memchr(text.bytes, '\0', text.size)) {
        at->construct = "text with a NUL character";
        return cut_sql_refuse(at, NULL);
    }
    cut_buffer inside = {0};
    bool has_escapes = false;
    for (const char *byte = text.bytes; byte < text.bytes + text.size; byte++) {
        bool opens_variable =
            rules->substitutes_variables && *byte == '{' && byte > text.bytes && byte[-1] == '$';
        const char *escape = *byte == '\\'    ? "\\\\"
                             : *byte == '\n'  ? "\\n"
                             : *byte == '\r'  ? "\\r"
                             : opens_variable ? "\\u007B"
                                              : NULL;
        has_escapes |= escape != NULL;
        if (*byte == '\'') escape = rules->escaped_quote;
        escape ? cut_buffer_add_text(&inside, escape) : cut_buffer_add_byte(&inside, *byte);
    }
    const char *quoted = CUT_SQL_TEXT(at, "%s'%s'", has_escapes ? rules->escape_prefix : "",
                                      cut_buffer_text(&inside));
    cut_buffer_free(&inside);
    return quoted;
}

static const char *type_name(cut_sql_writer *at, cut_type type) {
    return CUT_SQL_SAY(at, cut_type_name(type).text, type, "");
}

const char *cut_sql_cast(cut_sql_writer *at, const char *value, cut_type type) {
    return CUT_SQL_TEXT(at, "cast(%s as %s)", cut_sql_bare(at, value), type_name(at, type));
}

const char *cut_sql_literal(cut_sql_writer *at, cut_type type, const cut_cell *value_or_null) {
    if (!value_or_null) return cut_sql_cast(at, "null", type);
    cut_cell value = *value_or_null;
    if (type == CUT_STRING) return cut_sql_string(at, cut_bytes_of_string(value.string));
    char room[CUT_VALUE_TEXT_BYTES];
    char *text = cut_arena_copy(at->arena, room, cut_value_format(type, value, room));
    if (type == CUT_BOOL) return text;
    if (type == CUT_INT) return value.integer < 0 ? CUT_SQL_TEXT(at, "(%s)", text) : text;
    if (type == CUT_TIMESTAMP) {
        *strchr(text, 'T') = ' ';
        *strchr(text, 'Z') = '\0';
    }
    if (type == CUT_FLOAT && isinf(value.real))
        return CUT_SQL_SAY(at, value.real < 0 ? "minus_infinity" : "infinity", type, "");
    /* A float goes in quotes too, or it would first be a decimal, and be rounded twice. */
    return CUT_SQL_TEXT(at, "'%s'::%s", text, type_name(at, type));
}
