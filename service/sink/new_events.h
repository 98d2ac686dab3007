/* service/sink/new_events.h: the sink of an event graph sends each event's row once. An event keeps
 * the place of its first record, so one that the progress covers has been sent. */
#ifndef CUT_SERVICE_SINK_NEW_EVENTS_H
#define CUT_SERVICE_SINK_NEW_EVENTS_H

#include "service/sink/progress.h"
#include "service/sink/updates.h"
#include "state/tables/key_bag.h"

/* Adds their keys to the bag. earlier is a view that the progress covers, or NULL. */
cut_status cut_find_new_events(const cut_updates *updates, const cut_store *earlier,
                               const cut_sink_progress *progress, cut_key_bag *keys,
                               cut_error *err);
/* A cut_keys_visitor, whose context is a cut_updates. */
cut_status cut_send_events(void *context, const cut_slice *keys, cut_error *err);

#endif
