/* state/tables/unsorted_buffer.h: rows that are split into buckets and packed, but not yet sorted.
 * A store's tail is an unsorted buffer, and so are the rows of a join on their way to another key.
 * An unsorted buffer is a list of segments, each of which holds, for every bucket that has rows in
 * it:
 *
 *     bucket | size | the packed rows, in the layout's loose columns */
#ifndef CUT_STATE_TABLES_UNSORTED_BUFFER_H
#define CUT_STATE_TABLES_UNSORTED_BUFFER_H

#include "state/tables/sorter.h"

#include <pthread.h>

typedef struct {
    cut_spilled bytes;
    uint32_t starts[CUT_BUCKETS + 1];
} cut_segment;

/* Any number of threads may add to it; after that, any number may read it. */
typedef struct {
    cut_spill *spill;
    pthread_mutex_t lock;
    CUT_LIST(cut_segment) segments;
    size_t rows, bytes;
    bool has_rows[CUT_BUCKETS];
} cut_unsorted_buffer;

static inline cut_unsorted_buffer cut_unsorted_buffer_empty(cut_spill *spill) {
    return (cut_unsorted_buffer){.spill = spill, .lock = PTHREAD_MUTEX_INITIALIZER};
}
/* Clears sorter and sorts a bucket in it. Rows that one feeder gave keep their order when they tie.
 */
cut_status cut_unsorted_buffer_sort(const cut_unsorted_buffer *unsorted, size_t bucket,
                                    cut_sorter *sorter, cut_bucket *out, cut_error *err);
void cut_unsorted_buffer_clear(cut_unsorted_buffer *unsorted); /* Frees all that it holds. */

/* Gathers one thread's rows into segments. Zeroed, it is empty. */
typedef struct {
    cut_builder rows;
    cut_buffer segment;
    cut_arena arena;
} cut_feeder;

/* Copies rows, which have the layout's loose columns, and flushes once it holds segment_bytes. */
cut_status cut_feeder_add(cut_feeder *feeder, const cut_layout *layout, const cut_batch *rows,
                          size_t segment_bytes, cut_unsorted_buffer *unsorted, cut_error *err);
cut_status cut_feeder_flush(cut_feeder *feeder, cut_unsorted_buffer *unsorted, cut_error *err);
void cut_feeder_free(cut_feeder *feeder);

/* The steps of those, for a caller that packs on another thread. The first returns the bytes that
 * it holds, the second makes a segment of some rows, and the third adds that. */
size_t cut_feeder_append(cut_feeder *feeder, const cut_layout *layout, const cut_batch *rows);
void cut_feeder_pack(cut_feeder *feeder);
cut_status cut_feeder_hand_over(const cut_feeder *feeder, cut_unsorted_buffer *unsorted,
                                cut_error *err);

/* A few rows take far less room, and time, unsplit: as one piece, whose bucket is CUT_BUCKETS. */
void cut_segment_of_unsplit(const cut_batch *loose, cut_buffer *out, cut_arena *arena);
/* Adds a segment of either kind. The rows of an unsplit one go through the feeder. */
cut_status cut_feeder_add_segment(cut_feeder *feeder, const cut_layout *layout, cut_bytes segment,
                                  size_t segment_bytes, cut_unsorted_buffer *unsorted,
                                  cut_error *err);

#endif
