#include "engine/query/request.h"

#include "engine/eval/row_consumer.h"
#include "ingest/local_cuts.h"

cut_snapshot_request *cut_snapshot_request_new(cut_view *view) {
    cut_snapshot_request *request = cut_alloc(1, sizeof *request);
    request->view = cut_view_hold(view);
    return request;
}

void cut_snapshot_request_free(cut_snapshot_request *request) {
    if (request->spine) request->spine->free(request->spine);
    if (request->spine_table.release) request->spine_table.release(&request->spine_table);
    cut_plan_free(request->plan);
    cut_slice_free(request->slice);
    cut_slice_free(request->events.keys);
    cut_view_release(request->view);
    cut_arena_free(&request->arena);
    free(request->cuts.items);
    free(request->watermarks.items);
    free((void *)request->query.sql);
    free(request);
}

cut_status cut_check_takes_requests(const cut_plan *plan, cut_error *err) {
    if (cut_plan_has_events(plan)) return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_REQUEST,
                    "only a graph with `grain: event` scores a row that is given; give a key of %s "
                    "instead",
                    cut_plan_parent(plan)->name);
}

static cut_status read_in_zone(const char *text, const cut_plan *plan, cut_instant *out,
                               cut_error *err) {
    cut_zone *zone = NULL;
    cut_status status = cut_local_cuts_open(plan, &zone, err);
    if (status == CUT_OK && zone && !cut_timestamp_parse(text, strlen(text), zone, &out->us))
        status = CUT_FAIL(err, CUT_BAD_REQUEST, "%s is outside the years 1 to 9999 in UTC", text);
    if (status == CUT_OK) status = cut_local_cuts_check(plan, zone, err);
    out->is_local = cut_zone_was_used(zone);
    cut_zone_free(zone);
    return status;
}

cut_status cut_instant_parse(const char *text, const cut_plan *plan, cut_instant *out,
                             cut_error *err) {
    bool is_now = strcmp(text, "now") == 0;
    *out = (cut_instant){is_now ? cut_now_us() : 0, false};
    if (is_now) return CUT_OK;
    if (!cut_timestamp_parse(text, strlen(text), NULL, &out->us))
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "%s is not a time; write 2025-01-31, 2025-01-31T12:00:00Z or now",
                        cut_quote(cut_bytes_of_text(text)).text);
    return plan ? read_in_zone(text, plan, out, err) : CUT_OK;
}

static int compare_times(const void *left, const void *right) {
    return cut_cell_compare(CUT_TIMESTAMP, *(const cut_cell *)left, *(const cut_cell *)right);
}

cut_status cut_cuts_sort(cut_times *cuts, cut_error *err) {
    if (cuts->count > CUT_MOST_CUTS)
        return CUT_FAIL(
            err, CUT_BAD_REQUEST,
            "that is more than %d cuts, the limit; space them further apart, or use --spine",
            CUT_MOST_CUTS);
    if (cuts->count == 0) return CUT_OK;
    qsort(cuts->items, cuts->count, sizeof(int64_t), compare_times);
    size_t count = 1;
    CUT_EACH(cut, *cuts) {
        if (*cut != cuts->items[count - 1]) cuts->items[count++] = *cut;
    }
    cuts->count = count;
    return CUT_OK;
}

int64_t cut_default_cut(const cut_plan *plan) {
    return plan->has_cut_date ? plan->cut_date_us : cut_now_us();
}

cut_status cut_audience_of(const cut_plan *plan, bool labels, const char *role, cut_audience *out,
                           cut_error *err) {
    *out = (cut_audience){labels, cut_plan_role(plan, role)};
    return cut_check_node_role(*out, cut_plan_parent(plan), err);
}

void cut_names_split(const char *list, cut_names *out, cut_arena *arena) {
    for (char *rest = cut_arena_copy(arena, list, strlen(list)); rest;) {
        cut_bytes name = cut_bytes_trim(cut_bytes_of_text(strsep(&rest, ",")));
        CUT_ARENA_PUSH(arena, *out, cut_arena_copy(arena, name.bytes, name.size));
    }
}
