/* service/sink/updates.h: computes some entities' rows, and sends those that the topic does
 * not have. */
#ifndef CUT_SERVICE_SINK_UPDATES_H
#define CUT_SERVICE_SINK_UPDATES_H

#include "engine/eval/evaluator.h"
#include "service/sink/outbox.h"

typedef struct {
    const cut_store *view;
    int64_t cut_us;
    cut_outbox *outbox;
    const cut_observer *observer;
} cut_updates;

/* Of all its columns but the first, which is the cut. room is for its own use. */
cut_row_digest cut_digest_of_row(const cut_batch *rows, size_t row, cut_buffer *room);
/* A cut_keys_visitor, whose context is a cut_updates. */
cut_status cut_updates_send(void *context, const cut_slice *entities, cut_error *err);

#endif
