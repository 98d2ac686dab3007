/* engine/query/freshness.h: how up to date a service's answer is, and how up to date it must be. */
#ifndef CUT_ENGINE_QUERY_FRESHNESS_H
#define CUT_ENGINE_QUERY_FRESHNESS_H

#include "base/error.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#define CUT_NOT_CAUGHT_UP INT64_MAX

typedef struct {
    int64_t watermark_us; /* The graph's; or INT64_MIN. */
    /* The answer has every record that its sources had this long ago; or CUT_NOT_CAUGHT_UP. It goes
     * by the clock and not by event time, so a source with no news does not add to it. */
    int64_t age_us;
} cut_freshness;

/* Of an answer that has no parts yet. */
#define CUT_FRESHNESS_OF_NOTHING ((cut_freshness){INT64_MAX, 0})

/* An answer is as fresh as the stalest of its parts. */
void cut_freshness_add(cut_freshness *whole, cut_freshness part);

/* Zeroed, it takes any answer from a service that has caught up. */
typedef struct {
    bool takes_stale;   /* The service need not have caught up. */
    int64_t max_age_us; /* Or 0. */
} cut_freshness_need;

/* What a service must know of an answer besides its rows, or of a failure besides its message. */
typedef struct {
    cut_freshness freshness;
    bool is_unavailable; /* There was no view that was fresh enough. */
    bool is_busy;        /* There was no memory to spare. */
} cut_answer_outcome;

/* A refusal is CUT_IO. */
cut_status cut_freshness_check(cut_freshness freshness, cut_freshness_need need, cut_error *err);
/* text is a number of seconds or a duration. */
cut_status cut_max_age_parse(const char *text, int64_t *out_us, cut_error *err);
double cut_age_seconds(int64_t age_us); /* Rounded up to a thousandth. */
json_t *cut_json_age(int64_t age_us);   /* The same; or null. */

#endif
