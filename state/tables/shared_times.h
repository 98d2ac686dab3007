/* state/tables/shared_times.h: finds the times at which one run of a long key may repeat a row of
 * another. It reads only where the runs overlap, and there little but the times. */
#ifndef CUT_STATE_TABLES_SHARED_TIMES_H
#define CUT_STATE_TABLES_SHARED_TIMES_H

#include "state/tables/reader.h"

typedef struct cut_shared_times cut_shared_times;

typedef struct {
    int64_t first_us, last_us;
} cut_time_stretch;

/* Borrows key. It looks only within a stretch. */
cut_shared_times *cut_shared_times_new(const cut_long_key *key, cut_time_stretch within);
/* Gives the next stretch that starts and ends with such a time, and has few rows between one and
 * the next. At the end, its first_us is INT64_MAX. */
cut_status cut_shared_times_next(cut_shared_times *search, cut_time_stretch *out, cut_error *err);
void cut_shared_times_free(cut_shared_times *search);

#endif
