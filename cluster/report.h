/* cluster/report.h: what an owner tells of its shard, about once a second, and what the
 * reports of all the shards add up to. Times in them are microseconds since 1970. */
#ifndef CUT_CLUSTER_REPORT_H
#define CUT_CLUSTER_REPORT_H

#include "service/service_status.h"

#include <jansson.h>

/* A shard's states. Only one that is ready answers. */
#define CUT_UNOWNED "unowned"
#define CUT_RESTORING "restoring"
#define CUT_CATCHING_UP "catching up"
#define CUT_READY "ready"
#define CUT_SILENT "silent"

/* url is NULL for a shard that is given up. */
json_t *cut_report_new(const cut_plan *plan, const char *url, const char *state);
/* With all that the shard's service status shows. */
json_t *cut_report_of_service_status(cut_service_status *service_status, const char *url);

const char *cut_report_text(const json_t *object, const char *key); /* Or "". */
int64_t cut_report_time(const json_t *object, const char *key);     /* Or INT64_MIN. */
bool cut_report_is_ready(const json_t *report);
/* Of the shard's rows, as in cut_freshness. */
int64_t cut_report_age(const json_t *report);
/* Refuses a plan that could not go on from these shards, before its worker takes any of them. */
cut_status cut_reports_check_plan(const json_t *reports, const cut_plan *plan, cut_error *err);
/* The earliest of the shards' times under that key. */
int64_t cut_reports_earliest(const json_t *reports, const char *key);

/* The whole group as one store, which has no rows. */
cut_store *cut_reports_metadata(const json_t *reports, const cut_plan *plan,
                                const cut_limits *limits);
/* Puts all but the view on a frontend service status. */
void cut_reports_show(const json_t *reports, cut_service_status *frontend);

#endif
