/* state/view.h: an open store that several holders share, such as a session and the results that
 * outlive it. For any thread. */
#ifndef CUT_STATE_VIEW_H
#define CUT_STATE_VIEW_H

#include "state/store.h"

#include <stdatomic.h>

/* What a view needs if its rows are in other processes. It is the first member of a larger struct.
 */
typedef struct cut_remote_rows cut_remote_rows;
struct cut_remote_rows {
    const struct cut_backend *backend; /* See engine/query/backend.h. */
    void (*free)(cut_remote_rows *remote);
};

typedef struct cut_view cut_view;
struct cut_view {
    cut_store *store;
    atomic_size_t holders;
    cut_view *shard, *copied; /* What the store is joined from; or NULL. */
    cut_view *base;           /* What it extends; or NULL. */
    cut_remote_rows *remote;  /* Or NULL. If it is set, the store has only a plan and counts. */
};

/* Takes the store. The caller is the view's one holder. */
cut_view *cut_view_new(cut_store *store);
/* Takes the caller's holds on both, and borrows the slice of the entities that it answers for. */
cut_view *cut_view_join(cut_view *shard, cut_view *copied, const cut_slice *slice);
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
