/* engine/query/view.h: an open store, shared by a session and the results that outlive it. */
#ifndef CUT_ENGINE_QUERY_VIEW_H
#define CUT_ENGINE_QUERY_VIEW_H

#include "state/store.h"

#include <stdatomic.h>

typedef struct {
    cut_store *store;
    atomic_size_t holders;
} cut_store_view;

static inline cut_store_view *cut_view_hold(cut_store_view *view) {
    view->holders++;
    return view;
}

/* Takes the store. The caller is the view's one holder. */
static inline cut_store_view *cut_view_new(cut_store *store) {
    cut_store_view *view = cut_alloc(1, sizeof *view);
    view->store = store;
    return cut_view_hold(view);
}

static inline void cut_view_release(cut_store_view *view) {
    if (!view || --view->holders > 0) return;
    cut_store_free(view->store);
    free(view);
}

#endif
