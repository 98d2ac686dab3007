/* service/drift_monitor.h: a thread that samples a service's features now and then, for its
 * metrics. It works only while someone asks for them, at a low priority, and for a twentieth of the
 * time at most. Nothing that goes wrong in it ends the service. */
#ifndef CUT_SERVICE_DRIFT_MONITOR_H
#define CUT_SERVICE_DRIFT_MONITOR_H

#include "service/service_status.h"

#include <jansson.h>

/* As the flags give them. Either may be NULL. */
typedef struct {
    const char *baseline, *every;
} cut_drift_settings;

typedef struct cut_drift_monitor cut_drift_monitor;

/* Borrows the service status. The caller frees *out even after a failure. */
cut_status cut_drift_monitor_start(cut_service_status *service_status, cut_drift_settings settings,
                                   cut_drift_monitor **out, cut_error *err);
/* What the latest sample showed, which the caller owns. It also asks for the next. Any thread may
 * call it. */
json_t *cut_drift_monitor_report(cut_drift_monitor *monitor);
void cut_drift_monitor_free(cut_drift_monitor *monitor);

#endif
