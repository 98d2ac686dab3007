/* cluster/shard_files.h: an export of a group, as a folder with a file for each shard and a
 * manifest. */
#ifndef CUT_CLUSTER_SHARD_FILES_H
#define CUT_CLUSTER_SHARD_FILES_H

#include "engine/query/backend.h"

/* The request's view has a shard map, and it has no spine. The folder must not be there yet. */
cut_status cut_shard_files_write(const cut_snapshot_request *request, const cut_shard_files *files,
                                 const cut_observer *observer, cut_error *err);

#endif
