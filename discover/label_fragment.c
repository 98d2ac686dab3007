/* discover/label_fragment.c: works on the fragment's text, so that the graph shows it as typed. */
#include "discover/label_fragment.h"

#include "base/buffer.h"
#include "discover/words.h"
#include "graph/sql/syntax.h"

#include <ctype.h>

static bool is_in_word(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || (unsigned char)byte >= 0x80;
}

/* A word or a number, all that is in a pair of quotes, or else one byte. */
static cut_bytes token_at(const char *sql) {
    size_t size = *sql != '\0';
    if (*sql == '\'' || *sql == '"') {
        const char *end = strchr(sql + 1, *sql);
        size = end ? (size_t)(end + 1 - sql) : strlen(sql);
    }
    while (is_in_word(*sql) && is_in_word(sql[size])) size++;
    return (cut_bytes){sql, size};
}

static const char *after_spaces(const char *sql) { return sql + strspn(sql, " \t\r\n"); }

static const char *after(cut_bytes token) { return after_spaces(token.bytes + token.size); }

/* The column that a token names, by the graph's name or by the source's; or NULL. */
static cut_found_column *find_column(const cut_found_table *table, cut_bytes token) {
    if (*after(token) == '(' || isdigit((unsigned char)*token.bytes)) return NULL;
    if (*token.bytes == '"' && token.size > 2) token = (cut_bytes){token.bytes + 1, token.size - 2};
    cut_found_column *found = NULL;
    CUT_EACH(column, table->columns) {
        if (cut_bytes_equal(token, cut_bytes_of_text(column->name))) return column;
        if (cut_bytes_equal_in_any_case(token, cut_bytes_of_text(column->path)) ||
            cut_bytes_equal_in_any_case(token, cut_bytes_of_text(column->name)))
            found = column;
    }
    return found;
}

static const char *take_text(cut_buffer *text, cut_arena *arena) {
    const char *kept = cut_arena_copy(arena, cut_buffer_text(text), text->size);
    cut_buffer_free(text);
    return kept;
}

static const char *rename_columns(cut_found_table *table, const char *sql, cut_arena *arena) {
    cut_buffer text = {0};
    for (cut_bytes token; *sql; sql += token.size) {
        token = token_at(sql);
        if (sql[token.size] == '.' &&
            cut_bytes_equal_in_any_case(token, cut_bytes_of_text(table->name))) {
            token.size++;
            continue;
        }
        cut_found_column *column = find_column(table, token);
        if (column) {
            column->is_read_by_label = true;
            cut_buffer_printf(&text, *sql == '"' ? "\"%s\"" : "%s", column->name);
        } else {
            cut_buffer_add(&text, token.bytes, token.size);
        }
    }
    return take_text(&text, arena);
}

static cut_status check_is_one_expression(const char *sql, cut_arena *arena, cut_error *err) {
    cut_statement statement;
    cut_status status = cut_statement_parse(sql, "select", arena, &statement, err);
    if (status != CUT_OK) return status;
    /* A clause or a comment would swallow the name that the graph adds. */
    status = cut_statement_parse(cut_arena_printf(arena, "%s as label", sql), "select", arena,
                                 &statement, err);
    if (status == CUT_OK && statement.select.count == 1 && statement.select.items->alias &&
        strcmp(statement.select.items->alias, "label") == 0 && strncasecmp(sql, "select ", 7) != 0)
        return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_REQUEST,
                    "give one expression with no name, as in 'orders: sum(amount) > 100'");
}

cut_status cut_read_label_fragment(cut_found_table *table, const char *typed, cut_arena *arena,
                                   const char **out, cut_error *err) {
    *out = rename_columns(table, after_spaces(typed), arena);
    cut_status status = check_is_one_expression(*out, arena, err);
    if (status != CUT_OK) cut_error_prefix(err, "--label");
    return status;
}

/* Takes what is between the bracket at *sql and its partner. The fragment has been parsed. */
static const char *take_brackets(const char **sql, cut_arena *arena) {
    const char *start = *sql;
    int depth = 0;
    do {
        depth += (**sql == '(') - (**sql == ')');
        *sql += token_at(*sql).size;
    } while (depth > 0 && **sql);
    return cut_arena_copy(arena, start + 1, (size_t)(*sql - start) - 1 - (depth == 0));
}

/* Takes an aggregate's arguments and its filter from *sql. */
static const char *take_value_of_one_row(cut_bytes function, const char **sql, cut_arena *arena) {
    const char *value = after_spaces(take_brackets(sql, arena));
    bool counts = cut_word_is_among(function, "count");
    if (cut_word_is_among(token_at(value), "distinct")) value = after(token_at(value));
    if (counts)
        value = *value == '*' ? "1" : cut_arena_printf(arena, "((%s) is not null)::int", value);
    cut_bytes next = token_at(after_spaces(*sql));
    if (!cut_word_is_among(next, "filter")) return value;
    *sql = after(next);
    const char *condition = after(token_at(after_spaces(take_brackets(sql, arena))));
    return cut_arena_printf(arena, "case when %s then %s%s end", condition, value,
                            counts || cut_word_is_among(function, "sum") ? " else 0" : "");
}

static bool says_more_than_a_column(const cut_found_table *table, const char *sql) {
    size_t columns = 0;
    size_t others = 0;
    for (cut_bytes token; *sql; sql += token.size) {
        token = token_at(sql);
        bool is_column = find_column(table, token);
        columns += is_column;
        others += !is_column && !strchr("() ", *sql);
    }
    return columns > 0 && others > 0;
}

const char *cut_label_of_one_row(const cut_found_table *table, const char *fragment,
                                 cut_arena *arena) {
    cut_buffer text = {0};
    for (const char *sql = fragment; *sql;) {
        cut_bytes token = token_at(sql);
        if (*after(token) == '(' &&
            cut_word_is_among(token,
                              "count sum avg min max median mode first last bool_or bool_and")) {
            sql = after(token);
            cut_buffer_printf(&text, "(%s)", take_value_of_one_row(token, &sql, arena));
        } else {
            cut_buffer_add(&text, token.bytes, token.size);
            sql += token.size;
        }
    }
    const char *value = take_text(&text, arena);
    return says_more_than_a_column(table, value) ? value : NULL;
}
