/* base/value_text.h: values to and from the text that files, casts and messages use. */
#ifndef CUT_BASE_VALUE_TEXT_H
#define CUT_BASE_VALUE_TEXT_H

#include "base/value.h"

#include <string.h>
#include <strings.h>

typedef struct {
    const char *bytes; /* No NUL need follow them. */
    size_t size;
} cut_bytes;

static inline cut_bytes cut_bytes_of_text(const char *text) {
    return (cut_bytes){text, strlen(text)};
}
static inline cut_bytes cut_bytes_of_string(const cut_string *string) {
    return (cut_bytes){string->bytes, string->size};
}
static inline bool cut_bytes_equal(cut_bytes a, cut_bytes b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.bytes, b.bytes, a.size) == 0);
}
static inline bool cut_bytes_equal_in_any_case(cut_bytes a, cut_bytes b) {
    return a.size == b.size && (a.size == 0 || strncasecmp(a.bytes, b.bytes, a.size) == 0);
}
cut_bytes cut_bytes_trim(cut_bytes text); /* Without the spaces and tabs at its ends. */
static inline cut_bytes cut_without_bom(cut_bytes text) {
    bool has_one = text.size >= 3 && memcmp(text.bytes, "\xEF\xBB\xBF", 3) == 0;
    return has_one ? (cut_bytes){text.bytes + 3, text.size - 3} : text;
}
bool cut_bytes_are_utf8(cut_bytes text);

enum { CUT_VALUE_TEXT_BYTES = 32 };

/* Any value with no bytes. out has room for CUT_VALUE_TEXT_BYTES, and gets no NUL. */
size_t cut_value_format(cut_type type, cut_cell cell, char *out);
/* The same for any single value. A string gives its own bytes. */
static inline cut_bytes cut_value_text(cut_type type, cut_cell cell,
                                       char room[CUT_VALUE_TEXT_BYTES]) {
    return type == CUT_STRING ? cut_bytes_of_string(cell.string)
                              : (cut_bytes){room, cut_value_format(type, cell, room)};
}
/* The reverse, allowing spaces around it. A timestamp with no offset is in UTC. May give NaN. */
bool cut_value_parse(cut_type type, cut_bytes text, cut_cell *out);

/* Any bytes, made safe for a message: in quotes, cut short, with escapes for what does not print.
 */
typedef struct {
    char text[400];
} cut_quoted;
cut_quoted cut_quote(cut_bytes text);

#endif
