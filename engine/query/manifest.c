#include "engine/query/manifest.h"

#include "base/json.h"
#include "base/timestamp.h"
#include "engine/query/store_report.h"

static json_t *list_positions(const cut_store *store) {
    json_t *positions = json_object();
    CUT_EACH(node, cut_store_plan(store)->nodes)
        json_object_set_new(positions, (*node)->name, cut_streams_report(store, *node));
    return positions;
}

json_t *cut_manifest(const cut_plan *plan, const cut_store *store, const cut_times *cuts,
                     bool labels, const cut_slice *slice) {
    json_t *manifest = json_object();
    if (cuts && cuts->count == 1) {
        json_object_set_new(manifest, "cut", cut_json_time(cuts->items[0]));
    } else if (cuts) {
        json_t *times = json_array();
        CUT_EACH(cut, *cuts) json_array_append_new(times, cut_json_time(*cut));
        json_object_set_new(manifest, "cuts", times);
    }
    cut_buffer entities = {0};
    cut_slice_describe(slice || !store ? slice : cut_store_slice(store), &entities);
    json_object_update_new(manifest, json_pack("{s:b,s:s,s:o,s:o,s:o*}", "labels", labels,
                                               "plan_digest", plan->digest.text, "slice",
                                               cut_json_text(cut_buffer_text(&entities)), "written",
                                               cut_json_time(cut_now_us()), "positions",
                                               store ? list_positions(store) : NULL));
    cut_buffer_free(&entities);
    return manifest;
}

json_t *cut_manifest_of_request(const cut_snapshot_request *request) {
    const cut_store *store = request->view->store;
    /* A group's shards each answer from their own moment, so it has no one set of positions. */
    json_t *manifest = cut_manifest(cut_store_plan(store), request->view->shard_map ? NULL : store,
                                    request->spine ? NULL : &request->cuts,
                                    request->audience.labels, request->slice);
    if (request->has_complete_until)
        json_object_set_new(manifest, "complete_until", cut_json_time(request->complete_until_us));
    return manifest;
}

char *cut_manifest_text(json_t *manifest) {
    char *text = json_dumps(manifest, JSON_INDENT(2));
    json_decref(manifest);
    return text;
}
