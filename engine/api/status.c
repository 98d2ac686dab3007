/* engine/api/status.c: what a store holds, and how far its sources were read. */
#include "base/timestamp.h"
#include "engine/api/session.h"

#include <jansson.h>

static json_t *time_or_null(int64_t time_us) {
    char text[CUT_TIMESTAMP_TEXT_BYTES];
    return time_us == INT64_MIN ? json_null()
                                : json_stringn(text, cut_timestamp_format(time_us, text));
}

/* A path may be any bytes, and JSON may not. */
static json_t *path_text(const char *path) {
    return json_string(cut_bytes_are_utf8(cut_bytes_of_text(path))
                           ? path
                           : cut_quote(cut_bytes_of_text(path)).text);
}

static json_t *describe_node(const cut_store *store, const cut_node *node) {
    const cut_node_state *state = cut_store_node_state(store, node);
    json_t *streams = json_array();
    CUT_EACH(stream, state->streams)
        json_array_append_new(streams, json_pack("{s:o,s:I,s:I}", "name", path_text(stream->name),
                                                 "number", (json_int_t)stream->number, "next",
                                                 (json_int_t)stream->next));
    return json_pack("{s:s,s:I,s:I,s:I,s:o,s:o}", "name", node->name, "records",
                     (json_int_t)state->records, "rows", (json_int_t)state->rows, "rejects",
                     (json_int_t)state->rejects, "watermark", time_or_null(state->newest_us),
                     "streams", streams);
}

static json_t *describe_store(const cutline_session *session) {
    const cut_store *store = session->view->store;
    cut_store_shape shape = cut_store_measure(store);
    json_t *nodes = json_array();
    CUT_EACH(node, cut_store_plan(store)->nodes)
        json_array_append_new(nodes, describe_node(store, *node));
    cut_buffer slice = {0};
    cut_slice_describe(cut_store_slice(store), &slice);
    json_t *described =
        json_pack("{s:i,s:o,s:s,s:o,s:b,s:I,s:I,s:I,s:o}", "format", CUT_STORE_FORMAT, "graph",
                  path_text(cut_store_plan(store)->path), "slice", cut_buffer_text(&slice),
                  "last_commit", time_or_null(shape.commit_us), "finished", shape.is_finished,
                  "bytes", (json_int_t)shape.disk_bytes, "tail_rows", (json_int_t)shape.tail_rows,
                  "generations", (json_int_t)shape.most_runs, "nodes", nodes);
    cut_buffer_free(&slice);
    return described;
}

static const char *text_in(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "none";
}

static long long number_in(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

static void add_text(const json_t *store, cut_buffer *out) {
    cut_buffer_printf(
        out,
        "graph        %s\nholds        %s\nlast commit  %s%s\non disk      %.1f MiB, in format "
        "%lld\n\n",
        text_in(store, "graph"), text_in(store, "slice"), text_in(store, "last_commit"),
        json_is_true(json_object_get(store, "finished")) ? "" : " (that ingest did not finish)",
        (double)number_in(store, "bytes") / (1 << 20), number_in(store, "format"));
    cut_buffer_printf(out, "%-20s %13s %13s %9s %8s  %s\n", "node", "records", "stored rows",
                      "rejects", "streams", "watermark");
    const json_t *nodes = json_object_get(store, "nodes");
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        cut_buffer_printf(
            out, "%-20s %13lld %13lld %9lld %8zu  %s\n", text_in(node, "name"),
            number_in(node, "records"), number_in(node, "rows"), number_in(node, "rejects"),
            json_array_size(json_object_get(node, "streams")), text_in(node, "watermark"));
    }
}

cutline_status cutline_session_status(cutline_session *session, cutline_options *options,
                                      char **text) {
    cut_error *err = cut_thread_error();
    *text = NULL;
    bool wants_json = false;
    cut_status status = cut_options_check(&options, CUT_ONLY(FORMAT), "status", err);
    if (status == CUT_OK) status = cut_options_want_json(options, &wants_json, err);
    if (status != CUT_OK) return (cutline_status)status;
    json_t *store = describe_store(session);
    char *json = json_dumps(store, JSON_INDENT(2));
    cut_buffer out = {0};
    wants_json ? cut_buffer_printf(&out, "%s\n", json) : add_text(store, &out);
    *text = cut_buffer_text(&out);
    free(json);
    json_decref(store);
    return CUTLINE_OK;
}
