/* engine/eval/row_consumer.h: where an evaluation takes its pairs of entity and cut from, and where
 * its rows go. */
#ifndef CUT_ENGINE_EVAL_ROW_CONSUMER_H
#define CUT_ENGINE_EVAL_ROW_CONSUMER_H

#include "base/batch.h"
#include "base/buffer.h"

enum { CUT_MOST_CUTS = 100000 };

/* Pairs in an order of the caller's. None is dropped, and the rows come out in that order. */
typedef struct {
    void *context;
    /* Lends the next pairs until the next call; no rows at the end. The columns are the parent's
     * key (its id; key text if composite; may be NULL), the cut (never NULL), and then the passed
     * columns. Their ids are ignored. */
    cut_status (*read)(void *context, cut_batch *out, cut_error *err);
    const cut_type *passed_types;
    size_t passed_count;
    /* In an event graph: after those come all of the parent's stored columns, with their ids.
     * Without them, each row names a stored event, and its cut is only for one that is not. */
    bool has_requests;
} cut_spine;

/* Where rows go. Their columns are those of cut_evaluator_columns; then, for a spine, a bool that
 * says whether an export at that cut would hold the entity, and the passed columns. */
typedef struct {
    void *context;
    /* Appends some rows to out. Called from several threads at once. */
    cut_status (*encode)(void *context, const cut_batch *rows, cut_buffer *out, cut_error *err);
    /* Takes the bytes of one or more whole encodes, in the rows' order, one call at a time. It may
     * keep the buffer, and leave another in its place. NULL if encode appends none. */
    cut_status (*write)(void *context, cut_buffer *bytes, cut_error *err);
} cut_row_consumer;

#endif
