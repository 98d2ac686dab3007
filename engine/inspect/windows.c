#include "engine/inspect/windows.h"

#include "base/json.h"
#include "engine/eval/axis.h"
#include "graph/finality.h"

static json_t *bound_of(int64_t time_us) {
    return cut_timestamp_fits(time_us) ? cut_json_time(time_us) : json_null();
}

static void describe(const cut_plan *plan, const cut_plan_column *column, cut_buffer *out) {
    if (column->kind == CUT_KIND_LABEL) {
        cut_buffer_printf(out, "the next %s",
                          cut_duration_of(cut_label_window_us(plan, column)).spelling);
        return;
    }
    int64_t length_us = column->window_us ? column->window_us : plan->compute_period.us;
    bool has_length = length_us > 0 && column->frame.kind != CUT_THIS_PERIOD;
    cut_buffer_add_text(out, has_length ? cut_duration_of(length_us).spelling : "all rows");
    if (column->offset_us > 0)
        cut_buffer_printf(out, ", up to %s before the cut",
                          cut_duration_of(column->offset_us).spelling);
    cut_window_frame_describe(&column->frame, out);
}

static int64_t start_of_period(const cut_window_frame *frame, int64_t cut_us) {
    cut_calendar calendar = {.frame = frame};
    cut_calendar_find(&calendar, cut_us);
    int64_t start_us = calendar.start_us;
    cut_calendar_close(&calendar);
    return start_us;
}

/* The evaluator's windows include both ends, so an end that is left out is a microsecond away. */
json_t *cut_window_report(const cut_plan *plan, cut_column_id id, int64_t cut_us) {
    const cut_plan_column *column = &plan->columns.items[id];
    bool is_label = column->kind == CUT_KIND_LABEL;
    if (!is_label && (column->kind != CUT_KIND_FEATURE || column->node->date_key == CUT_NO_COLUMN))
        return json_null();
    cut_aggregate like = {
        .window_us = column->window_us, .offset_us = column->offset_us, .frame = column->frame};
    cut_window window = is_label ? cut_window_after(plan, cut_label_window_us(plan, column))
                                 : cut_window_of_feature(plan, &like);
    bool is_period = column->frame.kind == CUT_THIS_PERIOD;
    bool includes_from = is_period || plan->closed == CUT_CLOSED_LEFT;
    bool includes_to = plan->closed == CUT_CLOSED_RIGHT;
    int64_t from_us =
        is_period ? start_of_period(&column->frame, cut_us) : cut_us + window.low - !includes_from;
    cut_buffer text = {0};
    describe(plan, column, &text);
    json_t *report = json_pack(
        "{s:s,s:o,s:o,s:b,s:b,s:s}", "node",
        (is_label ? cut_node_label_clock(column->node) : column->node)->name, "from",
        bound_of(from_us), "to", bound_of(cut_us + window.high + !includes_to), "includes_from",
        includes_from, "includes_to", includes_to, "text", cut_buffer_text(&text));
    cut_buffer_free(&text);
    return report;
}

static void add_if_new(json_t *windows, json_t *window) {
    bool is_new = !json_is_null(window);
    for (size_t i = 0; i < json_array_size(windows); i++)
        is_new &= !json_equal(json_array_get(windows, i), window);
    if (is_new) json_array_append(windows, window);
    json_decref(window);
}

json_t *cut_windows_report(const cut_plan *plan, cut_column_id id, int64_t cut_us) {
    json_t *windows = json_array();
    cut_arena arena = {0};
    cut_column_ids found = {0};
    cut_ids_add(&found, id, &arena);
    for (size_t i = 0; i < found.count; i++) {
        const cut_plan_column *column = &plan->columns.items[found.items[i]];
        add_if_new(windows, cut_window_report(plan, found.items[i], cut_us));
        if (column->kind != CUT_KIND_POST_JOIN_ANNOTATION) continue;
        CUT_EACH(input, column->inputs) cut_ids_add(&found, *input, &arena);
    }
    cut_arena_free(&arena);
    return windows;
}
