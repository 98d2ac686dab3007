/* base/key_text.h: the text of a composite key, which stands for it wherever a key is hashed,
 * stored or typed. It is the parts in order with "|" between them: an int as its decimal digits,
 * a timestamp as 2025-01-31T00:00:00Z, and a string as its bytes with a backslash before each "|"
 * and each backslash. */
#ifndef CUT_BASE_KEY_TEXT_H
#define CUT_BASE_KEY_TEXT_H

#include "base/batch.h"
#include "base/timestamp.h"

/* A string column of the texts of all of parts' columns; NULL where any part is. */
cut_column cut_key_text_join(const cut_batch *parts, cut_column_id id, cut_arena *arena);
/* Writes text's parts into one row of parts' columns. False if their number or a type is wrong.
 * A time with no offset is in zone. */
bool cut_key_text_split(const cut_string *text, const cut_batch *parts, size_t row, cut_zone *zone,
                        cut_arena *arena);

#endif
