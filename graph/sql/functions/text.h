/* graph/sql/functions/text.h: what the functions on text share. All text is valid UTF-8. */
#ifndef CUT_GRAPH_SQL_FUNCTIONS_TEXT_H
#define CUT_GRAPH_SQL_FUNCTIONS_TEXT_H

#include "base/value_text.h"

/* The offset of the character after the one at `at`. */
static inline size_t cut_text_next(cut_bytes text, size_t at) {
    do at++;
    while (at < text.size && (text.bytes[at] & 0xC0) == 0x80);
    return at;
}

const cut_string *cut_text_change_case(const cut_string *text, bool upper, cut_arena *arena);

#endif
