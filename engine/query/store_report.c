#include "engine/query/store_report.h"

#include "base/json.h"
#include "engine/query/backend.h"
#include "engine/query/positions.h"
#include "state/folder.h"

static json_t *describe_node(const cut_store *store, const cut_node *node) {
    const cut_node_state *state = cut_store_node_state(store, node);
    return json_pack("{s:s,s:I,s:I,s:I,s:I,s:I,s:o,s:o,s:o}", "name", node->name, "records",
                     (json_int_t)state->records, "rows", (json_int_t)cut_count_rows(state),
                     "rejects", (json_int_t)state->rejects, "late", (json_int_t)state->late,
                     "keyless", (json_int_t)state->keyless, "watermark",
                     cut_json_time(state->watermark_us), "dropped_through",
                     cut_json_time(state->upkeep.dropped_us), "streams",
                     cut_streams_report(store, node));
}

json_t *cut_view_report(const cut_view *view) {
    const cut_store *store = view->store;
    static const char *const writers[] = {
        [CUT_NO_WRITER] = NULL, [CUT_INGEST_WRITES] = "ingest", [CUT_SERVICE_WRITES] = "run"};
    cut_store_shape shape = cut_store_measure(store);
    json_t *nodes = json_array();
    CUT_EACH(node, cut_store_plan(store)->nodes)
        json_array_append_new(nodes, describe_node(store, *node));
    cut_buffer slice = {0};
    cut_slice_describe(cut_store_slice(store), &slice);
    json_t *described = json_pack(
        "{s:i,s:o,s:s,s:s,s:s?,s:o,s:b,s:I,s:I,s:I,s:o}", "format", CUT_STORE_FORMAT, "graph",
        cut_json_text(cut_store_plan(store)->path), "plan_digest",
        cut_store_plan(store)->digest.text, "slice", cut_buffer_text(&slice), "writer",
        writers[shape.writer], "last_commit", cut_json_time(shape.commit_us), "finished",
        shape.is_finished, "bytes", (json_int_t)cut_store_disk_bytes(store), "tail_rows",
        (json_int_t)shape.tail_rows, "generations", (json_int_t)shape.most_runs, "nodes", nodes);
    cut_buffer_free(&slice);
    json_t *shards = cut_backend_of(view)->describe_shards(view);
    if (shards) json_object_set_new(described, "shards", shards);
    return described;
}
