/* cluster/routes.h: what a worker answers to the others. These paths are no part of the API.
 */
#ifndef CUT_CLUSTER_ROUTES_H
#define CUT_CLUSTER_ROUTES_H

#include "cluster/answer_lookup.h"
#include "service/http/routes.h"

/* Their context is a cut_host. */
extern const cut_route cut_group_routes[];

#endif
