/* ingest/files/copies.h: finds the files whose bytes are another's, or the start of another's. */
#ifndef CUT_INGEST_FILES_COPIES_H
#define CUT_INGEST_FILES_COPIES_H

#include "ingest/files/match.h"

/* Files of one partition that have the same head. */
typedef struct {
    cut_file_match **items;
    size_t count;
} cut_alike_files;

/* Sets the `original` of each copy to a file that is not itself one, and sorts the files, shortest
 * first. All must be measured. Of equal files, the original is the one that was read so far. */
cut_status cut_find_originals(const cut_matching *matching, cut_alike_files files, cut_error *err);
/* Whether it is a packed file that is cut off, and has so far only the start of the file of the
 * same name that is not packed. */
cut_status cut_is_being_packed(const cut_matching *matching, const cut_file_match *match, bool *out,
                               cut_error *err);

#endif
