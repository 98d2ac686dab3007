/* workbench/routes.h: what `cutline ui` answers beside a service's routes. These serve its own
 * pages, and are no part of the HTTP API. */
#ifndef CUT_WORKBENCH_ROUTES_H
#define CUT_WORKBENCH_ROUTES_H

#include "service/http/routes.h"
#include "workbench/graph_file.h"
#include "workbench/loader.h"

/* The context of the routes. */
typedef struct {
    cut_graph_file *file;    /* NULL if a store was opened alone, and nothing can be edited. */
    const char *data_folder; /* Where to look for tables at first; or NULL. */
    cut_loader loader;
    cut_job_slot discovery;
} cut_workbench;

extern const cut_route cut_workbench_routes[];

/* Runs a route on the graph that is loaded, as if a service were running that. */
void cut_workbench_dispatch(const cut_route *route, cut_exchange *exchange);

/* editing.c */
void cut_answer_graph_file(cut_exchange *exchange);
void cut_answer_save(cut_exchange *exchange);
void cut_answer_preview(cut_exchange *exchange);
void cut_answer_diff_from_saved(cut_exchange *exchange);
/* discovery.c */
void cut_answer_schema(cut_exchange *exchange);
void cut_answer_draft(cut_exchange *exchange);

#endif
