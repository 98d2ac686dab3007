/* base/stream.h: how far a source has been read. Sources fill these in, and the store keeps them in
 * the same write as the rows that they account for. */
#ifndef CUT_BASE_STREAM_H
#define CUT_BASE_STREAM_H

#include "base/memory.h"

#include <stdbool.h>
#include <stdint.h>

/* One ordered sequence of records: a file, or a partition of a topic. Source order is by source,
 * then name (in bytes), then number, then the record's position. */
typedef struct {
    char *name;     /* The file's path from the graph's folder, or the topic. */
    int64_t number; /* How many times the file was rewritten, or the partition. */
    int64_t next;   /* The first line, record or offset not yet read. */
    char *resume;   /* Text that only the source reads, to go on and to notice a change; or NULL. */
    int64_t source; /* Which of its node's sources it belongs to. */
    int64_t newest_us; /* The latest event time that is believed, or INT64_MIN. */
    int64_t oldest_us; /* The earliest event time that is believed, or INT64_MAX if not known. */
    char *fields;      /* Text that only the decoder reads, to notice a renamed field; or NULL. */
    /* Another stream has taken its place, so its rows no longer count. Only on a node whose records
     * replace each other, with no date and no version. */
    bool is_retired;
    bool changed; /* Set by the source, cleared by the commit that saves it. */
} cut_stream;

/* The stream of the rows that a service was given over HTTP. It is in no list, and sorts last. */
enum { CUT_RECORDED_STREAM = -1 };

/* One that has no records yet. It takes name, which is from malloc. */
static inline cut_stream cut_stream_new(char *name, int64_t number, int64_t source) {
    return (cut_stream){.name = name,
                        .number = number,
                        .source = source,
                        .newest_us = INT64_MIN,
                        .oldest_us = INT64_MAX,
                        .changed = true};
}

/* One node's streams. A row names its stream by its index here, so none is removed or moved.
 * The list owns each name, resume and fields, from malloc. */
typedef CUT_LIST(cut_stream) cut_streams;

static inline bool cut_stream_is_retired(const cut_streams *streams, int64_t index) {
    return (size_t)index < streams->count && streams->items[index].is_retired;
}

static inline size_t cut_count_retired(const cut_streams *streams) {
    size_t count = 0;
    for (size_t i = 0; i < streams->count; i++) count += streams->items[i].is_retired;
    return count;
}

static inline void cut_streams_free(cut_streams *streams) {
    CUT_EACH(stream, *streams) {
        free(stream->name);
        free(stream->resume);
        free(stream->fields);
    }
    free(streams->items);
    *streams = (cut_streams){0};
}

/* Brings into up to date with the streams that changed in from, which it is an older copy of. */
static inline void cut_streams_update(cut_streams *into, const cut_streams *from) {
    for (size_t i = 0; i < from->count; i++) {
        const cut_stream *stream = &from->items[i];
        if (i < into->count && !stream->changed) continue;
        if (i == into->count) CUT_PUSH(*into, (cut_stream){.name = cut_copy_text(stream->name)});
        cut_stream updated = *stream;
        updated.name = into->items[i].name;
        updated.resume = stream->resume ? cut_copy_text(stream->resume) : NULL;
        updated.fields = stream->fields ? cut_copy_text(stream->fields) : NULL;
        free(into->items[i].resume);
        free(into->items[i].fields);
        into->items[i] = updated;
    }
}

enum { CUT_LATEST_DATES = 10 };
/* The latest distinct event times that were read, latest first. Zeroed, it has none. */
typedef struct {
    size_t count;
    int64_t times_us[CUT_LATEST_DATES];
} cut_latest_dates;

/* A quarantined record. */
typedef struct {
    int64_t stream, position;
    const char *where; /* "orders.csv:3", or "orders[2]@1842" */
    const char *reason;
    const char *record; /* As it arrived: any bytes. */
    size_t record_size;
    const char *key; /* A Kafka message's key, or NULL. */
    size_t key_size;
    int64_t timestamp_ms; /* The message's; -1 if it has none. */
    bool may_replace_row; /* Its row would keep an older version in its place. It is not stored. */
} cut_reject;
typedef CUT_LIST(cut_reject) cut_rejects;

#endif
