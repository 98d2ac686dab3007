/* engine/query/lookup.h: computes the rows of a lookup from a store in this process. */
#ifndef CUT_ENGINE_QUERY_LOOKUP_H
#define CUT_ENGINE_QUERY_LOOKUP_H

#include "engine/eval/evaluator.h"
#include "engine/query/request.h"

/* Which commit of a group's stores answered for a key, for the log of served rows. */
typedef struct {
    int64_t shard, journal; /* As in cut_served_row. */
    cut_bytes line;         /* It has no bytes if the graph of that worker has no log. */
} cut_answering_commit;

/* Takes a lookup's rows in the order of its keys, one call at a time. A key has one row, unless the
 * graph expands it. */
typedef struct {
    void *context;
    /* key is an index into the lookup's keys. The rows start with the headings' columns, whose last
     * is `known`. In a group, they may differ from key to key while its workers run different
     * graphs. */
    cut_status (*take)(void *context, size_t key, const cut_headings *headings,
                       const cut_batch *rows, cut_error *err);
    /* Or NULL. A group lends it each key's commit, before any rows. */
    void (*take_commit)(void *context, size_t key, cut_answering_commit commit);
} cut_lookup_consumer;

/* Keeps the evaluator of the last lookup, which makes the next one with the same columns and role
 * cheap. It belongs to one thread at a time, and borrows a store and its plan. Zeroed, it is empty.
 */
typedef struct {
    cut_evaluator *evaluator;
    cut_names columns;
    cut_name_set role;
    cut_headings headings;
    cut_arena arena, scratch;
} cut_lookup_cache;

/* Checks the lookup's columns and role, and makes the evaluator for them unless it has it. */
cut_status cut_lookup_cache_prepare(cut_lookup_cache *cache, const cut_store *store,
                                    const cut_lookup *lookup, cut_error *err);
/* Has it read a later view from the same writer. */
void cut_lookup_cache_move(cut_lookup_cache *cache, const cut_store *store);
void cut_lookup_cache_clear(cut_lookup_cache *cache);

/* The cache is prepared for this lookup. */
cut_status cut_look_up_locally(const cut_view *view, const cut_lookup *lookup,
                               cut_lookup_cache *cache, const cut_lookup_consumer *consumer,
                               const cut_observer *observer, cut_error *err);

#endif
