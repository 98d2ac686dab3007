/* engine/serve/sink/updates.h: computes some entities' rows, and sends those that the topic does
 * not have. */
#ifndef CUT_ENGINE_SERVE_SINK_UPDATES_H
#define CUT_ENGINE_SERVE_SINK_UPDATES_H

#include "engine/evaluate.h"
#include "engine/serve/sink/producer.h"

typedef struct {
    const cut_store *view;
    int64_t cut_us;
    /* What the topic has now. Without it, every row is sent. */
    const cut_store *earlier;
    int64_t earlier_cut_us;
    bool is_topic_empty; /* Then there is nothing for a tombstone to delete. */
    cut_producer *producer;
    const cut_observer *observer;
    int64_t sent; /* Counts the messages. */
} cut_updates;

/* A cut_keys_visitor, whose context is a cut_updates. */
cut_status cut_updates_send(void *context, const cut_slice *entities, cut_error *err);

#endif
