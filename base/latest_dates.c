#include "base/latest_dates.h"

#include "base/timestamp.h"

#include <string.h>

#define SHORTEST_BREAK_US (30 * CUT_DAY_US)
/* A handful of dates say little about what is usual, so only a wrong year stands out. */
#define SHORTEST_BREAK_AFTER_FEW_US (300 * CUT_DAY_US)

void cut_latest_dates_add(cut_latest_dates *dates, int64_t time_us) {
    if (time_us <= cut_latest_dates_floor(dates)) return;
    int64_t *times_us = dates->times_us;
    size_t place = 0;
    while (place < dates->count && times_us[place] > time_us) place++;
    if (place < dates->count && times_us[place] == time_us) return;
    dates->count = CUT_MIN(dates->count + 1, CUT_LATEST_DATES);
    memmove(times_us + place + 1, times_us + place, (dates->count - 1 - place) * sizeof *times_us);
    times_us[place] = time_us;
}

void cut_latest_dates_merge(cut_latest_dates *into, const cut_latest_dates *from) {
    for (size_t i = 0; i < from->count; i++) cut_latest_dates_add(into, from->times_us[i]);
}

static bool follow_a_break(const cut_latest_dates *dates, size_t outliers) {
    if (dates->count < 2 * outliers) return false;
    size_t usual = CUT_MIN(dates->count - outliers, CUT_USUAL_DATES);
    const int64_t *before_us = dates->times_us + outliers;
    int64_t gap_us = dates->times_us[outliers - 1] - before_us[0];
    return gap_us > (usual == CUT_USUAL_DATES ? SHORTEST_BREAK_US : SHORTEST_BREAK_AFTER_FEW_US) &&
           gap_us > 2 * (before_us[0] - before_us[usual - 1]);
}

int64_t cut_latest_dates_newest(const cut_latest_dates *dates) {
    size_t outliers = CUT_MOST_OUTLIERS;
    while (outliers > 0 && !follow_a_break(dates, outliers)) outliers--;
    return dates->count > 0 ? dates->times_us[outliers] : INT64_MIN;
}
