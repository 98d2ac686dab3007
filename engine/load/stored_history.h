/* engine/load/stored_history.h: answers a source's questions about the node's other sources from
 * the store, since they themselves may have been deleted. At the first question it scans the node
 * and sorts the records' identities, so a source that never asks costs nothing. */
#ifndef CUT_ENGINE_LOAD_STORED_HISTORY_H
#define CUT_ENGINE_LOAD_STORED_HISTORY_H

#include "base/observer.h"
#include "engine/load/key_set.h"
#include "ingest/history.h"
#include "state/view.h"
#include "state/writer.h"

/* For a writer that other threads share: commits, and gives a view that the caller releases. */
typedef struct {
    void *context;
    cut_status (*take)(void *context, cut_view **out, cut_error *err);
} cut_view_source;

/* Between sources it owns nothing. */
typedef struct {
    cut_history history;
    cut_writer *writer;
    cut_view_source views; /* Zeroed if the writer itself may be read. */
    const cut_observer *observer;
    cut_key_set *sets[CUT_HISTORY_SIDES];
} cut_stored_history;

/* Borrows its arguments. */
cut_stored_history cut_stored_history_of(cut_writer *writer, cut_view_source views,
                                         const cut_observer *observer);

#endif
