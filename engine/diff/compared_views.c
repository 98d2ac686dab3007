#include "engine/diff/compared_views.h"

#include "base/file.h"
#include "engine/diff/needed_sources.h"
#include "engine/inspect/report.h"
#include "engine/load/pipeline.h"
#include "state/converted_view.h"

enum { MOST_READINGS = 3 };

static cut_status check_may_read_sources(const cut_inspection *inspection, cut_error *err) {
    if (inspection->is_over_http)
        return CUT_FAIL(
            err, CUT_BAD_REQUEST,
            "a service reads no source for a graph that it is sent; run the diff command on %s",
            cut_inspection_plan(inspection)->group.uri
                ? "a store that you ingest for it, with a slice if need be"
                : "its store");
    const cut_store *store = inspection->request->view->store;
    CUT_EACH(node, cut_store_plan(store)->nodes) {
        if (cut_store_node_state(store, *node)->recorded > 0)
            return CUT_FAIL(err, CUT_BAD_REQUEST,
                            "no source has the rows that were recorded in %s; ingest the new graph "
                            "into a backup of the store, and export from both",
                            (*node)->name);
    }
    return CUT_OK;
}

static const cut_slice *slice_of(const cut_inspection *inspection) {
    const cut_snapshot_request *request = inspection->request;
    return request->slice ? request->slice : cut_store_slice(request->view->store);
}

static cut_status ingest(const cut_inspection *inspection, const cut_plan *plan, const char *folder,
                         int64_t *records, cut_error *err) {
    const cut_limits *limits = cut_store_limits(inspection->request->view->store);
    const cut_observer *caller = inspection->observer;
    cut_observer silent = {caller->context, NULL, caller->progress};
    /* As a trial, it reports no progress to a topic's consumer group. */
    cut_ingest_request request = {.store = {.folder = folder,
                                            .plan = plan,
                                            .slice = slice_of(inspection),
                                            .limits = *limits,
                                            .cache_bytes = limits->cache_bytes / 4},
                                  .observer = plan == inspection->graph ? caller : &silent,
                                  .most_records = INT64_MAX};
    cut_ingest_totals totals;
    cut_status status = cut_pipeline_ingest(&request, &totals, err);
    *records = totals.records;
    return status;
}

/* The old graph reads before and after the new one. If it finds nothing more the second time, then
 * both have read the same records. */
static cut_status ingest_both(const cut_inspection *inspection, const char *old_folder,
                              const char *new_folder, cut_error *err) {
    const cut_plan *old = cut_inspection_plan(inspection);
    int64_t records = 0;
    cut_status status = ingest(inspection, old, old_folder, &records, err);
    for (int reading = 0; status == CUT_OK && reading < MOST_READINGS; reading++) {
        status = ingest(inspection, inspection->graph, new_folder, &records, err);
        if (status == CUT_OK) status = ingest(inspection, old, old_folder, &records, err);
        if (status == CUT_OK && records == 0) return CUT_OK;
    }
    if (status != CUT_OK) return status;
    return CUT_FAIL(err, CUT_IO,
                    "the sources keep growing, so the two graphs would not read the same records; "
                    "try again when they are quiet, or with a store of a copy of them");
}

static cut_status open_view(const cut_inspection *inspection, const char *folder, cut_view **out,
                            cut_error *err) {
    cut_store *store = NULL;
    cut_status status =
        cut_store_open(folder, cut_store_limits(inspection->request->view->store), &store, err);
    if (status == CUT_OK) *out = cut_view_new(store);
    return status;
}

/* What is left of a source might hide a change, or make one up. A table's file may lose rows. */
static cut_status check_sources_are_whole(const cut_store *store, const cut_store *fresh,
                                          cut_error *err) {
    CUT_EACH(node, cut_store_plan(store)->nodes) {
        int64_t before = cut_store_node_state(store, *node)->records;
        int64_t now = cut_store_node_state(fresh, *node)->records;
        if (now < before && !cut_node_is_snapshot(*node))
            return CUT_FAIL(err, CUT_BAD_DATA,
                            "the source of %s now has %ld records, and the store has read %ld; put "
                            "the others back, or compare on a new store",
                            (*node)->name, (long)now, (long)before);
    }
    return CUT_OK;
}

static cut_status read_sources(const cut_inspection *inspection, cut_compared_views *views,
                               cut_error *err) {
    cut_arena arena = {0};
    char *folder = cut_arena_printf(&arena, "%s/cutline-diff-XXXXXX", cut_temporary_folder());
    cut_status status = mkdtemp(folder) ? CUT_OK : cut_fail_with_errno(err, "make", folder);
    if (status == CUT_OK) views->folder = cut_copy_text(folder);
    const char *old_folder = cut_path_within(folder, "old", &arena);
    const char *new_folder = cut_path_within(folder, "new", &arena);
    if (status == CUT_OK) status = ingest_both(inspection, old_folder, new_folder, err);
    if (status == CUT_OK) status = open_view(inspection, old_folder, &views->old, err);
    if (status == CUT_OK)
        status = check_sources_are_whole(inspection->request->view->store, views->old->store, err);
    if (status == CUT_OK) status = open_view(inspection, new_folder, &views->new, err);
    cut_arena_free(&arena);
    return status;
}

/* An ingest of the new graph would leave them there too. */
static void warn_of_quarantine(const cut_inspection *inspection, cut_audience audience) {
    CUT_EACH(node, inspection->graph->nodes) {
        const cut_node *stored = cut_plan_find(cut_inspection_plan(inspection), (*node)->name);
        if (!stored || !cut_sees_node(audience, *node) ||
            cut_bytes_equal(stored->definition, (*node)->definition))
            continue;
        const cut_node *base = cut_node_base(stored);
        int64_t rejects = cut_store_node_state(inspection->request->view->store, base)->rejects;
        if (rejects > 0)
            cut_warn(inspection->observer,
                     "the quarantine of %s (%ld) counts under neither graph; a retry under the new "
                     "one may store some of its records",
                     base->name, (long)rejects);
    }
}

cut_status cut_compared_views_open(const cut_inspection *inspection, cut_audience audience,
                                   cut_compared_views *out, cut_error *err) {
    *out = (cut_compared_views){.rebuilt = cut_list_needed_sources(inspection, audience)};
    const json_t *first = json_array_get(out->rebuilt, 0);
    if (!first) {
        warn_of_quarantine(inspection, audience);
        out->old = cut_view_hold(inspection->request->view);
        return cut_view_convert(out->old, inspection->graph, audience, slice_of(inspection),
                                inspection->observer, &out->new, err);
    }
    cut_status status = check_may_read_sources(inspection, err);
    if (status == CUT_OK) status = read_sources(inspection, out, err);
    if (status != CUT_OK && status != CUT_CANCELLED)
        cut_error_prefix(err, "the stored rows will not do for %s, since %s",
                         cut_report_string(first, "node"), cut_report_string(first, "reason"));
    return status;
}

void cut_compared_views_close(cut_compared_views *views) {
    cut_view_release(views->new);
    cut_view_release(views->old);
    json_decref(views->rebuilt);
    if (views->folder) cut_remove_tree(views->folder);
    free(views->folder);
}
