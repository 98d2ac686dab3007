/* api/status.c: the report on a store, for people or for programs. */
#include "api/session.h"
#include "engine/query/store_report.h"

static const char *text_in(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "none";
}

static long long number_in(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

static const char *remark_on(const json_t *store) {
    bool is_finished = json_is_true(json_object_get(store, "finished"));
    const char *writer = text_in(store, "writer");
    if (strcmp(writer, "run") == 0)
        return is_finished ? " (a service is running)" : " (a service is catching up)";
    if (strcmp(writer, "ingest") == 0) return " (an ingest is running)";
    return is_finished ? "" : " (that ingest did not finish)";
}

static void add_shards(const json_t *shards, cut_buffer *out) {
    if (shards)
        cut_buffer_printf(out, "\n%5s  %-12s %-28s %s\n", "shard", "state", "last checkpoint",
                          "worker");
    for (size_t i = 0; i < json_array_size(shards); i++) {
        const json_t *shard = json_array_get(shards, i);
        cut_buffer_printf(out, "%5zu  %-12s %-28s %s\n", i, text_in(shard, "state"),
                          text_in(shard, "checkpoint"), text_in(shard, "worker"));
    }
}

static void add_text(const json_t *store, cut_buffer *out) {
    cut_buffer_printf(
        out,
        "graph        %s\nholds        %s\nlast commit  %s%s\non disk      %.1f MiB, in format "
        "%lld\n\n",
        text_in(store, "graph"), text_in(store, "slice"), text_in(store, "last_commit"),
        remark_on(store), (double)number_in(store, "bytes") / (1 << 20),
        number_in(store, "format"));
    cut_buffer_printf(out, "%-20s %13s %13s %9s %9s %9s %8s  %s\n", "node", "records",
                      "stored rows", "late", "rejects", "no key", "streams", "watermark");
    const json_t *nodes = json_object_get(store, "nodes");
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        cut_buffer_printf(
            out, "%-20s %13lld %13lld %9lld %9lld %9lld %8zu  %s\n", text_in(node, "name"),
            number_in(node, "records"), number_in(node, "rows"), number_in(node, "late"),
            number_in(node, "rejects"), number_in(node, "keyless"),
            json_array_size(json_object_get(node, "streams")), text_in(node, "watermark"));
    }
    add_shards(json_object_get(store, "shards"), out);
}

cutline_status cutline_session_status(cutline_session *session, cutline_options *options,
                                      char **text) {
    cut_error *err = cut_thread_error();
    *text = NULL;
    bool wants_json = false;
    cut_status status = cut_options_check(&options, CUT_ONLY(FORMAT), "status", err);
    if (status == CUT_OK) status = cut_options_want_json(options, &wants_json, err);
    if (status == CUT_OK) status = cut_session_keep_up(session, &(bool){false}, err);
    if (status != CUT_OK) return (cutline_status)status;
    json_t *store = cut_view_report(session->view);
    char *json = json_dumps(store, JSON_INDENT(2));
    cut_buffer out = {0};
    wants_json ? cut_buffer_printf(&out, "%s\n", json) : add_text(store, &out);
    *text = cut_buffer_text(&out);
    free(json);
    json_decref(store);
    return CUTLINE_OK;
}
