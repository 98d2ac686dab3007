/* base/duration.h: "36h", "90 days". Months and years are refused, with the days to write. */
#ifndef CUT_BASE_DURATION_H
#define CUT_BASE_DURATION_H

#include "base/error.h"

#include <stdint.h>

typedef struct {
    int64_t us;        /* Above zero. */
    char spelling[24]; /* Short, in the unit written: "2w" for "2 weeks". */
} cut_duration;

cut_status cut_duration_parse(const char *text, cut_duration *out, cut_error *err);
/* us is a whole number of seconds. It is spelled in the longest unit that divides it, up to days.
 */
cut_duration cut_duration_of(int64_t us);

#endif
