/* graph/sql/time_unit.h: the units of time that SQL names, in intervals, date_trunc and datediff.
 */
#ifndef CUT_GRAPH_SQL_TIME_UNIT_H
#define CUT_GRAPH_SQL_TIME_UNIT_H

#include "base/value_text.h"

typedef struct {
    const char *name, *letters;
    int64_t months, us; /* One of them is 0. */
} cut_calendar_unit;

/* By its name, singular or plural, or its letters; in any case. NULL if there is none. */
const cut_calendar_unit *cut_calendar_unit_find(cut_bytes word);
/* Which unit, counted from a fixed start, holds an instant; and when that unit starts.
 * Weeks start on Monday. */
int64_t cut_calendar_unit_index(const cut_calendar_unit *unit, int64_t time_us);
int64_t cut_calendar_unit_start(const cut_calendar_unit *unit, int64_t index);

/* Adds "1 year 2 days -3h" to *months and *us. */
bool cut_interval_parse(const char *text, int64_t *months, int64_t *us);

#endif
