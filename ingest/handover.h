/* ingest/handover.h: decides whether the early records of a batch count (see graph/handover.h).
 * One may repeat the history, or may have come too late to be in it. */
#ifndef CUT_INGEST_HANDOVER_H
#define CUT_INGEST_HANDOVER_H

#include "graph/admit.h"
#include "ingest/feed.h"

/* Marks the records that another source has given as CUT_RECORD_ELSEWHERE. Those that may or may
 * not be new are marked CUT_RECORD_BAD, and added to the setup's rejects. */
cut_status cut_handover_settle(const cut_feed_setup *setup, cut_admitted *admitted,
                               cut_arena *arena, cut_error *err);

#endif
