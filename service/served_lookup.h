/* service/served_lookup.h: runs a lookup for a client or another worker, on the current view and
 * within the service's share of memory for lookups. */
#ifndef CUT_SERVICE_SERVED_LOOKUP_H
#define CUT_SERVICE_SERVED_LOOKUP_H

#include "service/lookup_pool.h"
#include "service/service_status.h"

enum { CUT_LARGEST_ANSWER_BYTES = 16 << 20 };

typedef struct {
    cut_service_status *service_status;
    const cut_lookup *lookup; /* It has an outcome. */
    cut_lookup_consumer consumer;
    /* What the consumer adds to. It is cut back to its first size if the lookup fails or starts
     * again. */
    cut_buffer *answer;
    const cut_observer *caller; /* It may cancel. */
    cut_lookup_weight weight;
    /* The consumer writes the JSON that a client will get, so it goes in the graph's log. */
    bool is_logged;
    /* Or NULL. It is lent the view that has answered, with the consumer's context. */
    void (*note_view)(void *context, const cut_view *view);
} cut_served_lookup;

cut_status cut_serve_lookup(cut_served_lookup *served, cut_error *err);
cut_status cut_check_answer_size(size_t bytes, cut_error *err);

#endif
