/* engine/query/cut_range.h: the cuts that --from, --to and --every stand for. */
#ifndef CUT_ENGINE_QUERY_CUT_RANGE_H
#define CUT_ENGINE_QUERY_CUT_RANGE_H

#include "engine/query/request.h"

typedef struct {
    cut_instant from;
    int64_t from_clock_us; /* If that is local: the same text, read as if it were in UTC. */
    int64_t to_us;
    cut_cadence every;
} cut_range;

#define CUT_RANGE_NEEDS "a range of cuts needs all of --from, --to and --every, and no --cut"

cut_status cut_range_add_cuts(const cut_range *range, const cut_plan *plan, cut_times *out,
                              cut_error *err);

#endif
