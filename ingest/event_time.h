/* ingest/event_time.h: which event times a watermark may believe. Every record is stored whatever
 * its date; this only keeps a wrong date from closing cuts early. */
#ifndef CUT_INGEST_EVENT_TIME_H
#define CUT_INGEST_EVENT_TIME_H

#include "base/stream.h"

/* Moves a stream's newest_us on. No time is believed ahead of now_us. With doubts_leaps, a time far
 * past the stream's newest is believed only once the next record bears it out. Returns false for a
 * time that is too far ahead of now_us to be the skew between two clocks. */
bool cut_stream_note_time(cut_stream *stream, int64_t time_us, int64_t now_us, bool doubts_leaps);

#endif
