#include "state/view.h"

cut_view *cut_view_new(cut_store *store) {
    cut_view *view = cut_alloc(1, sizeof *view);
    view->store = store;
    return cut_view_hold(view);
}

cut_view *cut_view_join(cut_view *shard, cut_view *copied, const cut_slice *slice) {
    cut_view *view = cut_view_new(cut_store_join(shard->store, copied->store, slice));
    view->shard = shard;
    view->copied = copied;
    return view;
}

void cut_view_release(cut_view *view) {
    if (!view || --view->holders > 0) return;
    cut_store_free(view->store);
    cut_view_release(view->shard);
    cut_view_release(view->copied);
    cut_view_release(view->base);
    if (view->remote) view->remote->free(view->remote);
    free(view);
}
