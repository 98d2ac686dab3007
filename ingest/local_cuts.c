#include "ingest/local_cuts.h"

cut_status cut_local_cuts_open(const cut_plan *plan, cut_zone **out, cut_error *err) {
    *out = NULL;
    const char *name = NULL;
    /* Where the graph has no one zone, any will do to notice a cut that needs it. */
    if (cut_plan_cut_zone(plan, &name, err) != CUT_OK) name = "UTC";
    return name ? cut_zone_open(name, out, err) : CUT_OK;
}

cut_status cut_local_cuts_check(const cut_plan *plan, const cut_zone *zone, cut_error *err) {
    const char *name = NULL;
    return cut_zone_was_used(zone) ? cut_plan_cut_zone(plan, &name, err) : CUT_OK;
}
