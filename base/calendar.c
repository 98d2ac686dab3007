#include "base/calendar.h"

enum { DAYS_IN_400_YEARS = 146097 };

cut_date cut_date_from_days(int64_t days) {
    days += CUT_DAYS_BEFORE_1970;
    /* The average year's length gives the year, or the one after it. */
    int64_t year = cut_floor_divide((days + 2) * 400, DAYS_IN_400_YEARS);
    if (cut_days_before_year(year) > days) year--;
    int day_of_year = (int)(days - cut_days_before_year(year));
    int since_march = (5 * day_of_year + 2) / 153;
    int month = (since_march + 2) % 12 + 1;
    return (cut_date){(int)year + (month < 3), month,
                      day_of_year - cut_days_before_month(since_march) + 1};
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
