/* base/latest_dates.h: the latest few distinct event times of a set of records, and which of them a
 * watermark may believe. They depend on the set alone: not on its order, nor on repeats, nor on
 * how it was split and merged. */
#ifndef CUT_BASE_LATEST_DATES_H
#define CUT_BASE_LATEST_DATES_H

#include "base/stream.h"

/* Up to two dates may be outliers, and those before them say what is usual. */
enum { CUT_MOST_OUTLIERS = 2, CUT_USUAL_DATES = CUT_LATEST_DATES - CUT_MOST_OUTLIERS };

/* Only a later time than this can change them. */
static inline int64_t cut_latest_dates_floor(const cut_latest_dates *dates) {
    return dates->count == CUT_LATEST_DATES ? dates->times_us[CUT_LATEST_DATES - 1] : INT64_MIN;
}

void cut_latest_dates_add(cut_latest_dates *dates, int64_t time_us); /* Ignores INT64_MIN. */
void cut_latest_dates_merge(cut_latest_dates *into, const cut_latest_dates *from);
/* The latest that is no outlier, as docs/time.md defines it; INT64_MIN if there are none. */
int64_t cut_latest_dates_newest(const cut_latest_dates *dates);

#endif
