/* cluster/archive.h: a flat folder of files that every worker can reach: a shared one, or one
 * on S3. */
#ifndef CUT_CLUSTER_ARCHIVE_H
#define CUT_CLUSTER_ARCHIVE_H

#include "base/observer.h"
#include "ingest/connectors/address.h"

#include <jansson.h>

typedef struct {
    cut_address folder;
    const cut_observer *observer;
} cut_archive;

/* The caller releases *out, an object whose keys are the files' names, even after a failure. */
cut_status cut_archive_list(const cut_archive *archive, json_t **out, cut_error *err);
/* The copy is durable on return. */
cut_status cut_archive_put(const cut_archive *archive, const char *name, const char *path,
                           cut_error *err);
cut_status cut_archive_get(const cut_archive *archive, const char *name, const char *path,
                           cut_error *err);
/* names is an array. */
cut_status cut_archive_remove(const cut_archive *archive, json_t *names, cut_error *err);

#endif
