#include "base/timestamp.h"

#include "base/calendar.h"
#include "base/memory.h"
#include "base/number_text_digits.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <time.h>

enum { LONGEST_TEXT = 128 };

typedef struct {
    const char *at, *end;
} scanner;

static bool at_digit(const scanner *text) {
    return text->at < text->end && *text->at >= '0' && *text->at <= '9';
}

static bool skip(scanner *text, char byte) {
    bool found = text->at < text->end && *text->at == byte;
    text->at += found;
    return found;
}

static bool read_number(scanner *text, int fewest_digits, int most_digits, int *out) {
    int digits = 0;
    for (*out = 0; digits < most_digits && at_digit(text); digits++) {
        *out = *out * 10 + (*text->at++ - '0');
    }
    return digits >= fewest_digits;
}

static bool date_to_us(cut_date date, int64_t *out_us) {
    if (date.month < 1 || date.month > 12) return false;
    if (date.day < 1 || date.day > cut_days_in_month(date.year, date.month)) return false;
    *out_us = cut_days_from_date(date) * CUT_DAY_US;
    return true;
}

static bool read_date(scanner *text, int64_t *out_us) {
    cut_date date;
    if (!read_number(text, 4, 4, &date.year)) return false;
    char separator = text->at < text->end && *text->at == '/' ? '/' : '-';
    return skip(text, separator) && read_number(text, 1, 2, &date.month) && skip(text, separator) &&
           read_number(text, 1, 2, &date.day) && date_to_us(date, out_us);
}

/* Digits past the sixth are dropped. */
static bool read_fraction(scanner *text, int64_t *time_us) {
    static const int units_us[] = {100000, 10000, 1000, 100, 10, 1};
    size_t count = 0;
    for (; at_digit(text); text->at++, count++) {
        if (count < CUT_COUNT_OF(units_us))
            *time_us += (int64_t)(*text->at - '0') * units_us[count];
    }
    return count > 0;
}

static bool read_clock(scanner *text, int64_t *time_us) {
    int hour = 0;
    int minute = 0;
    int second = 0;
    if (!read_number(text, 1, 2, &hour) || !skip(text, ':') || !read_number(text, 2, 2, &minute)) {
        return false;
    }
    if (skip(text, ':')) {
        if (!read_number(text, 2, 2, &second)) return false;
        if ((skip(text, '.') || skip(text, ',')) && !read_fraction(text, time_us)) return false;
    }
    *time_us += (int64_t)((hour * 60 + minute) * 60 + second) * CUT_SECOND_US;
    return hour < 24 && minute < 60 && second < 60;
}

static bool read_offset(scanner *text, int64_t *time_us) {
    skip(text, ' ');
    if (skip(text, 'Z') || skip(text, 'z')) return true;
    if (text->end - text->at == 3 && strncasecmp(text->at, "UTC", 3) == 0) {
        text->at = text->end;
        return true;
    }
    bool is_west = skip(text, '-');
    int hours = 0;
    int minutes = 0;
    if (!(is_west || skip(text, '+')) || !read_number(text, 2, 2, &hours)) return false;
    if ((skip(text, ':') || at_digit(text)) && !read_number(text, 2, 2, &minutes)) return false;
    int64_t offset_us = (int64_t)(hours * 60 + minutes) * 60 * CUT_SECOND_US;
    *time_us += is_west ? offset_us : -offset_us;
    return hours < 24 && minutes < 60;
}

/* Whether eight bytes fit a pattern that has '0' for each digit. In *pairs, each byte is the number
 * that the digit at its place makes with the next. */
static bool read_pairs(const char *text, const char *pattern, uint64_t *pairs) {
    const uint64_t ones = UINT64_MAX / 0xFF;
    uint64_t written = 0;
    uint64_t expected = 0;
    memcpy(&written, text, sizeof written);
    memcpy(&expected, pattern, sizeof expected);
    uint64_t values = written ^ expected;
    uint64_t separators = (((expected ^ CUT_ASCII_ZEROS) + 0x7F * ones) >> 7 & ones) * 0xFF;
    *pairs = values * 10 + (values >> 8);
    return (((values | (values + 6 * ones)) & 0xF0 * ones) | (values & separators)) == 0;
}

static int pair_at(uint64_t pairs, int place) { return (uint8_t)(pairs >> (8 * place)); }

