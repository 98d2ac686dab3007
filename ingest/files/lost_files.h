/* ingest/files/lost_files.h: decides what became of each file that was read and is no longer there.
 * It changes no stream. docs/files.md gives the rules in words. */
#ifndef CUT_INGEST_FILES_LOST_FILES_H
#define CUT_INGEST_FILES_LOST_FILES_H

#include "ingest/files/matching.h"
#include "ingest/source_change.h"

typedef enum {
    CUT_LOSS_NONE,     /* It is there, or was rotated away, or was dealt with before. */
    CUT_LOSS_REPLACED, /* By a later version, on a node whose records replace each other. */
    /* The user has to decide about the rest. */
    CUT_LOSS_OTHER_SOURCE,
    CUT_LOSS_REWRITTEN,   /* Its name has other records, which would be added to its own. */
    CUT_LOSS_OVERWRITTEN, /* Other files may hold its records. */
    CUT_LOSS_REMOVED,     /* From a table, and nothing has plainly taken its place. */
    CUT_LOSS_EMPTIED, /* A table's file has not even a header now, as after a dump that failed. */
} cut_loss;

typedef struct {
    cut_loss *of;               /* For each of the matching's streams. */
    cut_some_names overwriters; /* The files that may hold the records of overwritten ones. */
} cut_losses;

/* *out lives in the matching's arena. */
cut_status cut_judge_losses(const cut_matching *matching, cut_losses *out, cut_error *err);
/* Fails if the user has to decide about any. */
cut_status cut_refuse_losses(const cut_matching *matching, const cut_losses *losses,
                             cut_error *err);
/* For a rebuild, whose matching is with the streams that it replaces. Fails if it would lose
 * records that nothing has taken the place of. */
cut_status cut_refuse_lost_history(const cut_matching *matching, const cut_losses *losses,
                                   cut_error *err);

#endif
