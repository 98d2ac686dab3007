/* state/writing/packer.h: packs a segment of a table's tail on another thread, while the writer
 * gathers the next. Segments reach their buffers in the order in which they were started. */
#ifndef CUT_STATE_WRITING_PACKER_H
#define CUT_STATE_WRITING_PACKER_H

#include "state/tables/unsorted_buffer.h"

/* Zeroed, it is idle. */
typedef struct {
    cut_feeder feeder;
    cut_unsorted_buffer *target; /* Of the last segment. */
    bool has_segment;            /* That one is not in it yet. */
    bool has_thread;
    pthread_t thread;
} cut_packer;

/* Finishes the last segment, and takes the feeder's rows for the next. */
cut_status cut_packer_start(cut_packer *packer, cut_feeder *feeder, cut_unsorted_buffer *target,
                            cut_error *err);
cut_status cut_packer_finish(cut_packer *packer, cut_error *err);
void cut_packer_free(cut_packer *packer); /* Drops a segment that was not finished. */

#endif
