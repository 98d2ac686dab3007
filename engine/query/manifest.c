#include "engine/query/manifest.h"

#include "base/json.h"
#include "base/timestamp.h"
#include "engine/query/backend.h"

json_t *cut_manifest(const cut_plan *plan, const cut_view *view, const cut_times *cuts, bool labels,
                     const cut_slice *slice) {
    json_t *manifest = json_object();
    if (cuts && cuts->count == 1) {
        json_object_set_new(manifest, "cut", cut_json_time(cuts->items[0]));
    } else if (cuts) {
        json_t *times = json_array();
        CUT_EACH(cut, *cuts) json_array_append_new(times, cut_json_time(*cut));
        json_object_set_new(manifest, "cuts", times);
    }
    cut_buffer entities = {0};
    cut_slice_describe(slice || !view ? slice : cut_store_slice(view->store), &entities);
    json_object_update_new(
        manifest, json_pack("{s:b,s:s,s:o,s:o,s:o*}", "labels", labels, "plan_digest",
                            plan->digest.text, "slice", cut_json_text(cut_buffer_text(&entities)),
                            "written", cut_json_time(cut_now_us()), "positions",
                            view ? cut_backend_of(view)->describe_positions(view) : NULL));
    cut_buffer_free(&entities);
    return manifest;
}

json_t *cut_manifest_of_request(const cut_snapshot_request *request) {
    const cut_plan *plan = cut_store_plan(request->view->store);
    bool has_cuts = !request->spine && (request->has_given_cuts || !cut_plan_has_events(plan));
    json_t *manifest = cut_manifest(plan, request->view, has_cuts ? &request->cuts : NULL,
                                    request->audience.labels, request->slice);
    const cut_asked_events *events = &request->events;
    if (events->has_first) json_object_set_new(manifest, "from", cut_json_time(events->first_us));
    if (events->has_last) json_object_set_new(manifest, "to", cut_json_time(events->last_us));
    if (request->has_complete_until)
        json_object_set_new(manifest, "complete_until", cut_json_time(request->complete_until_us));
    return manifest;
}

char *cut_manifest_text(json_t *manifest) {
    char *text = json_dumps(manifest, JSON_INDENT(2));
    json_decref(manifest);
    return text;
}
