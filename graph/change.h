/* graph/change.h: the value of CUT_COLUMN_CHANGE, which says what a source told of a record beside
 * its columns. Its low bits are flags. Above them is the time at which a change stream's connector
 * sent the record, where that is known. */
#ifndef CUT_GRAPH_CHANGE_H
#define CUT_GRAPH_CHANGE_H

#include "base/calendar.h"

#include <stdbool.h>
#include <stddef.h>

enum {
    CUT_CHANGE_DELETES = 1, /* The only one outside a change stream, and in stores of format 1. */
    CUT_CHANGE_IS_TOMBSTONE = 2,
    CUT_CHANGE_HAS_PLACEHOLDER = 4,
    CUT_CHANGE_MOVES = 8, /* It is the delete or the create that a change of primary key became. */
    CUT_CHANGE_HAS_TIME = 16,
    CUT_CHANGE_FLAG_BITS = 5,
};

static inline int64_t cut_change_at(int64_t time_us) {
    return time_us * (1 << CUT_CHANGE_FLAG_BITS) + CUT_CHANGE_HAS_TIME;
}

static inline int64_t cut_change_time(int64_t change, int64_t otherwise_us) {
    return change & CUT_CHANGE_HAS_TIME ? change >> CUT_CHANGE_FLAG_BITS : otherwise_us;
}

/* A version is in whole milliseconds. The rest of a connector's time only orders its events. */
static inline int64_t cut_version_at(int64_t time_us) {
    return cut_floor_divide(time_us, 1000) * 1000;
}

/* Format 1 had no flag for that, and no time. */
static inline bool cut_change_may_have_placeholder(int64_t change) {
    return !(change & CUT_CHANGE_DELETES) &&
           (change & (CUT_CHANGE_HAS_PLACEHOLDER | CUT_CHANGE_HAS_TIME)) != CUT_CHANGE_HAS_TIME;
}

/* A node that holds events has none of those. Its rows have a revision instead, which is 0 until
 * an event has had a second record. A row with CUT_CHANGE_RETRACTS takes back the one that has its
 * place in the source and its revision, and is like it in all else. */
enum { CUT_CHANGE_RETRACTS = 1, CUT_CHANGE_NEXT_REVISION = 2 };

/* In the versions that readers see, the column is 0, unless a placeholder stands for a value that
 * they need and that is not stored. It then has the number of that value's field. It is
 * CUT_CHANGE_IS_BAD if an expression fails on a value that was filled in. */
enum { CUT_CHANGE_IS_BAD = 1 };

static inline int64_t cut_change_lacking(size_t field) {
    return (int64_t)field << CUT_CHANGE_FLAG_BITS | CUT_CHANGE_HAS_PLACEHOLDER;
}
static inline size_t cut_change_lacked_field(int64_t change) {
    return (size_t)(change >> CUT_CHANGE_FLAG_BITS);
}

#endif
