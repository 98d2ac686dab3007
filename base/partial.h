/* base/partial.h: an output that is written under another name, and renamed once it is whole.
 *
 * Its writer holds a lock on it, which the kernel drops however the writer ends. One with no lock
 * was therefore left by a run that was killed, and the next writer in that folder removes it. */
#ifndef CUT_BASE_PARTIAL_H
#define CUT_BASE_PARTIAL_H

#include "base/error.h"

#include <sys/types.h>

typedef enum {
    CUT_PARTIAL_FILE,          /* NAME.STAMP.partial */
    CUT_PARTIAL_FOLDER,        /* The same. */
    CUT_PARTIAL_HIDDEN_FOLDER, /* .partial.NAME.STAMP, among folders that other programs list. */
} cut_partial_kind;

typedef struct {
    char *path, *target;
    int file; /* It holds the lock. A file's is open for writing. */
} cut_partial_output;

/* Makes one beside target, after clearing that folder's leftovers. Close *out even on failure. */
cut_status cut_partial_output_open(const char *target, cut_partial_kind kind, mode_t mode,
                                   cut_partial_output *out, cut_error *err);
/* If status is CUT_OK, syncs it, gives it the target's name, and makes that durable. Otherwise, or
 * if that fails, removes it. The files within a folder must be durable already. */
cut_status cut_partial_output_close(cut_partial_output *output, cut_status status, cut_error *err);
/* Removes, as far as it can, what killed runs left in a folder. */
void cut_clear_leftovers(const char *folder);

#endif
