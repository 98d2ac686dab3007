/* ingest/files/overlap.h: finds the new files that may hold the records of files that are gone. It
 * decodes them, and stores nothing. */
#ifndef CUT_INGEST_FILES_OVERLAP_H
#define CUT_INGEST_FILES_OVERLAP_H

#include "ingest/date_overlap.h"
#include "ingest/files/matching.h"

typedef struct {
    cut_known_stream *stream;
    cut_date_overlap overlap;
    bool is_covered;
    bool has_repeated_last_record; /* Some file that it was compared with holds that record. */
    const cut_file_match *met_by;  /* The last file that had records within its dates. */
} cut_gone_file;
typedef CUT_LIST(cut_gone_file *) cut_gone_files;

cut_date_span cut_dates_of_stream(const cut_matching *matching, const cut_known_stream *known);

/* Reads a file's records from the position `first` on, and marks the gone files that they cover:
 * by their dates or, if the node has none, by holding the last record of one. */
cut_status cut_compare_with_gone(const cut_matching *matching, const cut_file_match *match,
                                 int64_t first, const cut_gone_files *gone, cut_date_span *dates,
                                 cut_error *err);

/* The cut_hash_record of a file's first good record; 0 if none is near its start. */
cut_status cut_hash_first_record(const cut_matching *matching, const cut_file_match *match,
                                 uint64_t *out, cut_error *err);

#endif
