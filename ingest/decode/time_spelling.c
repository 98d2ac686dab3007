#include "ingest/decode/time_spelling.h"

#include "base/memory.h"
#include "base/timestamp.h"

/* It starts with pairs that differ only in the order of the day and the month. */
static const char *const dates[] = {"%m/%d/%Y", "%d/%m/%Y",  "%m/%d/%y", "%d/%m/%y",    "%d-%m-%Y",
                                    "%m-%d-%Y", "%d-%m-%y",  "%m-%d-%y", "%d.%m.%Y",    "%m.%d.%Y",
                                    "%d.%m.%y", "%Y.%m.%d",  "%Y-%m-%d", "%d %b %Y",    "%d-%b-%Y",
                                    "%d-%b-%y", "%b %d, %Y", "%b %d %Y", "%a, %d %b %Y"};
static const char *const clocks[] = {"",          " %H:%M",       " %H:%M:%S",   " %H:%M:%S.%f",
                                     " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S %z"};
enum { PAIRED_DATES = 10, CLOCKS = CUT_COUNT_OF(clocks) };
_Static_assert(CUT_TIME_SPELLINGS == 1 + CUT_COUNT_OF(dates) * CLOCKS, "each date with each clock");

#define YEAR_1000_US (INT64_C(-30610224000) * CUT_SECOND_US)

cut_time_format cut_spelling_format(int spelling) {
    cut_time_format format = {""};
    if (spelling != CUT_ISO_SPELLING)
        stpcpy(stpcpy(format.text, dates[(spelling - 1) / CLOCKS]),
               clocks[(spelling - 1) % CLOCKS]);
    return format;
}

int cut_spelling_swapped(int spelling) {
    int date = (spelling - 1) / CLOCKS;
    if (spelling == CUT_ISO_SPELLING || date >= PAIRED_DATES) return -1;
    return spelling + (date % 2 == 0 ? CLOCKS : -CLOCKS);
}

bool cut_spelling_parse(int spelling, cut_bytes text, int64_t *out_us) {
    if (spelling == CUT_ISO_SPELLING)
        return cut_timestamp_parse(text.bytes, text.size, NULL, out_us);
    /* %Y would take the 24 of 1/2/24 for the year 24. */
    return cut_timestamp_parse_as(text.bytes, text.size, cut_spelling_format(spelling).text, NULL,
                                  out_us) &&
           *out_us >= YEAR_1000_US;
}

int cut_spelling_find(cut_bytes text) {
    int64_t time_us = 0;
    for (int spelling = CUT_ISO_SPELLING + 1; spelling < CUT_TIME_SPELLINGS; spelling++) {
        if (cut_spelling_parse(spelling, text, &time_us)) return spelling;
    }
    return -1;
}
