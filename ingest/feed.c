#include "ingest/feed.h"

static int by_place(const void *left, const void *right) {
    const cut_reject *a = left;
    const cut_reject *b = right;
    if (a->stream != b->stream) return a->stream < b->stream ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

bool cut_feed_wants(const cut_feed_setup *setup, size_t stream, int64_t position) {
    const cut_rejects *retries = setup->options.retries;
    if (!retries) return true;
    cut_reject place = {.stream = (int64_t)stream, .position = position};
    return bsearch(&place, retries->items, retries->count, sizeof place, by_place) != NULL;
}
