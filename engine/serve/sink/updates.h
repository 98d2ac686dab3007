/* engine/serve/sink/updates.h: computes some entities' rows, and sends those that the topic does
 * not have. */
#ifndef CUT_ENGINE_SERVE_SINK_UPDATES_H
#define CUT_ENGINE_SERVE_SINK_UPDATES_H

#include "engine/evaluate.h"
#include "engine/serve/sink/outbox.h"

typedef struct {
    const cut_store *view;
    int64_t cut_us;
    bool is_list_stale; /* The topic may not hold what the store lists, so all are sent. */
    cut_outbox *outbox;
    const cut_observer *observer;
} cut_updates;

/* A message's key. It may point into the cell's own string. */
cut_bytes cut_sink_key_text(cut_type type, cut_cell key, cut_arena *arena);
/* A cut_keys_visitor, whose context is a cut_updates. */
cut_status cut_updates_send(void *context, const cut_slice *entities, cut_error *err);

#endif
