/* engine/query/entity_lists.h: works through a view's entities as lists of keys, so that those
 * whose values cannot be computed can be told from the others. */
#ifndef CUT_ENGINE_QUERY_ENTITY_LISTS_H
#define CUT_ENGINE_QUERY_ENTITY_LISTS_H

#include "engine/query/snapshot.h"
#include "state/tables/key_bag.h"

/* The keys of rows that start with the plan's first outputs: the cut, and the parts of the key. */
cut_column cut_keys_of_rows(const cut_plan *plan, const cut_batch *rows, cut_arena *arena);

/* As cut_key_bag_drain, in lists that are short enough to send to a group's shards. */
cut_status cut_drain_entities(cut_key_bag *bag, cut_keys_visitor visit, void *context,
                              cut_error *err);
/* Lends the key of each entity that there is at any of the cuts, or of each of the events, before
 * any post-join filter. */
cut_status cut_visit_entities(cut_view *view, const cut_times *cuts, cut_asked_events events,
                              const cut_observer *observer, cut_keys_visitor visit, void *context,
                              cut_error *err);

typedef struct {
    void *context;
    cut_keys_visitor attempt; /* The keys that it gets lie within the array of the whole list. */
    cut_keys_visitor give_up; /* For one key. On entry, err says why its attempt failed. */
} cut_halving;

/* A cut_keys_visitor, whose context is a cut_halving. It attempts the list, and after CUT_BAD_DATA
 * each half of it, down to single keys. */
cut_status cut_attempt_in_halves(void *context, const cut_slice *keys, cut_error *err);

#endif
