#include "base/calendar.h"

#include <stdbool.h>

/* Years here start on the first of March, which puts the leap day last. Month lengths from March
 * then repeat 31 30 31 30 31: 153 days in every five. */
enum { DAYS_FROM_YEAR_ZERO_TO_1970 = 719468, DAYS_IN_400_YEARS = 146097 };

static int64_t days_before_year(int64_t year) {
    return year * 365 + cut_floor_divide(year, 4) - cut_floor_divide(year, 100) +
           cut_floor_divide(year, 400);
}

static int days_before_month(int months_since_march) { return (153 * months_since_march + 2) / 5; }

int cut_days_in_month(int year, int month) {
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return days[month - 1] + (month == 2 && is_leap);
}

int64_t cut_days_from_date(cut_date date) {
    return days_before_year(date.year - (date.month < 3)) +
           days_before_month((date.month + 9) % 12) + date.day - 1 - DAYS_FROM_YEAR_ZERO_TO_1970;
}

cut_date cut_date_from_days(int64_t days) {
    days += DAYS_FROM_YEAR_ZERO_TO_1970;
    /* The average year's length gives the year, or the one after it. */
    int64_t year = cut_floor_divide((days + 2) * 400, DAYS_IN_400_YEARS);
    if (days_before_year(year) > days) year--;
    int day_of_year = (int)(days - days_before_year(year));
    int since_march = (5 * day_of_year + 2) / 153;
    int month = (since_march + 2) % 12 + 1;
    return (cut_date){(int)year + (month < 3), month,
                      day_of_year - days_before_month(since_march) + 1};
}

int64_t cut_add_months(int64_t time_us, int64_t months) {
    const int64_t day_us = INT64_C(86400) * 1000000;
    int64_t days = cut_floor_divide(time_us, day_us);
    cut_date date = cut_date_from_days(days);
    months += (int64_t)date.year * 12 + date.month - 1;
    date.year = (int)cut_floor_divide(months, 12);
    date.month = (int)(months - (int64_t)date.year * 12) + 1;
    int last_day = cut_days_in_month(date.year, date.month);
    if (date.day > last_day) date.day = last_day;
    return time_us + (cut_days_from_date(date) - days) * day_us;
}
