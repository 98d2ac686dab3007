/* ingest/decode/float_key.h: keys that were once floats. pandas makes floats of a column of ids as
 * soon as one is missing, so the same id is 7 in one file and 7.0 in the next. */
#ifndef CUT_INGEST_DECODE_FLOAT_KEY_H
#define CUT_INGEST_DECODE_FLOAT_KEY_H

#include "base/value_text.h"
#include "graph/plan.h"

/* How a message goes on after the value of a float that is too large to be an id. */
#define CUT_ROUNDED_FLOAT_ADVICE                                                                   \
    "is a float too large to tell whole numbers apart, so its last digits are lost; write the "    \
    "column as an int or as text where the data is made"

/* For text that has no type, as in CSV. Takes the ".0" off a whole float as programs print one, and
 * leaves other text, such as 007.0 and 1.10, as it is. False for a float of 2^53 or more. */
bool cut_key_from_text(cut_bytes text, cut_bytes *out);
/* Whether that would take ".0" off it. */
bool cut_key_is_whole_float(cut_bytes text);

/* Whether a column is part of the node's primary key, or of an end of one of its edges. */
bool cut_is_part_of_a_key(const cut_node *node, cut_column_id id);
/* Whether the source has `keys=text`, so that floats in its keys stay as they are written. */
bool cut_source_keeps_key_text(const cut_source_address *address);

#endif
