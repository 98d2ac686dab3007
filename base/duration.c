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
    bool varies; /* In length, so it is refused; us is then the length to suggest. */
} time_unit;

static const time_unit units[] = {
    {"s", "second", CUT_SECOND_US, false},      {"m", "minute", 60 * CUT_SECOND_US, false},
    {"h", "hour", 3600 * CUT_SECOND_US, false}, {"d", "day", CUT_DAY_US, false},
    {"w", "week", 7 * CUT_DAY_US, false},       {"mo", "month", 30 * CUT_DAY_US, true},
    {"y", "year", 365 * CUT_DAY_US, true},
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

cut_status cut_duration_parse(const char *text, cut_duration *out, cut_error *err) {
    size_t digits = strspn(text, "0123456789");
    const time_unit *unit = find_unit(text + digits + strspn(text + digits, " "));
    if (digits == 0 || !unit) {
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "\"%.100s\" is not a duration; write a whole number and s, m (minutes), h, "
                        "d or w, such as 36h, or 90 days for three months",
                        text);
    }
    int64_t count = strtoll(text, NULL, 10);
    if (count == 0) {
        return CUT_FAIL(err, CUT_BAD_REQUEST, "the duration \"%.100s\" must be above zero", text);
    }
    if (count > (CUT_LATEST_US - CUT_EARLIEST_US) / unit->us) {
        return CUT_FAIL(err, CUT_BAD_REQUEST, "the duration \"%.100s\" is over 9,999 years", text);
    }
    if (unit->varies) {
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "\"%.100s\": months and years vary in length; write %" PRId64 " days", text,
                        count * unit->us / CUT_DAY_US);
    }
    out->us = count * unit->us;
    (void)snprintf(out->spelling, sizeof out->spelling, "%" PRId64 "%s", count, unit->letters);
    return CUT_OK;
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
