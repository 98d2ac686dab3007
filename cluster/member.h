/* cluster/member.h: `cutline run`, as a worker in a group. docs/architecture.md says how its
 * parts fit. */
#ifndef CUT_CLUSTER_MEMBER_H
#define CUT_CLUSTER_MEMBER_H

#include "engine/load/pipeline.h"
#include "service/http/server.h"

typedef struct {
    const char *advertised, *ca_file; /* Either may be NULL. */
    size_t memory_bytes;              /* 0 for the default. */
} cut_member_settings;

/* As cut_service_run. */
cut_status cut_member_run(const cut_ingest_request *request, cut_http_settings http,
                          const cut_member_settings *settings, cut_error *err);

#endif
