#include "graph/sql/insertion.h"

#include "base/number_text.h"

#include <ctype.h>

static bool is_in_word(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || (unsigned char)byte >= 0x80;
}

/* Whether the byte at `at`, outside quotes, opens a comment, $$...$$, E'...' or U&'...'. */
static bool opens_other_syntax(const char *sql, size_t at) {
    if (sql[at] == '$' || sql[at] == '&') return true;
    if (at == 0) return false;
    if (sql[at] == '\'')
        return tolower((unsigned char)sql[at - 1]) == 'e' &&
               (at == 1 || !isalpha((unsigned char)sql[at - 2]));
    return strncmp(sql + at - 1, "--", 2) == 0 || strncmp(sql + at - 1, "/*", 2) == 0;
}

/* A doubled quote closes the string and opens it again, which comes to the same. */
static void scan(const cut_buffer *sql, cut_sql_place *place) {
    for (; place->scanned < sql->size; place->scanned++) {
        char byte = sql->bytes[place->scanned];
        if (place->quote) {
            if (byte == place->quote) place->quote = 0;
            continue;
        }
        place->is_unclear |= opens_other_syntax(sql->bytes, place->scanned);
        if (byte == '\'' || byte == '"') place->quote = byte;
    }
}

static bool is_number_or_word(const char *text) {
    size_t size = 0;
    while (is_in_word(text[size])) size++;
    return (size > 0 && !text[size]) || (!text[strspn(text, "0123456789+-.eE")] &&
                                         cut_float_parse(text, strlen(text), &(double){0}));
}

bool cut_sql_insert(cut_buffer *sql, cut_sql_place *place, const char *text) {
    scan(sql, place);
    bool is_quoted = place->quote && !place->is_unclear;
    if (!is_quoted && !is_number_or_word(text)) return false;
    /* Two minus signs together would start a comment. */
    bool follows_minus = sql->size > 0 && sql->bytes[sql->size - 1] == '-';
    if (!is_quoted && follows_minus && *text == '-') {
        if (place->is_unclear) return false;
        cut_buffer_add_byte(sql, ' ');
    }
    for (; *text; text++) {
        if (*text == place->quote) cut_buffer_add_byte(sql, *text);
        cut_buffer_add_byte(sql, *text);
    }
    return true;
}
