/* service/http/arguments.h: reads the parameters of a lookup or a query, from a query string or a
 * JSON body, into the engine's requests. Each failure is CUT_BAD_REQUEST. */
#ifndef CUT_SERVICE_HTTP_ARGUMENTS_H
#define CUT_SERVICE_HTTP_ARGUMENTS_H

#include "engine/inspect/inspection.h"
#include "ingest/requests/rows.h"

#include <jansson.h>

typedef struct {
    json_t *values; /* An object. A value stands for a list of one. */
    const cut_plan *plan;
    const char *role;   /* Of the caller's token; or NULL. */
    bool is_from_owner; /* The user of `cutline ui`, whose graph may read variables and files. */
    cut_arena arena;    /* For the texts of the requests. The caller frees it. */
} cut_arguments;

/* For a request whose parameters are each one text. names ends with NULL, and the first `required`
 * of them must be given. out has a place for each, which is NULL if it is not given. */
cut_status cut_arguments_read_texts(cut_arguments *arguments, const char *const *names,
                                    size_t required, const char **out, cut_error *err);
/* keys_name is the parameter that has the keys. */
cut_status cut_arguments_read_lookup(cut_arguments *arguments, const char *keys_name,
                                     cut_lookup *out, cut_error *err);
/* For a route that finds the keys and the columns itself: the cut, the role and the freshness. */
cut_status cut_arguments_start_lookup(cut_arguments *arguments, cut_lookup *out, cut_error *err);
cut_status cut_check_key_count(size_t count, cut_error *err);
/* For a body with `rows`. *out gets all but its requests. *rows is zeroed, and the caller closes it
 * whether this fails or not. */
cut_status cut_arguments_read_requests(cut_arguments *arguments, cut_lookup *out,
                                       cut_request_rows *rows, bool *records, cut_error *err);
/* The same for a body that has only rows, to be recorded. */
cut_status cut_arguments_read_events(cut_arguments *arguments, const cut_node *node,
                                     cut_request_rows *rows, cut_error *err);
/* request is zeroed. It gets all but its view, and is the caller's to free whether this fails or
 * not. */
cut_status cut_arguments_read_query(cut_arguments *arguments, cut_query *query,
                                    cut_snapshot_request *request, cut_error *err);
/* The same for a command that looks into values. The caller frees out->graph too. */
cut_status cut_arguments_read_inspection(cut_arguments *arguments, const cut_inspector *inspector,
                                         cut_inspection *out, cut_snapshot_request *request,
                                         cut_error *err);

#endif
