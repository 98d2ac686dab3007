#include "workbench/stored_rows.h"

#include "base/file.h"
#include "base/json.h"
#include "engine/diff/needed_sources.h"
#include "engine/load/pipeline.h"
#include "state/converted_view.h"
#include "workbench/same_rows.h"

#define READING "reading "

/* Of one source, in a slice that is chosen by size. */
enum { MOST_KEPT_RECORDS = 500000 };
static const double round_percents[] = {50, 20, 10, 5, 2, 1, 0.5, 0.2, 0.1};

typedef struct {
    cut_preview_request request;
    double percent;         /* Of this attempt. */
    double smaller_percent; /* To start again with; or 0. */
    json_t *warnings;
} attempt;

static cut_stored_rows *new_rows(void) {
    cut_stored_rows *rows = cut_alloc(1, sizeof *rows);
    rows->holders = 1;
    rows->warnings = json_array();
    return rows;
}

static cut_status open_view(cut_stored_rows *rows, const char *folder, const cut_limits *limits,
                            cut_error *err) {
    cut_store *store = NULL;
    cut_status status = cut_store_open(folder, limits, &store, err);
    if (status != CUT_OK) return status;
    rows->view = cut_view_new(store);
    return cut_view_check_has_all_nodes(rows->view, err);
}

static cut_status hand_over(cut_status status, cut_stored_rows *rows, cut_stored_rows **out) {
    if (status != CUT_OK) cut_stored_rows_release(rows);
    *out = status == CUT_OK ? rows : NULL;
    return status;
}

cut_status cut_stored_rows_open(const char *folder, const cut_limits *limits, cut_stored_rows **out,
                                cut_error *err) {
    cut_stored_rows *rows = new_rows();
    return hand_over(open_view(rows, folder, limits, err), rows, out);
}

/* 0 if the slice is small enough for a source of which so much has been read, or can be no smaller.
 * One whose size is unknown is taken to be a tenth read. */
static double choose_smaller_percent(double percent, int64_t records, double fraction) {
    if ((double)records * percent / 100 <= MOST_KEPT_RECORDS) return 0;
    double fitting = 100.0 * MOST_KEPT_RECORDS * (fraction > 0 ? fraction : 0.1) / (double)records;
    size_t i = 0;
    while (i + 1 < CUT_COUNT_OF(round_percents) && round_percents[i] > fitting) i++;
    return round_percents[i] < percent ? round_percents[i] : 0;
}

static bool is_reading_sliced_node(const cut_plan *plan, const char *activity) {
    if (strncmp(activity, READING, strlen(READING)) != 0) return false;
    const cut_node *node = cut_plan_find(plan, activity + strlen(READING));
    return node && !cut_node_why_whole(node);
}

static bool goes_on(void *context, const char *activity, int64_t records, double fraction) {
    attempt *at = context;
    if (!cut_job_slot_note(at->request.job, activity, records, fraction)) return false;
    if (at->request.percent == 0 && is_reading_sliced_node(at->request.plan, activity))
        at->smaller_percent = choose_smaller_percent(at->percent, records, fraction);
    return at->smaller_percent == 0;
}

static void keep_warning(void *context, const char *message) {
    json_array_append_new(((attempt *)context)->warnings, cut_json_text(message));
}

static cut_status ingest(attempt *at, const char *folder, cut_error *err) {
    const cut_service_limits *limits = at->request.limits;
    cut_slice *slice = NULL;
    cut_status status =
        at->percent == 100 ? CUT_OK : cut_slice_of_percent(at->percent, &slice, err);
    /* As a trial, it reports no progress to a topic's consumer group. */
    cut_ingest_request request = {.store = {.folder = folder,
                                            .plan = at->request.plan,
                                            .slice = slice,
                                            .limits = limits->writing,
                                            .cache_bytes = limits->cache_bytes},
                                  .observer = &(cut_observer){at, keep_warning, goes_on},
                                  .most_records = INT64_MAX};
    if (status == CUT_OK) status = cut_pipeline_ingest(&request, &(cut_ingest_totals){0}, err);
    cut_slice_free(slice);
    return status;
}

static cut_status try_slice(attempt *at, cut_stored_rows **out, cut_error *err) {
    cut_stored_rows *rows = new_rows();
    at->warnings = rows->warnings;
    cut_buffer folder = {0};
    cut_buffer_printf(&folder, "%s/preview-XXXXXX", at->request.within);
    rows->preview_folder = cut_buffer_text(&folder);
    cut_status status = mkdtemp(rows->preview_folder)
                            ? ingest(at, rows->preview_folder, err)
                            : cut_fail_with_errno(err, "make", rows->preview_folder);
    if (status == CUT_OK)
        status = open_view(rows, rows->preview_folder, &at->request.limits->reading, err);
    return hand_over(status, rows, out);
}

cut_status cut_stored_rows_ingest(cut_preview_request request, cut_stored_rows **out,
                                  cut_error *err) {
    attempt at = {request, request.percent > 0 ? request.percent : 100, 0, NULL};
    for (;;) {
        cut_status status = try_slice(&at, out, err);
        if (status != CUT_CANCELLED || at.smaller_percent == 0) return status;
        at = (attempt){request, at.smaller_percent, 0, NULL};
    }
}

bool cut_stored_rows_can_convert(const cut_stored_rows *rows, const cut_plan *plan) {
    if (!cut_has_same_records(cut_store_plan(rows->view->store), plan)) return false;
    cut_snapshot_request request = {.view = rows->view, .audience.labels = true};
    json_t *needed =
        cut_list_needed_sources(&(cut_inspection){&request, .graph = plan}, request.audience);
    bool needs_none = json_array_size(needed) == 0;
    json_decref(needed);
    return needs_none;
}

cut_status cut_stored_rows_convert(const cut_stored_rows *rows, cut_preview_request request,
                                   cut_stored_rows **out, cut_error *err) {
    cut_stored_rows *made = new_rows();
    attempt at = {request, .warnings = made->warnings};
    /* These rows may outlast the request's plan, so they get a copy. */
    const cut_plan *plan = request.plan;
    cut_status status = cut_plan_parse(plan->text, plan->path, plan->folder, &made->own_plan, err);
    if (status == CUT_OK)
        status = cut_view_convert(rows->view, made->own_plan, (cut_audience){.labels = true},
                                  cut_store_slice(rows->view->store),
                                  &(cut_observer){&at, keep_warning, goes_on}, &made->view, err);
    return hand_over(status, made, out);
}

void cut_stored_rows_release(cut_stored_rows *rows) {
    if (!rows || --rows->holders > 0) return;
    cut_view_release(rows->view);
    cut_plan_free(rows->own_plan);
    if (rows->preview_folder) cut_remove_tree(rows->preview_folder);
    free(rows->preview_folder);
    json_decref(rows->warnings);
    free(rows);
}
