/* service/served_lookup.h: a service's lookup of some keys, for a client or another worker. */
#ifndef CUT_SERVICE_SERVED_LOOKUP_H
#define CUT_SERVICE_SERVED_LOOKUP_H

#include "service/service_status.h"

typedef struct {
    cut_service_status *service_status; /* It has a view. */
    cut_names keys;
    cutline_options *options;
    cut_freshness_need need;
    const cut_observer *caller; /* It may cancel. */
    /* The write of `lines` adds each key's lines to this. It may be emptied again, back to the size
     * that it had. */
    cut_buffer *answer;
    cut_row_consumer lines;

    cut_answer_outcome outcome;
} cut_served_lookup;

cut_status cut_serve_lookup(cut_served_lookup *lookup, cut_error *err);
cut_status cut_check_answer_size(size_t bytes, cut_error *err);

#endif
