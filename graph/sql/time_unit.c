#include "graph/sql/time_unit.h"

#include "base/calendar.h"
#include "base/memory.h"
#include "base/number_text.h"
#include "base/timestamp.h"

#include <math.h>
#include <strings.h>

#define WEEK_US (7 * CUT_DAY_US)
enum { MOST_MONTHS = 12 * 10000 };

static const cut_calendar_unit units[] = {
    {"microsecond", "us", 0, 1},
    {"millisecond", "ms", 0, 1000},
    {"second", "s", 0, CUT_SECOND_US},
    {"minute", "min", 0, 60 * CUT_SECOND_US},
    {"hour", "h", 0, 3600 * CUT_SECOND_US},
    {"day", "d", 0, CUT_DAY_US},
    {"week", "w", 0, WEEK_US},
    {"month", "mon", 1, 0},
    {"quarter", "quarter", 3, 0},
    {"year", "y", 12, 0},
};

static bool spells(cut_bytes word, const char *name) {
    size_t size = strlen(name);
    bool is_plural = size > 2 && word.size == size + 1 && (word.bytes[size] | 0x20) == 's';
    return (word.size == size || is_plural) && strncasecmp(word.bytes, name, size) == 0;
}

const cut_calendar_unit *cut_calendar_unit_find(cut_bytes word) {
    for (size_t i = 0; i < CUT_COUNT_OF(units); i++) {
        if (spells(word, units[i].name) || spells(word, units[i].letters)) return &units[i];
    }
    return NULL;
}

/* 1970 began on a Thursday. */
static int64_t head_start_us(const cut_calendar_unit *unit) {
    return unit->us == WEEK_US ? 3 * CUT_DAY_US : 0;
}

int64_t cut_calendar_unit_index(const cut_calendar_unit *unit, int64_t time_us) {
    if (unit->us > 0) return cut_floor_divide(time_us + head_start_us(unit), unit->us);
    cut_date date = cut_date_from_days(cut_floor_divide(time_us, CUT_DAY_US));
    return (date.year * 12 + date.month - 1) / unit->months;
}

int64_t cut_calendar_unit_start(const cut_calendar_unit *unit, int64_t index) {
    if (unit->us > 0) return index * unit->us - head_start_us(unit);
    int months = (int)(index * unit->months);
    return cut_days_from_date((cut_date){months / 12, months % 12 + 1, 1}) * CUT_DAY_US;
}

static cut_bytes take(const char **text, const char *allowed) {
    *text += strspn(*text, " ");
    cut_bytes taken = {*text, strspn(*text, allowed)};
    *text += taken.size;
    *text += strspn(*text, " ");
    return taken;
}

bool cut_interval_parse(const char *text, int64_t *months, int64_t *us) {
    do {
        cut_bytes number = take(&text, "+-.0123456789");
        const cut_calendar_unit *unit = cut_calendar_unit_find(
            take(&text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"));
        double count = 0;
        if (!unit || !cut_float_parse(number.bytes, number.size, &count)) return false;
        double more_months = count * (double)unit->months;
        double more_us = count * (double)unit->us;
        if (more_months != trunc(more_months) ||
            fabs((double)*months + more_months) > MOST_MONTHS ||
            fabs((double)*us + more_us) > (double)(CUT_LATEST_US - CUT_EARLIEST_US)) {
            return false;
        }
        *months += (int64_t)more_months;
        *us += llround(more_us);
    } while (*text);
    return true;
}
