/* discover/discover.h: samples some sources, and writes a graph for them. It holds one
 * table's sample at a time, of at most 128 MB, and up to 12 MB of keys for each table. It tries
 * the graph on that sample, in a temporary store. */
#ifndef CUT_DISCOVER_DISCOVER_H
#define CUT_DISCOVER_DISCOVER_H

#include "base/buffer.h"
#include "base/observer.h"

#include <jansson.h>

enum { CUT_USUAL_HOPS = 3, CUT_MOST_HOPS = 20 };

typedef struct {
    const char *const *uris;
    size_t uri_count;
    /* As their flags give them; or NULL. */
    const char *parent, *label, *label_period, *static_tables, *connection;
    int hops;
    const char *graph_folder; /* Absolute, with no links in it; NULL for the working folder. */
    const cut_observer *observer;
} cut_discover_request;

/* Appends a graph that plans, and tells the observer of its doubts, the grave ones first. */
cut_status cut_discover(const cut_discover_request *request, cut_buffer *out, cut_error *err);
/* Only samples the sources. *out, which the caller owns, has their tables and keys, and the
 * `parent` that would be chosen: a table, a column or null. */
cut_status cut_discover_schema(const cut_discover_request *request, json_t **out, cut_error *err);

#endif
