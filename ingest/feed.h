/* ingest/feed.h: what each kind of source provides: decoded records, and positions. */
#ifndef CUT_INGEST_FEED_H
#define CUT_INGEST_FEED_H

#include "ingest/decode/records.h"
#include "ingest/kafka/connection.h"
#include "ingest/source_options.h"
#include "ingest/uri.h"

/* All of it outlives the feed. */
typedef struct {
    const cut_plan *plan;
    const cut_node *node;
    cut_uri uri;
    cut_connection connection;
    cut_streams *streams;
    cut_source_options options;
    cut_records *records;
} cut_feed_setup;

typedef struct cut_address cut_address;
typedef struct cut_feed cut_feed;
struct cut_feed {
    /* Adds to the setup's records, and lends their raw bytes until the next call. */
    cut_status (*read)(cut_feed *feed, cut_error *err);
    void (*committed)(cut_feed *feed); /* Or NULL. */
    /* Or NULL. Fills in the record of one of this batch's rejects, which had no raw bytes. */
    void (*describe)(cut_feed *feed, cut_reject *reject);
    void (*free)(cut_feed *feed);
    double fraction;
    cut_source_splits splits;
    cut_partition_end *ends;
    size_t partition_count;
    bool at_end;
};

/* Each sets *out even when it fails, for the caller to free. */
cut_status cut_files_open(const cut_feed_setup *setup, cut_feed **out, cut_error *err);
cut_status cut_arrow_open(const cut_feed_setup *setup, cut_feed **out, cut_error *err);
cut_status cut_kafka_open(const cut_feed_setup *setup, cut_feed **out, cut_error *err);
cut_status cut_kafka_open_retries(const cut_feed_setup *setup, cut_feed **out, cut_error *err);
/* It borrows the address. */
cut_status cut_connector_open(const cut_feed_setup *setup, const cut_address *address,
                              cut_feed **out, cut_error *err);

/* False for a record that is not among those being retried, if any are. */
bool cut_feed_wants(const cut_feed_setup *setup, size_t stream, int64_t position);

/* Whether its rows are simply those that its source has now: they replace each other, and no date
 * or version makes history of the earlier ones. Only such a node's streams may be retired. */
static inline bool cut_node_is_plain_table(const cut_node *node) {
    return cut_node_is_snapshot(node);
}

/* The other streams of the node belong to its other sources. */
static inline bool cut_feed_owns(const cut_feed_setup *setup, const cut_stream *stream) {
    return (size_t)stream->source == setup->options.address;
}

static inline bool cut_has_connector_stream(const cut_feed_setup *setup) {
    CUT_EACH(stream, *setup->streams) {
        if (cut_feed_owns(setup, stream) && cut_is_connector_stream(stream)) return true;
    }
    return false;
}

/* Returns its index. */
static inline size_t cut_feed_add_stream(const cut_feed_setup *setup, const char *name,
                                         int64_t number) {
    CUT_PUSH(*setup->streams,
             cut_stream_new(cut_copy_text(name), number, (int64_t)setup->options.address));
    return setup->streams->count - 1;
}

static inline void cut_stream_advance(cut_stream *stream, int64_t next, const char *resume) {
    free(stream->resume);
    stream->resume = cut_copy_text(resume);
    stream->next = next;
    stream->changed = true;
}

#endif
