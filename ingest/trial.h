/* ingest/trial.h: reads a source on a copy of its streams, to learn what an ingest would do before
 * anything is stored. It costs as much as that ingest's reading. */
#ifndef CUT_INGEST_TRIAL_H
#define CUT_INGEST_TRIAL_H

#include "ingest/source.h"

typedef struct {
    const cut_plan *plan;
    const cut_node *node;
    cut_source_options options;
    /* Or NULL. It is lent each batch, whose rows name their streams in the copy. */
    void (*take)(void *context, const cut_source_batch *batch, const cut_streams *copy);
    void *context;
    bool has_stopped_at_record; /* Set by the trial. */
} cut_trial;

/* Reads to the source's present end, even if the options say to follow it. */
cut_status cut_trial_read(cut_trial *trial, const cut_streams *streams, cut_error *err);

/* Whether an ingest that went on from these streams would be refused, and so told to rebuild the
 * node. If it would not, this fails where a rebuild would lose the records of a file that is gone.
 * It looks at each of the node's sources. */
cut_status cut_trial_before_rebuild(const cut_plan *plan, const cut_node *node,
                                    const cut_streams *streams, cut_source_options options,
                                    bool *is_refused, cut_error *err);

#endif
