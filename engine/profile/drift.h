/* engine/profile/drift.h: compares a small sample's features, and its edges' match rates, at two
 * cuts. Both are computed from the store as it is now, so no baseline has to be kept. */
#ifndef CUT_ENGINE_PROFILE_DRIFT_H
#define CUT_ENGINE_PROFILE_DRIFT_H

#include "engine/query/request.h"

#include <jansson.h>

enum { CUT_MOST_WATCHED_FEATURES = 2000 };

/* The baseline's cut: a fixed one, or one that stays some time behind the present. */
typedef struct {
    int64_t lag_us; /* 0 for a fixed one. */
    int64_t cut_us;
} cut_drift_baseline;

/* An event graph has the day up to its newest event in the place of now_us.
 * The sample is one of *parts equal parts of the entities. That starts at 0, and is adjusted to
 * their number, so keep it between calls. The caller owns *out, which is NULL on failure. */
cut_status cut_measure_drift(cut_view *view, int64_t now_us, cut_drift_baseline baseline,
                             uint32_t *parts, const cut_observer *observer, json_t **out,
                             cut_error *err);

#endif
