/* discover/time_types.c: which columns hold times, how they are written, and their range. */
#include "base/number_text.h"
#include "base/timestamp.h"
#include "discover/profile.h"
#include "discover/steps.h"
#include "discover/words.h"

#include <math.h>

/* In seconds: the years 1973 to 2103. No number is within these in two units. */
#define EARLIEST_EPOCH 1e8
#define LATEST_EPOCH 4.2e9

typedef struct {
    const char *name, *meaning;
    double per_second;
} epoch_unit;

static const epoch_unit units[] = {{"s", "seconds", 1},
                                   {"ms", "milliseconds", 1e3},
                                   {"us", "microseconds", 1e6},
                                   {"ns", "nanoseconds", 1e9}};
static const epoch_unit days = {"d", "days", 1.0 / 86400};

typedef struct {
    int64_t items[CUT_SKETCH_SLOTS];
    size_t count;
} time_sample;

static int by_time(const void *left, const void *right) {
    return (*(const int64_t *)left > *(const int64_t *)right) -
           (*(const int64_t *)left < *(const int64_t *)right);
}

void cut_sort_numbers(int64_t *numbers, size_t count) {
    qsort(numbers, count, sizeof *numbers, by_time);
}

/* A few wrong dates, or dates to come, must not draw the cut away from the rest. */
cut_value_range cut_range_of_times(int64_t *times_us, size_t count, int64_t latest_us) {
    cut_sort_numbers(times_us, count);
    int64_t now_us = cut_now_us();
    size_t end = count;
    while (end > 1 && times_us[end - 1] > now_us) end--;
    int64_t reach_us = times_us[end - 1 - end / 10] - times_us[end / 10];
    size_t first = 0;
    while (times_us[first] < times_us[end / 10] - reach_us) first++;
    int64_t bound_us = CUT_MIN(times_us[end - 1 - end / 10] + reach_us / 2, now_us);
    while (end > first + 1 && times_us[end - 1] > bound_us) end--;
    return (cut_value_range){times_us[first], times_us[count / 2],
                             latest_us <= bound_us ? latest_us
                                                   : CUT_MIN(times_us[end - 1], now_us)};
}

static cut_value_range range_of(time_sample *times, int64_t latest_us) {
    if (times->count == 0) times->items[times->count++] = latest_us;
    return cut_range_of_times(times->items, times->count, latest_us);
}

static cut_value_range range_in_spelling(const cut_profile *profile, int spelling) {
    time_sample times = {0};
    for (const cut_example *each = profile->sketch; each < profile->sketch + CUT_SKETCH_SLOTS;
         each++)
        times.count +=
            cut_spelling_parse(spelling, cut_bytes_of_text(each->text), &times.items[times.count]);
    return range_of(&times, cut_latest_dates_newest(&profile->latest[spelling]));
}

static bool choose_spelling(cut_found_table *table, cut_found_column *column,
                            const cut_profile *profile, cut_arena *arena) {
    int best = CUT_ISO_SPELLING;
    for (int spelling = 0; spelling < CUT_TIME_SPELLINGS; spelling++) {
        if (profile->times[spelling] > profile->times[best]) best = spelling;
    }
    size_t misses = profile->values - profile->times[best];
    if (misses * 20 > profile->values) return false;
    if (best != CUT_ISO_SPELLING)
        column->format = cut_arena_printf(arena, "%s", cut_spelling_format(best).text);
    int swapped = cut_spelling_swapped(best);
    if (swapped >= 0 && profile->times[swapped] == profile->times[best]) {
        column->other_format = cut_arena_printf(arena, "%s", cut_spelling_format(swapped).text);
        column->other_range = range_in_spelling(profile, swapped);
    }
    if (column->format && strstr(column->format, "%y"))
        CUT_DOUBT(arena, column->remarks,
                  "the last part of the date in %s is taken as a year from 1969 to 2068",
                  column->example);
    table->quarantines |= misses > 0;
    if (misses > 0)
        CUT_DOUBT(arena, column->remarks,
                  "%zu of its %zu values are not times like the rest, so their records are "
                  "quarantined; `cutline rejects` lists them",
                  misses, profile->values);
    column->range = range_in_spelling(profile, best);
    return true;
}

static bool parse_compact_date(double number, int64_t *out_us) {
    char text[CUT_NUMBER_TEXT_BYTES];
    return number >= 19000101 && number <= 99991231 &&
           cut_timestamp_parse_as(text, cut_int_format((int64_t)number, text), "%Y%m%d", NULL,
                                  out_us);
}

static bool choose_compact_date(cut_found_column *column, const cut_profile *profile) {
    int64_t latest_us = 0;
    if (profile->with_point > 0 || !parse_compact_date(profile->least, &latest_us) ||
        !parse_compact_date(profile->greatest, &latest_us))
        return false;
    time_sample times = {0};
    for (const cut_example *each = profile->sketch; each < profile->sketch + CUT_SKETCH_SLOTS;
         each++) {
        if (each->hash &&
            !parse_compact_date(strtod(each->text, NULL), &times.items[times.count++]))
            return false;
    }
    column->format = "%Y%m%d";
    column->range = range_of(&times, latest_us);
    return true;
}

/* To the second below, since a double may have rounded it up. */
static int64_t epoch_to_us(double number, const epoch_unit *unit) {
    return (int64_t)(number / unit->per_second) * CUT_SECOND_US;
}

