#include "base/duration.h"

#include "base/memory.h"
#include "base/timestamp.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const char *letters, *word;
    int64_t us;
    int64_t months; /* If it has some, its length varies, and us is only a usual one. */
} time_unit;

static const time_unit units[] = {
    {"s", "second", CUT_SECOND_US, 0},      {"m", "minute", 60 * CUT_SECOND_US, 0},
    {"h", "hour", 3600 * CUT_SECOND_US, 0}, {"d", "day", CUT_DAY_US, 0},
    {"w", "week", 7 * CUT_DAY_US, 0},       {"mo", "month", 30 * CUT_DAY_US, 1},
    {"y", "year", 365 * CUT_DAY_US, 12},
};

/* Letters keep their case, since 6M is months to some people and minutes to others. */
static const time_unit *find_unit(const char *text) {
    for (size_t i = 0; i < CUT_COUNT_OF(units); i++) {
        if (strcmp(text, units[i].letters) == 0) return &units[i];
        size_t size = strlen(units[i].word);
        if (strncasecmp(text, units[i].word, size) != 0) continue;
        if (text[size] == '\0' || strcasecmp(text + size, "s") == 0) return &units[i];
    }
    return NULL;
}

/* units_to_name lists them, for a text that has none. */
static cut_status parse(const char *text, const char *units_to_name, cut_cadence *out,
                        cut_error *err) {
    size_t digits = strspn(text, "0123456789");
    const time_unit *unit = find_unit(text + digits + strspn(text + digits, " "));
    if (digits == 0 || !unit) {
        return CUT_FAIL(
            err, CUT_BAD_REQUEST,
            "\"%.100s\" is not a duration; write a whole number and s, m (minutes), h, %s", text,
            units_to_name);
    }
    int64_t count = strtoll(text, NULL, 10);
    if (count == 0) {
        return CUT_FAIL(err, CUT_BAD_REQUEST, "the duration \"%.100s\" must be above zero", text);
    }
    if (count > (CUT_LATEST_US - CUT_EARLIEST_US) / unit->us) {
        return CUT_FAIL(err, CUT_BAD_REQUEST, "the duration \"%.100s\" is over 9,999 years", text);
    }
    *out = (cut_cadence){{.us = count * unit->us}, count * unit->months};
    (void)snprintf(out->duration.spelling, sizeof out->duration.spelling, "%" PRId64 "%s", count,
                   unit->letters);
    return CUT_OK;
}

cut_status cut_duration_parse(const char *text, cut_duration *out, cut_error *err) {
    cut_cadence parsed;
    cut_status status =
        parse(text, "d or w, such as 36h, or 90 days for three months", &parsed, err);
    if (status != CUT_OK) return status;
    if (parsed.months > 0) {
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "\"%.100s\": months and years vary in length; write %" PRId64 " days", text,
                        parsed.duration.us / CUT_DAY_US);
    }
    *out = parsed.duration;
    return CUT_OK;
}

cut_status cut_cadence_parse(const char *text, cut_cadence *out, cut_error *err) {
    return parse(text, "d, w, mo (months) or y, such as 36h or 3mo", out, err);
}

cut_duration cut_duration_of(int64_t us) {
    static const int64_t seconds[] = {86400, 3600, 60, 1};
    size_t unit = 0;
    while (us / CUT_SECOND_US % seconds[unit] != 0) unit++;
    cut_duration duration = {.us = us};
    (void)snprintf(duration.spelling, sizeof duration.spelling, "%ld%c",
                   (long)(us / CUT_SECOND_US / seconds[unit]), "dhms"[unit]);
    return duration;
}
