#include "graph/window_frame.h"

#include <inttypes.h>

const char *cut_window_frame_key(const cut_window_frame *frame) {
    static const char *const keys[] = {[CUT_NO_FRAME] = "",
                                       [CUT_LAST_ROWS] = "last",
                                       [CUT_LAST_SESSION] = "session",
                                       [CUT_THIS_PERIOD] = "since"};
    return keys[frame->kind];
}

/* All of a plan's frames have one zone. */
bool cut_window_frames_are_alike(const cut_window_frame *a, const cut_window_frame *b) {
    return a->kind == b->kind && a->rows == b->rows && a->gap.us == b->gap.us && a->unit == b->unit;
}

const char *cut_window_frame_suffix(const cut_window_frame *frame, cut_arena *arena) {
    switch (frame->kind) {
    case CUT_NO_FRAME: break;
    case CUT_LAST_ROWS: return cut_arena_printf(arena, "_last%" PRId64, frame->rows);
    case CUT_LAST_SESSION: return "_session";
    case CUT_THIS_PERIOD: return cut_arena_printf(arena, "_this_%s", frame->unit->name);
    }
    return "";
}

void cut_window_frame_describe(const cut_window_frame *frame, cut_buffer *out) {
    switch (frame->kind) {
    case CUT_NO_FRAME: break;
    case CUT_LAST_ROWS: cut_buffer_printf(out, ", over the newest %" PRId64, frame->rows); break;
    case CUT_LAST_SESSION:
        cut_buffer_printf(out, ", since the last gap of %s", frame->gap.spelling);
        break;
    case CUT_THIS_PERIOD:
        cut_buffer_printf(out, ", since the %s began in %s", frame->unit->name,
                          frame->zone ? frame->zone : "UTC");
        break;
    }
}

int64_t cut_window_frame_reach_us(const cut_window_frame *frame) {
    if (frame->kind != CUT_THIS_PERIOD) return 0;
    int64_t most_days = frame->unit->months == 12 ? 366 : 31 * frame->unit->months;
    return frame->unit->us + (most_days + 1) * CUT_DAY_US;
}

static int64_t start_of(const cut_calendar *calendar, int64_t index) {
    return cut_zone_to_utc(calendar->zone, cut_calendar_unit_start(calendar->frame->unit, index));
}

void cut_calendar_find(cut_calendar *calendar, int64_t time_us) {
    if (calendar->start_us <= time_us && time_us < calendar->end_us) return;
    if (calendar->frame->zone && !calendar->zone) {
        cut_status status = cut_zone_open(calendar->frame->zone, &calendar->zone, &(cut_error){0});
        CUT_ASSERT(status == CUT_OK);
    }
    int64_t index =
        cut_calendar_unit_index(calendar->frame->unit, cut_zone_to_local(calendar->zone, time_us));
    /* Where clocks go back over midnight, the day that has begun goes on. */
    if (time_us >= start_of(calendar, index + 1)) index++;
    calendar->start_us = CUT_MIN(start_of(calendar, index), time_us);
    calendar->end_us = CUT_MAX(start_of(calendar, index + 1), time_us + 1);
}

void cut_calendar_close(cut_calendar *calendar) { cut_zone_free(calendar->zone); }
