#include "api/requests.h"

#include "base/headroom.h"
#include "base/suggest.h"
#include "engine/load/float_keys.h"
#include "engine/query/written_slice.h"

static cut_status read_slice(const cutline_options *options, const cut_plan *plan,
                             const cut_limits *limits, cut_slice **out, bool *has_float_keys,
                             cut_error *err) {
    *out = NULL;
    const char *percent = options->values[CUT_OPTION_SLICE_PERCENT];
    const char *path = options->values[CUT_OPTION_SLICE_KEYS_FILE];
    bool has_keys = options->given & (CUT_ONLY(SLICE_KEY) | CUT_ONLY(SLICE_KEYS));
    if ((percent != NULL) + (path != NULL) + has_keys > 1)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "there can be only one slice; give a percent, or keys, or a file of keys");
    size_t budget_bytes = cut_headroom_cap(limits ? limits->budget_bytes : SIZE_MAX);
    if (path)
        return cut_key_list_read(plan, path, budget_bytes, &options->observer, out, has_float_keys,
                                 err);
    size_t text_bytes = 0;
    CUT_EACH(key, options->keys) text_bytes += strlen(*key);
    cut_status status = cut_slice_check_size(options->keys.count, text_bytes, budget_bytes, err);
    if (status != CUT_OK) return status;
    cut_written_slice given = {percent || has_keys, percent, options->keys};
    return cut_slice_read(given.is_given ? &given : &plan->replay.slice, plan, out, err);
}

/* view may be NULL. */
static cut_status read_checked_slice(const cutline_options *options, const cut_plan *plan,
                                     const cut_limits *limits, const cut_view *view,
                                     cut_slice **out, cut_error *err) {
    bool has_float_keys = false;
    cut_status status = read_slice(options, plan, limits, out, &has_float_keys, err);
    return status == CUT_OK && has_float_keys ? cut_check_entity_keys(plan, view, err) : status;
}

cut_status cut_options_slice(const cutline_options *options, const cut_plan *plan,
                             const cut_limits *limits, cut_slice **out, cut_error *err) {
    return read_checked_slice(options, plan, limits, NULL, out, err);
}

cut_status cut_options_slice_of_view(const cutline_options *options, const cut_view *view,
                                     cut_slice **out, cut_error *err) {
    return read_checked_slice(options, cut_store_plan(view->store), cut_store_limits(view->store),
                              view, out, err);
}

void cut_options_narrow(const cutline_options *options, const cut_slice *usual, cut_slice **slice) {
    if (options->shard.count == 0) return;
    cut_slice *narrowed = cut_slice_in_range(*slice ? *slice : usual, options->shard);
    cut_slice_free(*slice);
    *slice = narrowed;
}

cut_status cut_options_audience(const cutline_options *options, const cut_plan *plan,
                                cut_audience *out, cut_error *err) {
    return cut_audience_of(plan, !cut_has_option(options, CUT_OPTION_NO_LABELS),
                           options->values[CUT_OPTION_ROLE], out, err);
}

static cut_status open_spine(cutline_options *options, const cut_plan *plan,
                             cut_snapshot_request *request, cut_error *err) {
    const char *path = options->values[CUT_OPTION_SPINE];
    if (!path && options->tables.count == 0) return CUT_OK;
    if (request->cuts.count > 0 || options->tables.count + (path != NULL) > 1)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "a spine gives every row its cut; give one spine, and no other cuts");
    if (path) return cut_spine_open(plan, path, &options->observer, &request->spine, err);
    request->spine_table = options->tables.items[0].stream;
    options->tables.items[0].stream.release = NULL;
    return cut_spine_open_table(plan, &request->spine_table, 0, &request->spine, err);
}

cut_status cut_options_spine(cutline_options *options, const cut_plan *plan,
                             cut_snapshot_request *request, cut_error *err) {
    cut_status status = open_spine(options, plan, request, err);
    if (status == CUT_OK && request->spine)
        request->spine = cut_spine_checking_keys(request->spine, plan, request->view);
    return status;
}

cut_status cut_options_limits(const cutline_options *options, cut_limits *out, cut_error *err) {
    cut_status status = cut_limits_from_budget((size_t)options->memory_bytes, out, err);
    if (status == CUT_OK) cut_headroom_fit_budget(out->budget_bytes);
    return status;
}

static cut_status refuse_node(const cut_plan *plan, const char *name, cut_error *err) {
    cut_suggestion suggestion = {.typed = name};
    CUT_EACH(node, plan->nodes) cut_suggestion_consider(&suggestion, (*node)->name);
    cut_error_set(err, "the graph has no node %s", cut_quote(cut_bytes_of_text(name)).text);
    cut_suggestion_append(&suggestion, err);
    return CUT_BAD_REQUEST;
}

