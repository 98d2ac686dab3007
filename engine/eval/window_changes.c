#include "engine/eval/window_changes.h"

/* When a frame's start may next move past one of the rows, of which there are some. */
static int64_t next_frame_change(const cut_aggregate *feature, cut_calendar *calendar,
                                 const cut_cell *dates, size_t first, size_t end, int64_t cut_us) {
    if (feature->frame.kind == CUT_THIS_PERIOD) {
        cut_calendar_find(calendar, cut_us);
        return calendar->end_us;
    }
    if (feature->frame.kind != CUT_LAST_SESSION) return 4 * CUT_FAR_US;
    int64_t timeout_us = cut_session_timeout_us(feature);
    size_t recent = cut_lower_bound(dates, first, end, cut_us - timeout_us + 1);
    return recent < end ? dates[recent].integer + timeout_us : 4 * CUT_FAR_US;
}

int64_t cut_next_window_change(const cut_reduction *reduction, cut_calendar *calendars,
                               const cut_cell *dates, size_t first, size_t end, int64_t cut_us) {
    int64_t change_us = 4 * CUT_FAR_US;
    for (size_t i = 0; i < reduction->windows.count; i++) {
        cut_window window = reduction->windows.items[i];
        size_t entering = cut_lower_bound(dates, first, end, cut_us + window.high + 1);
        size_t leaving = cut_lower_bound(dates, first, entering, cut_us + window.low);
        if (entering < end) change_us = CUT_MIN(change_us, dates[entering].integer - window.high);
        if (leaving == entering) continue;
        int64_t frame_us = next_frame_change(reduction->framed.items[i], &calendars[i], dates,
                                             leaving, entering, cut_us);
        change_us = CUT_MIN(change_us, dates[leaving].integer - window.low + 1);
        change_us = CUT_MIN(change_us, frame_us);
    }
    return change_us;
}
