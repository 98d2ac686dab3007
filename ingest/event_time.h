/* ingest/event_time.h: notes the event times that a source reads. Every record is stored whatever
 * its date; this only keeps a wrong date from finishing labels or starting retention. */
#ifndef CUT_INGEST_EVENT_TIME_H
#define CUT_INGEST_EVENT_TIME_H

#include "base/batch.h"
#include "base/latest_dates.h"
#include "base/stream.h"

/* Both ends of what one stream has given since its source was opened. */
typedef struct {
    cut_latest_dates latest;
    cut_latest_dates earliest; /* Negated, so that the same rule finds outliers at this end. */
} cut_stream_dates;

/* Zeroed but for its first two fields, it has seen nothing. */
typedef struct {
    cut_streams *streams; /* It keeps their newest_us and oldest_us. */
    bool is_topic;
    CUT_LIST(cut_stream_dates) by_stream;
    cut_latest_dates latest; /* Of all the streams. */
    /* The first time that was too far ahead of the clock to be noted, and its stream; or 0. */
    int64_t future_us;
    size_t future_stream;
} cut_event_times;

/* Notes times from one stream. INT64_MIN stands for a record that has none. */
void cut_event_times_note(cut_event_times *noted, size_t stream, const int64_t *times_us,
                          size_t count, int64_t now_us);
/* The same for a batch, in which streams gives each record's stream. */
void cut_event_times_note_batch(cut_event_times *noted, const cut_column *streams,
                                const int64_t *times_us, size_t count, int64_t now_us);
void cut_event_times_free(cut_event_times *noted);

/* What a watermark may take a time for: no later than now_us, and INT64_MIN if it is further ahead
 * than two clocks could be apart. */
int64_t cut_time_by_clock(int64_t time_us, int64_t now_us);

#endif
