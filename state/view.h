/* state/view.h: an open store, shared by a session and the results that outlive it. */
#ifndef CUT_STATE_VIEW_H
#define CUT_STATE_VIEW_H

#include "state/store.h"

#include <stdatomic.h>

typedef struct cut_view cut_view;
struct cut_view {
    cut_store *store;
    atomic_size_t holders;
    cut_view *shard, *copied; /* What the store is joined from; or NULL. */
    cut_view *base;           /* What it extends; or NULL. */
    /* For a whole group: who has its rows, since the store is only their metadata. Else NULL. */
    struct cut_shard_map *shard_map;
};

/* Takes the store. The caller is the view's one holder. */
cut_view *cut_view_new(cut_store *store);
/* Takes the caller's holds on both. */
cut_view *cut_view_join(cut_view *shard, cut_view *copied);
void cut_view_release(cut_view *view);

static inline cut_view *cut_view_hold(cut_view *view) {
    view->holders++;
    return view;
}

/* Refuses one of a group's stores that was opened by itself. */
static inline cut_status cut_view_check_has_all_nodes(const cut_view *view, cut_error *err) {
    return view->copied ? CUT_OK : cut_check_is_alone(cut_store_slice(view->store), err);
}

#endif
