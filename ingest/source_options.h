/* ingest/source_options.h: how a source is to be read, and the batches that it gives. */
#ifndef CUT_INGEST_SOURCE_OPTIONS_H
#define CUT_INGEST_SOURCE_OPTIONS_H

#include "base/arrow.h"
#include "base/latest_dates.h"
#include "base/log_place.h"
#include "base/observer.h"
#include "base/stream.h"
#include "graph/plan.h"
#include "ingest/history.h"
#include "slices/slice.h"

/* The source of a node whose records are always given as tables. */
#define CUT_TABLE_SCHEME "arrow://"

static inline bool cut_names_table(const char *name) {
    return strncmp(name, CUT_TABLE_SCHEME, strlen(CUT_TABLE_SCHEME)) == 0;
}

/* How the resume text of a connector's stream starts. The rest is the connector's own. */
#define CUT_CONNECTOR_RESUME "connector "

static inline bool cut_is_connector_stream(const cut_stream *stream) {
    return stream->resume &&
           strncmp(stream->resume, CUT_CONNECTOR_RESUME, strlen(CUT_CONNECTOR_RESUME)) == 0;
}

/* For a topic, or rows that are pushed, unless the graph says otherwise. */
#define CUT_STREAM_LATENESS_US (60 * CUT_SECOND_US)

typedef struct cut_survey cut_survey;

typedef struct {
    size_t address;      /* Which of the node's sources. */
    size_t memory_bytes; /* For all of its buffers, its libraries' included. */
    size_t batch_rows;   /* The most records in one read. */
    size_t threads;      /* How many may decode a file; 0 for one. */
    const cut_observer *observer;
    /* Only for a node that a slice decides: records whose key is outside `keep`, or inside `skip`
     * when that is not NULL, are read and dropped as soon as the key is known. */
    const cut_slice *keep, *skip;
    /* Reads again exactly what the streams say was once read, and leaves them as they are; fails,
     * saying why, if any of that is gone or changed. A bad record whose key is not known was
     * quarantined the first time, and is passed over. */
    bool replays;
    /* Or NULL. Reads only these records again, which come in order of stream and position, and
     * leaves the streams' positions as they are. */
    const cut_rejects *retries;
    /* Or NULL. What was read from this source into rows that are being replaced; a partition must
     * still reach back as far, and a file still be there. */
    const cut_streams *replaced;
    /* The user has said that new records are to count beside old ones that they may repeat. */
    bool keeps_both;
    /* If above 0, the source has no end, and looks this often for what it does not hear of. */
    size_t follow_ms;
    /* For a topic: it reads only the partitions whose numbers leave this index, modulo the count.
     */
    cut_shard partitions;
    /* Or NULL. The shard whose partition is read in place. A row of any other is CUT_BAD_DATA. */
    const cut_slice *in_place;
    /* Or NULL. Records to read in the place of the node's source, and a name to remember them by.
     */
    cut_arrow_stream *table;
    const char *table_name;
    /* Or NULL, and then no other source of the node is taken to have given any record. */
    cut_history *history;
    /* A record with no value for its edge's key is left among the rows, and is not counted. */
    bool passes_keyless;
    cut_survey *survey; /* Or NULL. Takes the names of the fields, in the place of any rows. */
} cut_source_options;

/* A part of a followed source that may fall behind by itself: a partition, or all of the files. */
typedef struct {
    int64_t stream;       /* -1 for files. */
    int64_t caught_up_us; /* All that was there at this cut_steady_us has been given; or 0. */
    int64_t lag;          /* Offsets, or bytes of files, that are known to be waiting. */
} cut_source_split;
typedef CUT_LIST(cut_source_split) cut_source_splits;

typedef struct {
    int64_t offset;
    int64_t asked_us; /* A cut_steady_us from before the question; 0 until there is an answer. */
} cut_partition_end;

/* A busy partition is never at its newest end, so an older goal stands until it is met. */
static inline void cut_source_split_measure(cut_source_split *split, int64_t next,
                                            cut_partition_end end, cut_partition_end *goal) {
    split->lag = CUT_MAX(end.offset - next, 0);
    if (next < goal->offset) return;
    split->caught_up_us = (split->lag == 0 ? end : *goal).asked_us;
    *goal = end;
}

typedef struct {
    cut_batch rows;         /* The node's stored columns; may have no rows. */
    cut_batch history_keys; /* For cut_writer_add_history_keys; mostly it has no rows. */
    const cut_reject *rejects;
    size_t reject_count;
    cut_log_places truncates; /* The events among its records that empty the table. */
    int64_t records;          /* How many were read: stored, filtered out or rejected. */
    int64_t keyless;          /* Of those, how many pass but have no value for their edge's key. */
    cut_latest_dates dates;   /* Of all that the source has read. */
    int64_t lateness_us;      /* The node's, or else what suits this kind of source. */
    cut_source_splits splits; /* Of a source that is followed. */
    const cut_partition_end *ends; /* Of a topic that is followed: those of all its partitions. */
    size_t partition_count;
    const char *stall; /* Or NULL. Why a followed source waits for records that are missing. */
    double fraction;   /* How much of the source is read, or negative when unknown. */
    bool at_end;       /* For a source that is followed: it has changed shape, so open it again. */
} cut_source_batch;

#endif
