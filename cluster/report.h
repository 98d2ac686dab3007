/* cluster/report.h: what an owner tells of its shard, about once a second, and what the
 * reports of all the shards add up to. Times in them are microseconds since 1970. */
#ifndef CUT_CLUSTER_REPORT_H
#define CUT_CLUSTER_REPORT_H

#include "cluster/group.h"
#include "service/service_status.h"

#include <jansson.h>

/* A shard's states. Only one that is ready answers. */
#define CUT_UNOWNED "unowned"
#define CUT_RESTORING "restoring"
#define CUT_CATCHING_UP "catching up"
#define CUT_READY "ready"
#define CUT_SILENT "silent"

#define CUT_OTHER_SLICE                                                                            \
    "the group's shards hold another slice than this worker was given; give every worker the "     \
    "same slice, or give the group a new name"

/* url is NULL for a shard that is given up. */
json_t *cut_report_new(const cut_group *group, const char *url, const char *state);
/* With all that the shard's service status shows. */
json_t *cut_report_of_service_status(const cut_group *group, cut_service_status *service_status,
                                     const char *url);

const char *cut_report_text(const json_t *object, const char *key); /* Or "". */
int64_t cut_report_time(const json_t *object, const char *key);     /* Or INT64_MIN. */
bool cut_report_is_ready(const json_t *report);
/* Of the shard's rows, as in cut_freshness. */
int64_t cut_report_age(const json_t *report);
/* Whether its owner has the slice with this digest. */
bool cut_report_has_slice(const json_t *report, uint64_t digest);
/* Refuses a plan or a slice that could not go on from these shards, before its worker takes any. */
cut_status cut_reports_check(const json_t *reports, const cut_group *group, cut_error *err);
/* The earliest of the shards' times under that key. */
int64_t cut_reports_earliest(const json_t *reports, const char *key);

/* The whole group as one store, which has no rows. */
cut_store *cut_reports_metadata(const json_t *reports, const cut_plan *plan, const cut_slice *slice,
                                const cut_limits *limits);
/* Puts all but the view on a frontend service status. */
void cut_reports_show(const json_t *reports, cut_service_status *frontend);

#endif
