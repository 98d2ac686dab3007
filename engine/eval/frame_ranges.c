#include "engine/eval/frame_ranges.h"

#include "engine/eval/axis.h"

static void find_newest(const cut_ranges *ranges, int64_t rows, uint32_t *starts) {
    for (size_t i = 0; i < ranges->count; i++)
        starts[i] = (uint32_t)CUT_MAX((int64_t)ranges->first[i], ranges->end[i] - rows);
}

static void find_period_starts(const cut_ranges *ranges, const cut_window_frame *frame,
                               const cut_cell *cuts, uint32_t *starts) {
    cut_calendar calendar = {.frame = frame};
    for (size_t i = 0; i < ranges->count; i++) {
        starts[i] = ranges->first[i];
        if (starts[i] == ranges->end[i]) continue;
        cut_calendar_find(&calendar, cuts[i].integer);
        starts[i] =
            (uint32_t)cut_lower_bound(ranges->dates, starts[i], ranges->end[i], calendar.start_us);
    }
    cut_calendar_close(&calendar);
}

/* A key's ranges mostly come in order, so the walk back stops where the one before began its own.
 */
static void find_sessions(const cut_ranges *ranges, const cut_aggregate *feature,
                          const cut_cell *cuts, uint32_t *starts) {
    const cut_cell *dates = ranges->dates;
    uint32_t walked_first = 0; /* No gap lies between this row and walked_last. */
    uint32_t walked_last = 0;
    for (size_t i = 0; i < ranges->count; i++) {
        uint32_t first = ranges->first[i];
        uint32_t row = starts[i] = ranges->end[i];
        if (row == first ||
            cuts[i].integer - dates[row - 1].integer >= cut_session_timeout_us(feature))
            continue;
        row--;
        while (row > first && dates[row].integer - dates[row - 1].integer < feature->frame.gap.us)
            row = row > walked_first && row <= walked_last ? CUT_MAX(walked_first, first) : row - 1;
        starts[i] = walked_first = row;
        walked_last = ranges->end[i] - 1;
    }
}

void cut_ranges_apply_frame(cut_ranges *ranges, const cut_aggregate *feature, const cut_cell *cuts,
                            cut_arena *arena) {
    const cut_window_frame *frame = &feature->frame;
    if (frame->kind == CUT_NO_FRAME) return;
    uint32_t *starts = CUT_ARRAY(arena, uint32_t, ranges->count);
    if (frame->kind == CUT_LAST_ROWS) find_newest(ranges, frame->rows, starts);
    if (frame->kind == CUT_LAST_SESSION) find_sessions(ranges, feature, cuts, starts);
    if (frame->kind == CUT_THIS_PERIOD) find_period_starts(ranges, frame, cuts, starts);
    ranges->first = starts;
}
