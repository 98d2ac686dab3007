/* graph/placeholder.h: what Debezium writes in place of a large value that an update left as it
 * was. It is stored as it came, and readers give the row the value that it had before. */
#ifndef CUT_GRAPH_PLACEHOLDER_H
#define CUT_GRAPH_PLACEHOLDER_H

#include "base/value_text.h"

#define CUT_PLACEHOLDER "__debezium_unavailable_value"

/* In any of its forms. text is a string's cell, or a NULL's. */
bool cut_is_placeholder(cut_cell text);
bool cut_is_placeholder_text(cut_bytes bytes);
cut_cell cut_placeholder_new(cut_arena *arena);

/* After a change of primary key, the value is under the old key. These are for the placeholders of
 * a record that has CUT_CHANGE_MOVES, which are stored with the text of that key. */
cut_cell cut_placeholder_with_old_key(cut_bytes key, cut_arena *arena);
bool cut_placeholder_find_old_key(cut_cell text, cut_bytes *key);

#endif
