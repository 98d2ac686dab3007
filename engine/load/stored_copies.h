/* engine/load/stored_copies.h: finds the stored rows that some recorded ones repeat, as after a
 * client's retry. An event's copy has its primary key. Any other row's is equal but for its date.
 */
#ifndef CUT_ENGINE_LOAD_STORED_COPIES_H
#define CUT_ENGINE_LOAD_STORED_COPIES_H

#include "state/store.h"

static inline bool cut_node_has_copies(const cut_node *node) {
    return node->holds_events || cut_node_drops_repeats(node);
}

/* rows and *out have the node's stored columns. *out has each row's copy, or else NULLs, and lives
 * in arena. */
cut_status cut_find_stored_copies(const cut_store *store, const cut_node *node,
                                  const cut_batch *rows, cut_arena *arena, cut_batch *out,
                                  cut_error *err);
/* Replaces events that were just recorded by their stored rows, in which a source's values stand.
 */
cut_status cut_replace_by_stored(const cut_store *store, const cut_node *node, cut_batch *events,
                                 cut_arena *arena, cut_error *err);

#endif
