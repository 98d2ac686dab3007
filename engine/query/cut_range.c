#include "engine/query/cut_range.h"

#include "base/calendar.h"
#include "base/timestamp.h"
#include "engine/eval/row_consumer.h"
#include "ingest/local_cuts.h"

static bool is_in_days(const cut_duration *step) {
    return strchr("dw", step->spelling[strlen(step->spelling) - 1]) && step->us % CUT_DAY_US == 0;
}

/* Each is counted from the first, so that cuts return to the 31st after a shorter month. */
static cut_status add_months(const cut_range *range, const cut_plan *plan, cut_times *out,
                             cut_error *err) {
    if (plan->zone_conflict)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "a month could begin in either of two zones, since %s; give the graph a "
                        "`timezone`",
                        plan->zone_conflict);
    cut_zone *zone = NULL;
    cut_status status = cut_local_cuts_open(plan, &zone, err);
    cut_instant from = range->from;
    int64_t clock_us = from.is_local ? range->from_clock_us : cut_zone_to_local(zone, from.us);
    for (int64_t cut_us = from.us, count = 1; cut_us <= range->to_us; count++) {
        CUT_PUSH(*out, cut_us);
        int64_t next_us = cut_add_months(clock_us, count * range->every.months);
        cut_us = cut_timestamp_fits(next_us) ? cut_zone_to_utc(zone, next_us) : INT64_MAX;
    }
    cut_zone_free(zone);
    return status;
}

/* Days from a local time are those of the calendar. Cuts that slid an hour past midnight with
 * daylight saving would show the features a whole day of rows that have only a date. */
cut_status cut_range_add_cuts(const cut_range *range, const cut_plan *plan, cut_times *out,
                              cut_error *err) {
    if (range->to_us < range->from.us)
        return CUT_FAIL(err, CUT_BAD_REQUEST, "--to is before --from; swap them");
    if (range->every.months > 0) return add_months(range, plan, out, err);
    cut_zone *zone = NULL;
    cut_status status = range->from.is_local && is_in_days(&range->every.duration)
                            ? cut_local_cuts_open(plan, &zone, err)
                            : CUT_OK;
    for (int64_t clock_us = zone ? range->from_clock_us : range->from.us;
         cut_zone_to_utc(zone, clock_us) <= range->to_us && out->count <= CUT_MOST_CUTS;
         clock_us += range->every.duration.us)
        CUT_PUSH(*out, cut_zone_to_utc(zone, clock_us));
    cut_zone_free(zone);
    return status;
}
