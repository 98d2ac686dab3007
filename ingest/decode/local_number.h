/* ingest/decode/local_number.h: numbers as people write them, such as 1.234,5 or 1,234.5. */
#ifndef CUT_INGEST_DECODE_LOCAL_NUMBER_H
#define CUT_INGEST_DECODE_LOCAL_NUMBER_H

#include "base/arena.h"
#include "base/value_text.h"

/* The number with a point for its decimal mark, which is '.' or ',', and nothing between its
 * thousands. False if it holds the other mark anywhere but between groups of three digits. */
bool cut_local_number_to_plain(cut_bytes text, char decimal_mark, cut_arena *arena, cut_bytes *out);

typedef enum {
    CUT_MARK_NONE,   /* It makes no difference, as in 1250, or the text is no number. */
    CUT_MARK_POINT,  /* 1.25, 0.125, 1,250.50, 1,250,000 */
    CUT_MARK_COMMA,  /* 1,25, 0,125, 1.250,50, 1.250.000 */
    CUT_MARK_EITHER, /* 1.250 and 1,250, whose values depend on it. */
} cut_decimal_mark;

/* Which decimal mark the text must have been written with. */
cut_decimal_mark cut_decimal_mark_of(cut_bytes text);

#endif
