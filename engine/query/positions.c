#include "engine/query/positions.h"

#include "base/json.h"

json_t *cut_streams_report(const cut_store *store, const cut_node *node) {
    json_t *streams = json_array();
    CUT_EACH(stream, cut_store_node_state(store, node)->streams)
        json_array_append_new(
            streams, json_pack("{s:o,s:I,s:I}", "name", cut_json_text(stream->name), "number",
                               (json_int_t)stream->number, "next", (json_int_t)stream->next));
    int64_t recorded = cut_store_node_state(store, node)->recorded;
    if (recorded > 0)
        json_array_append_new(streams, json_pack("{s:s,s:i,s:I}", "name", CUT_PUSH_SCHEME, "number",
                                                 0, "next", (json_int_t)recorded));
    return streams;
}

json_t *cut_positions_report(const cut_view *view) {
    json_t *positions = json_object();
    CUT_EACH(node, cut_store_plan(view->store)->nodes)
        json_object_set_new(positions, (*node)->name, cut_streams_report(view->store, *node));
    return positions;
}
