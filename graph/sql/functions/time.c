/* Functions of timestamps, all in UTC. */
#include "base/calendar.h"
#include "base/memory.h"
#include "base/suggest.h"
#include "base/timestamp.h"
#include "graph/sql/function.h"
#include "graph/sql/time_unit.h"

#include <ctype.h>

/* The first argument, which must be a quoted word, in lower case; else "". */
static const char *first_word(const cut_expression *call, cut_arena *arena) {
    const cut_expression *first = call->arguments[0];
    if (!cut_expression_is_constant(first) || first->is_null) return "";
    char *word = cut_arena_copy(arena, first->value.string->bytes, first->value.string->size);
    for (char *at = word; *at; at++) *at = (char)tolower((unsigned char)*at);
    return word;
}

static cut_status prepare_unit(cut_expression *call, cut_arena *arena, cut_error *err) {
    call->prepared = cut_calendar_unit_find(cut_bytes_of_text(first_word(call, arena)));
    if (call->prepared) return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_REQUEST,
                    "%s needs a unit in quotes first: 'microsecond', 'millisecond', "
                    "'second', 'minute', 'hour', 'day', 'week', 'month', 'quarter' or 'year'",
                    call->function->name);
}

static bool truncate_to(cut_call *call, const cut_cell *in, cut_cell *out) {
    const cut_calendar_unit *unit = call->expression->prepared;
    out->integer = cut_calendar_unit_start(unit, cut_calendar_unit_index(unit, in[1].integer));
    return true;
}

static bool difference(cut_call *call, const cut_cell *in, cut_cell *out) {
    const cut_calendar_unit *unit = call->expression->prepared;
    out->integer =
        cut_calendar_unit_index(unit, in[2].integer) - cut_calendar_unit_index(unit, in[1].integer);
    return true;
}

static bool epoch(cut_call *call, const cut_cell *in, cut_cell *out) {
    (void)call;
    out->real = (double)in[0].integer / (double)CUT_SECOND_US;
    return true;
}

/* A day that the new month lacks becomes its last. */
static bool shift(cut_call *call, const cut_cell *in, cut_cell *out) {
    int64_t months = in[1].integer;
    out->integer =
        (months != 0 ? cut_add_months(in[0].integer, months) : in[0].integer) + in[2].integer;
    return cut_timestamp_fits(out->integer) ||
           cut_call_fail(call, "the timestamp leaves the years 1 to 9999");
}

typedef enum {
    YEAR,
    QUARTER,
    MONTH,
    DAY,
    DOY,
    DOW,
    ISODOW,
    WEEK,
    ISOYEAR,
    HOUR,
    MINUTE,
    SECOND,
    MILLISECOND,
    MICROSECOND
} part;
static const char *const part_names[] = {"year",   "quarter", "month",       "day",         "doy",
                                         "dow",    "isodow",  "week",        "isoyear",     "hour",
                                         "minute", "second",  "millisecond", "microsecond", NULL};

static cut_status prepare_part(cut_expression *call, cut_arena *arena, cut_error *err) {
    const char *word = first_word(call, arena);
    const cut_calendar_unit *unit = cut_calendar_unit_find(cut_bytes_of_text(word));
    int index = cut_choose("part of a date", unit ? unit->name : word, part_names, err);
    if (index < 0) return CUT_BAD_REQUEST;
    call->prepared = &part_names[index];
    return CUT_OK;
}

static int64_t part_of_date(part wanted, int64_t days) {
    int64_t since_monday = days + 3 - cut_floor_divide(days + 3, 7) * 7;
    /* An ISO week belongs to the year of its Thursday. */
    if (wanted == WEEK || wanted == ISOYEAR) days += 3 - since_monday;
    cut_date date = cut_date_from_days(days);
    int64_t since_new_year = days - cut_days_from_date((cut_date){date.year, 1, 1});
    switch (wanted) {
    case QUARTER: return (date.month + 2) / 3;
    case MONTH: return date.month;
    case DAY: return date.day;
    case DOY: return since_new_year + 1;
    case DOW: return (since_monday + 1) % 7;
    case ISODOW: return since_monday + 1;
    case WEEK: return since_new_year / 7 + 1;
    default: return date.year;
    }
}

static bool extract(cut_call *call, const cut_cell *in, cut_cell *out) {
    part wanted = (part)((const char *const *)call->expression->prepared - part_names);
    int64_t days = cut_floor_divide(in[1].integer, CUT_DAY_US);
    int64_t in_day_us = in[1].integer - days * CUT_DAY_US;
    int64_t in_minute_us = in_day_us % (60 * CUT_SECOND_US);
    switch (wanted) {
    case HOUR: out->integer = in_day_us / (3600 * CUT_SECOND_US); break;
    case MINUTE: out->integer = in_day_us / (60 * CUT_SECOND_US) % 60; break;
    case SECOND: out->integer = in_minute_us / CUT_SECOND_US; break;
    case MILLISECOND: out->integer = in_minute_us / 1000; break;
    case MICROSECOND: out->integer = in_minute_us; break;
    default: out->integer = part_of_date(wanted, days);
    }
    return true;
}

const cut_function cut_time_functions[] = {
    {"+ interval", "tii>t", .each_row = shift},
    {"epoch", "t>f", .each_row = epoch},
    {"date_trunc", "st>t", truncate_to, .prepare = prepare_unit},
    {"datediff", "stt>i", difference, .prepare = prepare_unit},
    {"extract", "st>i", extract, .prepare = prepare_part},
    {0},
};
