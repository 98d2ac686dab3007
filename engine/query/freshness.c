#include "engine/query/freshness.h"

#include "base/duration.h"
#include "base/memory.h"
#include "base/number_text.h"
#include "base/value_text.h"

#include <math.h>
#include <string.h>

double cut_age_seconds(int64_t age_us) { return ceil((double)age_us / 1e3) / 1e3; }

void cut_freshness_add(cut_freshness *whole, cut_freshness part) {
    whole->watermark_us = CUT_MIN(whole->watermark_us, part.watermark_us);
    whole->age_us = CUT_MAX(whole->age_us, part.age_us);
}

cut_status cut_freshness_check(cut_freshness freshness, cut_freshness_need need, cut_error *err) {
    if (freshness.age_us == CUT_NOT_CAUGHT_UP && need.max_age_us > 0)
        return CUT_FAIL(err, CUT_IO,
                        "the service is still catching up with its sources, so its age is unknown; "
                        "wait for that");
    if (freshness.age_us == CUT_NOT_CAUGHT_UP && !need.takes_stale)
        return CUT_FAIL(err, CUT_IO,
                        "the service is still catching up with its sources, so it lacks records; "
                        "wait for that, or read what is there with --stale");
    if (need.max_age_us == 0 || freshness.age_us <= need.max_age_us) return CUT_OK;
    return CUT_FAIL(
        err, CUT_IO,
        "the service was last up to date with its sources %.3f seconds ago, and the "
        "greatest age allowed is %g; see `cutline status` for a node that lags or has stalled",
        cut_age_seconds(freshness.age_us), (double)need.max_age_us / 1e6);
}

cut_status cut_max_age_parse(const char *text, int64_t *out_us, cut_error *err) {
    double seconds = 0;
    cut_duration duration;
    if (cut_float_parse(text, strlen(text), &seconds) && seconds >= 0.001 && seconds <= 1e9) {
        *out_us = llround(seconds * 1e3) * 1000;
    } else if (cut_duration_parse(text, &duration, err) == CUT_OK) {
        *out_us = duration.us;
    } else {
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "%s is not an age; write a number of seconds from 0.001, or a duration "
                        "such as 5m",
                        cut_quote(cut_bytes_of_text(text)).text);
    }
    return CUT_OK;
}

json_t *cut_json_age(int64_t age_us) {
    return age_us == CUT_NOT_CAUGHT_UP ? json_null() : json_real(cut_age_seconds(age_us));
}
