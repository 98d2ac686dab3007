/* base/calendar.h: days since 1970 to and from dates in the Gregorian calendar. */
#ifndef CUT_BASE_CALENDAR_H
#define CUT_BASE_CALENDAR_H

#include <stdint.h>

typedef struct {
    int year, month, day; /* The month and the day count from 1. */
} cut_date;

/* Rounds down, where C rounds towards zero. The divisor is above zero. */
static inline int64_t cut_floor_divide(int64_t value, int64_t divisor) {
    return value / divisor - (value % divisor < 0);
}

int cut_days_in_month(int year, int month);
int64_t cut_days_from_date(cut_date date);
cut_date cut_date_from_days(int64_t days);
/* The same time of day so many months later. A day that the month lacks is its last. */
int64_t cut_add_months(int64_t time_us, int64_t months);

#endif
