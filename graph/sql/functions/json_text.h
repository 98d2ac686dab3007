/* graph/sql/functions/json_text.h: finds a member in JSON without converting its numbers, for a
 * document with an integer that is too wide for the JSON library. */
#ifndef CUT_GRAPH_SQL_FUNCTIONS_JSON_TEXT_H
#define CUT_GRAPH_SQL_FUNCTIONS_JSON_TEXT_H

#include "base/value_text.h"

/* Each takes a sound document, and gives the member as it is written; its bytes are NULL if there
 * is none. Of members with one name it gives the last, as the library does. */
cut_bytes cut_json_text_member(cut_bytes document, cut_bytes name);
cut_bytes cut_json_text_item(cut_bytes document, size_t index);

/* Without the spaces between its tokens. */
const cut_string *cut_json_text_compact(cut_bytes text, cut_arena *arena);

#endif
