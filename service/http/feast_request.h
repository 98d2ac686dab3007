/* service/http/feast_request.h: reads a request in the JSON of Feast's feature server as a lookup.
 * Its one feature view is the graph's parent, and its join keys are the parts of that node's key.
 */
#ifndef CUT_SERVICE_HTTP_FEAST_REQUEST_H
#define CUT_SERVICE_HTTP_FEAST_REQUEST_H

#include "service/http/arguments.h"

typedef struct {
    const char *name;
    json_t *values;
} cut_join_key;

/* It borrows from the arguments, and from their arena. */
typedef struct {
    cut_lookup lookup; /* Its columns are the features, of which there is at least one. */
    CUT_LIST(cut_join_key) join_keys;
    const char *view;
    bool has_full_names, wants_view_metadata;
} cut_feast_request;

/* Each failure is CUT_BAD_REQUEST. */
cut_status cut_feast_request_read(cut_arguments *arguments, cut_feast_request *out, cut_error *err);

#endif
