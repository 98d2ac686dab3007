/* base/duration.h: "36h", "90 days". Only a cadence may be in months or years. */
#ifndef CUT_BASE_DURATION_H
#define CUT_BASE_DURATION_H

#include "base/error.h"

#include <stdint.h>

typedef struct {
    int64_t us;        /* Above zero. */
    char spelling[24]; /* Short, in the unit written: "2w" for "2 weeks". */
} cut_duration;

cut_status cut_duration_parse(const char *text, cut_duration *out, cut_error *err);
/* The distance between cuts, which may also be months or years of the calendar. */
typedef struct {
    cut_duration duration; /* With months, its length is only a usual one. */
    int64_t months;
} cut_cadence;

cut_status cut_cadence_parse(const char *text, cut_cadence *out, cut_error *err);
/* us is a whole number of seconds. It is spelled in the longest unit that divides it, up to days.
 */
cut_duration cut_duration_of(int64_t us);

#endif
