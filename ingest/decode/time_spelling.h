/* ingest/decode/time_spelling.h: the ways of writing a time that are tried, by number. */
#ifndef CUT_DISCOVER_TIME_SPELLING_H
#define CUT_DISCOVER_TIME_SPELLING_H

#include "base/value_text.h"

/* The first is ISO 8601. Of two that fit as well as each other, the earlier is the likelier. */
enum { CUT_ISO_SPELLING = 0, CUT_TIME_SPELLINGS = 1 + 19 * 7 };

typedef struct {
    char text[32];
} cut_time_format;

cut_time_format cut_spelling_format(int spelling); /* For strptime; empty for ISO 8601. */
/* The one with the day and the month swapped, or -1. */
int cut_spelling_swapped(int spelling);
bool cut_spelling_parse(int spelling, cut_bytes text, int64_t *out_us);
/* The first one with a format that reads the text, or -1. */
int cut_spelling_find(cut_bytes text);

#endif
