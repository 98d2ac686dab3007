/* ingest/files/matching.h: finds out, by their bytes, which of the listed files go on from streams
 * that were read, which are copies of each other, and which are new. It changes no stream.
 *
 * A file that is as it was last seen is not opened. Of any other, the head is read. Only files and
 * streams that share a head and a partition are compared further, in a few passes over each. */
#ifndef CUT_INGEST_FILES_MATCHING_H
#define CUT_INGEST_FILES_MATCHING_H

#include "ingest/files/match.h"

/* *out lives in arena, and borrows the setup and the listing. */
cut_status cut_match_files(const cut_feed_setup *setup, const cut_listing *listing,
                           cut_arena *arena, cut_matching *out, cut_error *err);

#endif
