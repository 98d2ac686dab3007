/* base/stream.h: how far a source has been read. Sources fill these in, and the store keeps them in
 * the same write as the rows that they account for. */
#ifndef CUT_BASE_STREAM_H
#define CUT_BASE_STREAM_H

#include "base/memory.h"

#include <stdbool.h>
#include <stdint.h>

/* One ordered sequence of records: a file, or a partition of a topic. Source order is by name (in
 * bytes), then number, then the record's position. */
typedef struct {
    char *name;     /* The file's path from the graph's folder, or the topic. */
    int64_t number; /* How many times the file was rewritten, or the partition. */
    int64_t next;   /* The first line, record or offset not yet read. */
    char *resume;   /* Text that only the source reads, to go on and to notice a change; or NULL. */
    bool changed;   /* Set by the source, cleared by the commit that saves it. */
} cut_stream;

/* One node's streams. A row names its stream by its index here, so none is removed or moved.
 * The list owns each name and resume, from malloc. */
typedef CUT_LIST(cut_stream) cut_streams;

static inline void cut_streams_free(cut_streams *streams) {
    CUT_EACH(stream, *streams) {
        free(stream->name);
        free(stream->resume);
    }
    free(streams->items);
    *streams = (cut_streams){0};
}

/* A quarantined record. */
typedef struct {
    int64_t stream, position;
    const char *where; /* "orders.csv:3", or "orders[2]@1842" */
    const char *reason;
    const char *record; /* As it arrived: any bytes. */
    size_t record_size;
    const char *key; /* A Kafka message's key, or NULL. */
    size_t key_size;
} cut_reject;

#endif
