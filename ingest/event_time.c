#include "ingest/event_time.h"

#include "base/timestamp.h"

#define MOST_SKEW_US CUT_DAY_US
#define LEAP_US (30 * CUT_DAY_US)

bool cut_stream_note_time(cut_stream *stream, int64_t time_us, int64_t now_us, bool doubts_leaps) {
    if (time_us > now_us + MOST_SKEW_US) return false;
    time_us = CUT_MIN(time_us, now_us);
    if (doubts_leaps && time_us > stream->newest_us + LEAP_US)
        stream->newest_us = CUT_MAX(stream->newest_us, CUT_MIN(time_us, stream->leap_us));
    bool is_leap = doubts_leaps && time_us > stream->newest_us + LEAP_US;
    stream->leap_us = is_leap ? time_us : INT64_MIN;
    if (!is_leap) stream->newest_us = CUT_MAX(stream->newest_us, time_us);
    return true;
}
