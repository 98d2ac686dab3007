/* service/served_plan.h: all that a service has for one plan. A reload makes a second, and the
 * first lasts until its last request ends, so nothing that a request uses ever changes its plan. */
#ifndef CUT_SERVICE_SERVED_PLAN_H
#define CUT_SERVICE_SERVED_PLAN_H

#include "service/store_runner.h"

typedef struct {
    cut_ingest_request request; /* With the plan. */
    cut_service_status *service_status;
    cut_store_runner runner;
} cut_served_plan;

#endif