/* *out says for each node whether it is named. It is from malloc, or NULL if none is. */
static cut_status mark_nodes(const cut_plan *plan, const cut_names *names, const bool **out,
                             cut_error *err) {
    if (names->count == 0) return CUT_OK;
    bool *is_named = cut_alloc(plan->nodes.count, sizeof(bool));
    *out = is_named;
    CUT_EACH(name, *names) {
        const cut_node *node = cut_plan_find(plan, *name);
        if (!node) return refuse_node(plan, *name, err);
        is_named[node->index] = true;
    }
    return CUT_OK;
}

static bool has_recorded_rows(const cut_writer_request *request, const char *name) {
    cut_store *store = NULL;
    bool is_open =
        cut_store_open(request->folder, &request->limits, &store, &(cut_error){0}) == CUT_OK;
    const cut_node *node = is_open ? cut_plan_find(cut_store_plan(store), name) : NULL;
    bool has_any = node && cut_store_node_state(store, node)->recorded > 0;
    cut_store_free(store);
    return has_any;
}

/* To rebuild a node that has left the graph is to go on without the rows that were recorded in it.
 */
static cut_status mark_rebuilds(const cut_names *names, cut_writer_request *request,
                                cut_error *err) {
    cut_names present = {0};
    CUT_EACH(name, *names) {
        bool has_left = !cut_plan_find(request->plan, *name) && has_recorded_rows(request, *name);
        request->drops_recorded |= has_left;
        if (!has_left) CUT_PUSH(present, *name);
    }
    cut_status status = mark_nodes(request->plan, &present, &request->rebuilds, err);
    free((void *)present.items);
    return status;
}

static cut_status choose_nodes(const cutline_options *options, cut_ingest_request *request,
                               cut_error *err) {
    const cut_plan *plan = request->store.plan;
    if (mark_rebuilds(&options->rebuilds, &request->store, err) != CUT_OK)
        return CUT_FAIL(err, CUT_BAD_REQUEST, "--rebuild: %s", err->message);
    if (mark_nodes(plan, &options->keeps_both, &request->keeps_both, err) != CUT_OK)
        return CUT_FAIL(err, CUT_BAD_REQUEST, "--keep-both: %s", err->message);
    for (size_t i = 0; request->store.rebuilds && request->keeps_both && i < plan->nodes.count;
         i++) {
        if (request->store.rebuilds[i] && request->keeps_both[i])
            return CUT_FAIL(
                err, CUT_BAD_REQUEST,
                "--rebuild drops the old records of %s, and --keep-both keeps them; give only one",
                plan->nodes.items[i]->name);
    }
    return CUT_OK;
}

cut_status cut_check_is_folder(const char *store, cut_error *err) {
    if (!strstr(store, "://")) return CUT_OK;
    return CUT_FAIL(
        err, CUT_BAD_REQUEST,
        "%s is an address, but this needs a store's folder; give a path on this machine",
        cut_quote(cut_bytes_of_text(store)).text);
}

/* A later release may plan a graph in other steps, and must still run what an earlier one saved. */
cut_status cut_check_replay(const cut_plan *plan, const cut_observer *observer, cut_error *err) {
    const cut_replay *replay = &plan->replay;
    if (replay->differences.count == 0) return CUT_OK;
    if (strcmp(replay->release, CUTLINE_VERSION) == 0)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "%s was changed after it was saved; `cutline plan` on it shows how, and "
                        "--save makes a new one",
                        plan->path);
    cut_warn(observer,
             "release %s saved %s, and this one plans its graph differently; `cutline plan` on it "
             "shows how",
             replay->release, plan->path);
    return CUT_OK;
}

cut_status cut_options_ingest_request(const cutline_options *options, const cut_plan *plan,
                                      const char *store, cut_ingest_request *out, cut_error *err) {
    *out =
        (cut_ingest_request){.store = {.folder = store, .plan = plan},
                             .retries_rejects = cut_has_option(options, CUT_OPTION_RETRY_REJECTS),
                             .observer = &options->observer};
    cut_slice *slice = NULL;
    cut_status status = cut_options_limits(options, &out->store.limits, err);
    out->store.cache_bytes = out->store.limits.cache_bytes / 4;
    if (status == CUT_OK) status = cut_check_is_folder(store, err);
    if (status == CUT_OK) status = cut_check_replay(plan, &options->observer, err);
    if (status == CUT_OK)
        status = cut_options_slice(options, plan, &out->store.limits, &slice, err);
    cut_options_narrow(options, NULL, &slice);
    out->store.slice = slice;
    return status == CUT_OK ? choose_nodes(options, out, err) : status;
}

void cut_options_free_request(cut_ingest_request *request) {
    cut_slice_free((cut_slice *)request->store.slice);
    free((void *)request->store.rebuilds);
    free((void *)request->keeps_both);
    free((void *)request->tables);
}
