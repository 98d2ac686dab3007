/* engine/load/borrowed_dates.h: the watermark of a node that is dated by a lookup. It follows the
 * dates that the node's stored rows find there, and not all of the lookup's, since a calendar also
 * lists what is yet to happen. Either table may change, so they are found by reading both. */
#ifndef CUT_ENGINE_LOAD_BORROWED_DATES_H
#define CUT_ENGINE_LOAD_BORROWED_DATES_H

#include "state/writer.h"

/* It reads the key that leads to the lookup from all of the node's rows. */
cut_status cut_find_borrowed_dates(const cut_store *store, const cut_node *node, int64_t now_us,
                                   const cut_observer *observer, cut_latest_dates *out,
                                   cut_error *err);
/* Puts them in the place of the node's dates. If they go back, the node has no watermark until the
 * caller sets it again. */
void cut_store_borrowed_dates(cut_writer *writer, const cut_node *node,
                              const cut_latest_dates *dates);

#endif
