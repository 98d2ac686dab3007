/* base/log_place.h: where an event lies in a change stream. */
#ifndef CUT_BASE_LOG_PLACE_H
#define CUT_BASE_LOG_PLACE_H

#include "base/memory.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t stream, position;
    int64_t time_us; /* At which the connector sent it. */
} cut_log_place;
typedef CUT_LIST(cut_log_place) cut_log_places;

/* Only times can order the events of different streams. */
static inline bool cut_log_place_precedes(cut_log_place a, cut_log_place b) {
    return a.stream == b.stream ? a.position < b.position : a.time_us < b.time_us;
}

static inline bool cut_log_places_are_one(cut_log_place a, cut_log_place b) {
    return a.stream == b.stream && a.position == b.position;
}

#endif
