/* ingest/files/match.h: the listed files of a source, beside the streams that were read from it. */
#ifndef CUT_INGEST_FILES_MATCH_H
#define CUT_INGEST_FILES_MATCH_H

#include "ingest/files/content.h"
#include "ingest/files/hive.h"
#include "ingest/files/progress.h"

typedef struct cut_file_match cut_file_match;

/* A stream of the source that came from a file, and is not retired. */
typedef struct {
    size_t index;
    cut_file_progress progress;
    cut_hive_partition partition;
    cut_hive_partition read_partition; /* By the keys that the node reads. */
    bool has_records;
    bool has_copy;         /* Some file is a shorter copy of it. */
    cut_file_match *match; /* The file that goes on from it, or NULL. */
} cut_known_stream;

typedef enum {
    CUT_MATCH_NEW,
    CUT_MATCH_GOES_ON,
    /* The rest are not read. */
    CUT_MATCH_COPY,
    CUT_MATCH_BEING_PACKED, /* It is cut off, and the file that it is made from is beside it. */
} cut_match_role;

struct cut_file_match {
    const cut_listed_file *file;
    cut_hive_partition partition;
    cut_hive_partition read_partition; /* By the keys that the node reads. */
    cut_file_content content;
    cut_known_stream *namesake; /* The stream that was last seen under this name, or NULL. */

    cut_match_role role;
    /* The stream that it goes on from or, for a copy with no original in the listing, is part of.
     */
    cut_known_stream *stream;
    cut_file_match *original; /* Of a copy: a file that starts with all of its bytes, or NULL. */
    uint64_t shared_bytes;    /* Of a new file: as in cut_file_progress. */

    /* Only for the matching itself. */
    cut_known_stream *copied; /* What it was a copy of when it was last seen, and that copy. */
    const cut_known_copy *copy;
    bool is_settled;
    cut_file_starts starts; /* The streams that it starts with. */
};

typedef struct {
    const cut_feed_setup *setup;
    const cut_listing *listing;
    CUT_LIST(cut_file_match) files; /* In the listing's order. */
    CUT_LIST(cut_known_stream) streams;
    cut_arena *arena;
} cut_matching;

cut_file_match *cut_match_named(const cut_matching *matching, const char *name); /* Or NULL. */

static inline cut_stream *cut_stream_of(const cut_matching *matching,
                                        const cut_known_stream *known) {
    return &matching->setup->streams->items[known->index];
}

static inline bool cut_match_is_read(const cut_file_match *match) {
    return match->role == CUT_MATCH_NEW || match->role == CUT_MATCH_GOES_ON;
}

/* It has records, and no file has them all any more. */
static inline bool cut_stream_is_lost(const cut_known_stream *known) {
    return known->has_records && !known->match;
}

#endif
