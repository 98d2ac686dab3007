#include "engine/inspect/report_cuts.h"

#include "base/json.h"
#include "base/timestamp.h"

#define LONGEST_USUAL_PAUSE_US (7 * CUT_DAY_US)

static int64_t start_of_day(int64_t time_us) {
    return time_us - (time_us % CUT_DAY_US + CUT_DAY_US) % CUT_DAY_US;
}

/* INT64_MIN if no node has dates. A lookup may be kept up to date when the rest is not. */
static int64_t find_newest(const cut_store *store, cut_audience audience) {
    int64_t newest_us = INT64_MIN;
    CUT_EACH(node, cut_store_plan(store)->nodes) {
        if ((*node)->role != CUT_LOOKED_UP && cut_sees_node(audience, *node))
            newest_us = CUT_MAX(newest_us, cut_store_node_state(store, *node)->newest_us);
    }
    return newest_us;
}

/* INT64_MAX if no label is asked for. */
static int64_t find_last_final_cut(const cut_snapshot_request *request) {
    const cut_store *store = request->view->store;
    const cut_plan *plan = cut_store_plan(store);
    int64_t last_us = INT64_MAX;
    CUT_EACH(node, plan->nodes) {
        if (!request->audience.labels || (*node)->labels.aggregates.count == 0 ||
            !cut_sees_node(request->audience, *node))
            continue;
        int64_t complete_us =
            request->has_complete_until
                ? request->complete_until_us
                : cut_store_node_state(store, cut_node_label_clock(*node))->watermark_us;
        if (complete_us > CUT_EARLIEST_US + plan->label_period.us + CUT_DAY_US)
            last_us = CUT_MIN(last_us, start_of_day(complete_us - plan->label_period.us - 1));
    }
    return last_us;
}

bool cut_choose_cut_in_data(const cut_snapshot_request *request, const cut_observer *observer,
                            int64_t *out_us) {
    const cut_plan *plan = cut_request_plan(request);
    if (request->has_given_cuts || plan->has_cut_date || cut_plan_has_events(plan)) return false;
    int64_t newest_us = find_newest(request->view->store, request->audience);
    if (newest_us == INT64_MIN || newest_us > cut_now_us() - LONGEST_USUAL_PAUSE_US) return false;
    int64_t last_final_us = find_last_final_cut(request);
    *out_us = CUT_MIN(start_of_day(newest_us) + CUT_DAY_US, last_final_us);
    json_t *newest = cut_json_time(newest_us);
    json_t *cut = cut_json_time(*out_us);
    cut_warn(observer,
             "no cut was given, and the data ends at %s, so the cut is %s%s and not now; choose "
             "others with --cut",
             json_string_value(newest), json_string_value(cut),
             *out_us == last_final_us ? ", where the labels are final," : "");
    json_decref(newest);
    json_decref(cut);
    return true;
}

json_t *cut_report_cuts(const cut_snapshot_request *request) {
    json_t *cuts = json_array();
    if (cut_plan_has_events(cut_request_plan(request))) return cuts;
    CUT_EACH(cut, request->cuts) json_array_append_new(cuts, cut_json_time(*cut));
    return cuts;
}

void cut_report_write_cuts(const json_t *report, cut_buffer *out) {
    const json_t *cuts = json_object_get(report, "cuts");
    size_t count = json_array_size(cuts);
    const char *first = json_string_value(json_array_get(cuts, 0));
    if (count == 1) cut_buffer_printf(out, " at the cut %s", first);
    if (count > 1)
        cut_buffer_printf(out, " at %zu cuts from %s to %s", count, first,
                          json_string_value(json_array_get(cuts, count - 1)));
}