/* Reads 2025-01-31 23:59:59, as programs write it, a word at a time. */
static bool read_usual_start(scanner *text, int64_t *out_us) {
    enum { SIZE = sizeof "2025-01-31 23:59:59" - 1 };
    const char *at = text->at;
    uint64_t year = 0;
    uint64_t day = 0;
    uint64_t clock = 0;
    if (text->end - at < SIZE || !read_pairs(at, "0000-00-", &year) ||
        !read_pairs(at + 2, "00-00-00", &day) || (at[10] != ' ' && at[10] != 'T') ||
        !read_pairs(at + 11, "00:00:00", &clock))
        return false;
    int hour = pair_at(clock, 0);
    int minute = pair_at(clock, 3);
    int second = pair_at(clock, 6);
    cut_date date = {pair_at(year, 0) * 100 + pair_at(year, 2), pair_at(day, 3), pair_at(day, 6)};
    if (hour > 23 || minute > 59 || second > 59 || !date_to_us(date, out_us)) return false;
    *out_us += (int64_t)((hour * 60 + minute) * 60 + second) * CUT_SECOND_US;
    text->at += SIZE;
    return true;
}

static bool read_date_and_clock(scanner *text, int64_t *out_us) {
    if (read_usual_start(text, out_us))
        return !(skip(text, '.') || skip(text, ',')) || read_fraction(text, out_us);
    if (!read_date(text, out_us)) return false;
    bool has_clock = skip(text, 'T') || skip(text, ' ') || skip(text, 't');
    return !has_clock || read_clock(text, out_us);
}

/* Most records have such a time, so it is worth having all of its steps inline. */
__attribute__((flatten)) bool cut_timestamp_parse(const char *text, size_t size, cut_zone *zone,
                                                  int64_t *out_us) {
    scanner rest = {text, text + size};
    if (!read_date_and_clock(&rest, out_us)) return false;
    if (rest.at == rest.end) {
        *out_us = cut_zone_to_utc(zone, *out_us);
    } else if (!read_offset(&rest, out_us) || rest.at != rest.end) {
        return false;
    }
    return cut_timestamp_fits(*out_us);
}

static bool skip_word(scanner *text, const char *word) {
    size_t size = strlen(word);
    size_t left = (size_t)(text->end - text->at);
    bool found = left >= size && strncasecmp(text->at, word, size) == 0 &&
                 (left == size || !isalpha((unsigned char)text->at[size]));
    text->at += found ? size : 0;
    return found;
}

/* Reads one of the names, or its first three letters. Returns its number from 1, or else 0. */
static int read_name(scanner *text, const char *const *names, int count) {
    for (int i = 0; i < count; i++) {
        const char short_name[] = {names[i][0], names[i][1], names[i][2], '\0'};
        if (skip_word(text, names[i]) || skip_word(text, short_name)) return i + 1;
    }
    return 0;
}

static bool read_month(scanner *text, int *out) {
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    *out = skip_word(text, "sept") ? 9 : read_name(text, months, CUT_COUNT_OF(months));
    return *out > 0;
}

static bool skip_gap(scanner *text) {
    const char *start = text->at;
    while (skip(text, ' ') || skip(text, ',') || skip(text, '.') || skip(text, '-') ||
           skip(text, '/'))
        continue;
    return text->at > start;
}

/* Only a year of four digits is sure not to be the day. */
static bool read_date_with_month_name(scanner *text, int64_t *out_us) {
    static const char *const days[] = {"monday", "tuesday",  "wednesday", "thursday",
                                       "friday", "saturday", "sunday"};
    if (read_name(text, days, CUT_COUNT_OF(days)) > 0) skip_gap(text);
    cut_date date = {0};
    bool is_month_first = read_month(text, &date.month);
    skip_gap(text);
    if (!read_number(text, 1, 2, &date.day)) return false;
    bool has_gap = skip_gap(text);
    if (is_month_first ? !has_gap : !read_month(text, &date.month)) return false;
    skip_gap(text);
    return read_number(text, 4, 4, &date.year) && date_to_us(date, out_us);
}

static bool read_any_clock(scanner *text, int64_t *time_us) {
    const int64_t hour_us = 3600 * CUT_SECOND_US;
    int64_t clock_us = 0;
    if (!read_clock(text, &clock_us)) return false;
    scanner after = *text;
    skip(&after, ' ');
    bool is_afternoon = skip_word(&after, "pm");
    if (is_afternoon || skip_word(&after, "am")) {
        if (clock_us < hour_us || clock_us >= 13 * hour_us) return false;
        clock_us = clock_us % (12 * hour_us) + (is_afternoon ? 12 * hour_us : 0);
        *text = after;
    }
    *time_us += clock_us;
    return true;
}

