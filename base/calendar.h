/* base/calendar.h: days since 1970 to and from dates in the Gregorian calendar. */
#ifndef CUT_BASE_CALENDAR_H
#define CUT_BASE_CALENDAR_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int year, month, day; /* The month and the day count from 1. */
} cut_date;

/* Rounds down, where C rounds towards zero. The divisor is above zero. */
static inline int64_t cut_floor_divide(int64_t value, int64_t divisor) {
    return value / divisor - (value % divisor < 0);
}

/* Years here start on the first of March, which puts the leap day last. Month lengths from March
 * then repeat 31 30 31 30 31: 153 days in every five. */
enum { CUT_DAYS_BEFORE_1970 = 719468 };

static inline int64_t cut_days_before_year(int64_t year) {
    int64_t centuries = cut_floor_divide(year, 100);
    return year * 365 + (year >> 2) - centuries + (centuries >> 2);
}

static inline int cut_days_before_month(int months_since_march) {
    return (153 * months_since_march + 2) / 5;
}

static inline int cut_days_in_month(int year, int month) {
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return days[month - 1] + (month == 2 && is_leap);
}

static inline int64_t cut_days_from_date(cut_date date) {
    return cut_days_before_year(date.year - (date.month < 3)) +
           cut_days_before_month((date.month + 9) % 12) + date.day - 1 - CUT_DAYS_BEFORE_1970;
}

cut_date cut_date_from_days(int64_t days);
/* The same time of day so many months later. A day that the month lacks is its last. */
int64_t cut_add_months(int64_t time_us, int64_t months);

#endif