static void take_as_epoch(cut_found_column *column, const cut_profile *profile,
                          const epoch_unit *unit, cut_arena *arena) {
    time_sample times = {0};
    for (const cut_example *each = profile->sketch; each < profile->sketch + CUT_SKETCH_SLOTS;
         each++) {
        if (each->hash) times.items[times.count++] = epoch_to_us(strtod(each->text, NULL), unit);
    }
    column->unit = unit->name;
    column->range = range_of(&times, epoch_to_us(profile->greatest, unit));
    CUT_DOUBT(arena, column->remarks,
              "is taken as %s since 1970, which puts it from %.10s to %.10s; if that is wrong, "
              "change its `unit` or its type",
              unit->meaning, cut_time_text_of(epoch_to_us(profile->least, unit)).text,
              cut_time_text_of(epoch_to_us(profile->greatest, unit)).text);
}

static bool choose_epoch(cut_found_column *column, const cut_profile *profile, cut_arena *arena) {
    for (const epoch_unit *unit = units; unit < units + CUT_COUNT_OF(units); unit++) {
        if (profile->least < EARLIEST_EPOCH * unit->per_second ||
            profile->greatest > LATEST_EPOCH * unit->per_second)
            continue;
        if (cut_name_is_time(column->name) && !cut_name_is_identifier(column->name)) {
            take_as_epoch(column, profile, unit, arena);
            return true;
        }
        if (!cut_name_is_identifier(column->name) && !cut_name_is_measure(column->name))
            CUT_DOUBT(arena, column->remarks,
                      "is not read as a time, but may be %s since 1970; if so, write {type: "
                      "timestamp, unit: %s}",
                      unit->meaning, unit->name);
    }
    return false;
}

/* With no schema, Debezium's dates are counts of days. The latest must be from 1989 to 2103. */
static bool choose_days(const cut_found_table *table, cut_found_column *column,
                        const cut_profile *profile, cut_arena *arena) {
    if (!table->envelope || column->has_schema || profile->with_point > 0 ||
        !cut_name_is_time(column->name) || cut_name_is_identifier(column->name) ||
        profile->greatest < 7000 || profile->least < -30000 ||
        profile->greatest > LATEST_EPOCH * days.per_second)
        return false;
    take_as_epoch(column, profile, &days, arena);
    return true;
}

bool cut_choose_time_reading(cut_found_table *table, cut_found_column *column,
                             const cut_profile *profile, cut_arena *arena) {
    if (profile->numbers < profile->values) return choose_spelling(table, column, profile, arena);
    if (profile->codes > 0) return false;
    return (cut_name_is_time(column->name) && choose_compact_date(column, profile)) ||
           choose_epoch(column, profile, arena) || choose_days(table, column, profile, arena);
}

bool cut_read_found_time(const cut_found_column *column, cut_bytes text, int64_t *out_us) {
    text = cut_bytes_trim(text);
    if (column->format)
        return cut_timestamp_parse_as(text.bytes, text.size, column->format, NULL, out_us);
    if (!column->unit) return cut_spelling_parse(CUT_ISO_SPELLING, text, out_us);
    const epoch_unit *unit = &days;
    for (size_t i = 0; i < CUT_COUNT_OF(units); i++) {
        if (units[i].name == column->unit) unit = &units[i];
    }
    double number = 0;
    if (!cut_float_parse(text.bytes, text.size, &number) ||
        !(fabs(number) <= LATEST_EPOCH * unit->per_second))
        return false;
    *out_us = epoch_to_us(number, unit);
    return true;
}

static bool is_day_first(const char *format) { return format[1] == 'd'; }

/* A column whose dates could be only one way, and are written with the same marks. */
static const cut_found_column *find_witness(const cut_found_table *table, const char *format) {
    CUT_EACH(column, table->columns) {
        if (column->format && !column->other_format && column->format[2] == format[2] &&
            strchr("dm", column->format[1]) && strchr("dm", column->format[4]))
            return column;
    }
    return NULL;
}

static void settle_order(cut_found_schema *schema, const cut_found_table *table,
                         cut_found_column *column) {
    const cut_found_column *witness = find_witness(table, column->format);
    for (size_t i = 0; !witness && i < schema->tables.count; i++) {
        table = schema->tables.items[i];
        witness = find_witness(table, column->format);
    }
    if (witness && is_day_first(witness->format) != is_day_first(column->format)) {
        const char *format = column->other_format;
        column->other_format = column->format;
        column->format = format;
        column->range = column->other_range;
    }
    CUT_REMARK(
        schema->arena, column->remarks, witness ? CUT_MINOR_DOUBT : CUT_GRAVE_DOUBT,
        "%s may have the day or the month first, and is read with the %s first%s; if that is "
        "wrong, change its `format` to \"%s\"",
        column->example, is_day_first(column->format) ? "day" : "month",
        witness ? cut_arena_printf(schema->arena, ", as %s.%s is", table->name, witness->name) : "",
        column->other_format);
}

void cut_settle_date_orders(cut_found_schema *schema) {
    CUT_EACH(table, schema->tables) {
        CUT_EACH(column, (*table)->columns) {
            if (column->format && column->other_format) settle_order(schema, *table, column);
        }
    }
}
