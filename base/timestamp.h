/* base/timestamp.h: instants, as microseconds since 1970 in UTC, and their text. */
#ifndef CUT_BASE_TIMESTAMP_H
#define CUT_BASE_TIMESTAMP_H

#include "base/clock.h"
#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CUT_SECOND_US INT64_C(1000000)
#define CUT_DAY_US (86400 * CUT_SECOND_US)
/* Years 1 to 9999. Every timestamp is within these and every duration within their distance, so a
 * few of them add up without overflow. */
#define CUT_EARLIEST_US (INT64_C(-62135596800) * CUT_SECOND_US)
#define CUT_LATEST_US (INT64_C(253402300800) * CUT_SECOND_US - 1)

static inline bool cut_timestamp_fits(int64_t time_us) {
    return time_us >= CUT_EARLIEST_US && time_us <= CUT_LATEST_US;
}

/* The time so long before another; INT64_MIN, which stands for none, if there is no such time. */
static inline int64_t cut_time_before(int64_t time_us, int64_t duration_us) {
    return time_us >= CUT_EARLIEST_US + duration_us ? time_us - duration_us : INT64_MIN;
}

enum { CUT_TIMESTAMP_TEXT_BYTES = 32 };

/* A time zone. It belongs to one thread. NULL stands for UTC. */
typedef struct cut_zone cut_zone;
cut_status cut_zone_open(const char *name, cut_zone **out, cut_error *err);
/* A repeated hour is its first occurrence, and a skipped one moves forward. The ends of the years
 * 1 to 9999, which stand for "always" and "never", stay within those years. */
int64_t cut_zone_to_utc(cut_zone *zone, int64_t local_us);
/* The reverse, which has one answer. */
int64_t cut_zone_to_local(cut_zone *zone, int64_t utc_us);
/* Whether any time was read in it yet, which one with an offset is not. */
bool cut_zone_was_used(const cut_zone *zone);
void cut_zone_free(cut_zone *zone);

/* ISO 8601 and its usual relatives. Text with no offset is in zone. */
bool cut_timestamp_parse(const char *text, size_t size, cut_zone *zone, int64_t *out_us);
/* Also what people write that has one reading: a month's English name with a whole year, as in
 * "3 Jan 2025 10:15" and "January 3, 2025", and AM or PM. */
bool cut_timestamp_parse_written(const char *text, size_t size, cut_zone *zone, int64_t *out_us);
/* The same by a strptime format. */
bool cut_timestamp_parse_as(const char *text, size_t size, const char *format, cut_zone *zone,
                            int64_t *out_us);
/* Writes 2025-01-01T00:00:00Z, with six decimals when there is a fraction, and a NUL that the
 * returned size does not count. */
size_t cut_timestamp_format(int64_t time_us, char *out);

/* The same, for a message. */
typedef struct {
    char text[CUT_TIMESTAMP_TEXT_BYTES];
} cut_time_text;

static inline cut_time_text cut_time_text_of(int64_t time_us) {
    cut_time_text out;
    cut_timestamp_format(time_us, out.text);
    return out;
}

#endif
