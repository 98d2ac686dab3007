/* engine/load/stored_history.h: answers a source's questions about the node's other sources from
 * the store, since they themselves may have been deleted. At the first question it scans the node
 * and sorts the records' identities, so a source that never asks costs nothing. */
#ifndef CUT_ENGINE_LOAD_STORED_HISTORY_H
#define CUT_ENGINE_LOAD_STORED_HISTORY_H

#include "engine/load/key_set.h"
#include "ingest/history.h"
#include "service/committer.h"

/* Between sources it owns nothing. */
typedef struct {
    cut_history history;
    cut_writer *writer;
    cut_committer *committer; /* In a service, which shares its writer; else NULL. */
    const cut_observer *observer;
    cut_key_set *sets[CUT_HISTORY_SIDES];
} cut_stored_history;

/* Each borrows its arguments. */
cut_stored_history cut_history_of_writer(cut_writer *writer, const cut_observer *observer);
cut_stored_history cut_history_of_committer(cut_committer *committer, const cut_observer *observer);

#endif