bool cut_timestamp_parse_written(const char *text, size_t size, cut_zone *zone, int64_t *out_us) {
    if (cut_timestamp_parse(text, size, zone, out_us)) return true;
    const scanner whole = {text, text + size};
    scanner rest = whole;
    if (!read_date(&rest, out_us)) {
        rest = whole;
        if (!read_date_with_month_name(&rest, out_us)) return false;
    }
    skip(&rest, ',');
    if ((skip(&rest, ' ') || skip(&rest, ':')) && !read_any_clock(&rest, out_us)) return false;
    if (rest.at == rest.end) {
        *out_us = cut_zone_to_utc(zone, *out_us);
    } else if (!skip_word(&rest, " gmt") && !read_offset(&rest, out_us)) {
        return false;
    }
    return rest.at == rest.end && cut_timestamp_fits(*out_us);
}

/* strptime has no %f, so the part of a format before that finds the fraction, whose digits then
 * take its place. The whole must be one call, since only within one does %p apply to %I. */
static const char *apply_format(const char *text, const char *format, struct tm *parts,
                                int64_t *fraction_us) {
    const char *fraction = strstr(format, "%f");
    if (!fraction) return strptime(text, format, parts);
    char *before = strndup(format, (size_t)(fraction - format));
    const char *digits = before ? strptime(text, before, &(struct tm){0}) : NULL;
    free(before);
    if (!digits) return NULL;
    scanner rest = {digits, digits + strlen(digits)};
    if (!read_fraction(&rest, fraction_us)) return NULL;
    size_t size = strlen(format) + (size_t)(rest.at - digits);
    char *whole = cut_alloc(size, 1);
    (void)snprintf(whole, size, "%.*s%.*s%s", (int)(fraction - format), format,
                   (int)(rest.at - digits), digits, fraction + 2);
    const char *end = strptime(text, whole, parts);
    free(whole);
    return end;
}

/* %Y would take the 24 of 1/2/24 for the year 24, which must be written 0024. */
static bool has_whole_year(const char *text, int year) {
    if (year >= 1000) return true;
    char digits[sizeof "-2147483648"];
    (void)snprintf(digits, sizeof digits, "%04d", year);
    return strstr(text, digits) != NULL;
}

bool cut_timestamp_parse_as(const char *text, size_t size, const char *format, cut_zone *zone,
                            int64_t *out_us) {
    char copy[LONGEST_TEXT + 1] = {0};
    if (size > LONGEST_TEXT) return false;
    memcpy(copy, text, size);
    struct tm parts = {.tm_year = 70, .tm_mday = 1};
    int64_t fraction_us = 0;
    if (apply_format(copy, format, &parts, &fraction_us) != copy + size) return false;
    /* %s takes any year, as from a count of milliseconds, whose microseconds would overflow. */
    if (parts.tm_year > 10000) return false;
    cut_date date = {parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday};
    if (!has_whole_year(copy, date.year) || !date_to_us(date, out_us)) return false;
    int64_t seconds = (parts.tm_hour * 60 + parts.tm_min) * 60 + parts.tm_sec - parts.tm_gmtoff;
    *out_us += seconds * CUT_SECOND_US + fraction_us;
    if (!strstr(format, "%z")) *out_us = cut_zone_to_utc(zone, *out_us);
    return cut_timestamp_fits(*out_us);
}

static void put_digits(uint32_t value, char *out) {
    uint64_t text = cut_eight_digits(value) | CUT_ASCII_ZEROS;
    memcpy(out, &text, sizeof text);
}

size_t cut_timestamp_format(int64_t time_us, char *out) {
    int64_t days = cut_floor_divide(time_us, CUT_DAY_US);
    cut_date date = cut_date_from_days(days);
    uint32_t seconds = (uint32_t)((time_us - days * CUT_DAY_US) / CUT_SECOND_US);
    uint32_t fraction = (uint32_t)((time_us - days * CUT_DAY_US) % CUT_SECOND_US);
    /* A zero digit holds the place of each separator. */
    put_digits((uint32_t)(date.year * 10000 + date.month * 10), out);
    put_digits((uint32_t)date.day * 1000000, out + 8);
    put_digits(seconds / 3600 * 1000000 + seconds / 60 % 60 * 1000 + seconds % 60, out + 11);
    out[4] = out[7] = '-';
    out[10] = 'T';
    out[13] = out[16] = ':';
    size_t size = 19;
    if (fraction > 0) {
        put_digits(fraction * 10, out + size);
        out[size] = '.';
        size += 7;
    }
    out[size++] = 'Z';
    out[size] = '\0';
    return size;
}
