/* engine/query/manifest.h: what some exported rows were made from. It goes beside a scheduled
 * snapshot, and into the metadata of a Parquet or Arrow file. */
#ifndef CUT_ENGINE_QUERY_MANIFEST_H
#define CUT_ENGINE_QUERY_MANIFEST_H

#include "engine/query/snapshot.h"

#include <jansson.h>

/* view is NULL for rows that no store gave. cuts is NULL for a spine, and slice for none. */
json_t *cut_manifest(const cut_plan *plan, const cut_view *view, const cut_times *cuts, bool labels,
                     const cut_slice *slice);
json_t *cut_manifest_of_request(const cut_snapshot_request *request);
/* Releases the manifest. The caller frees the text. */
char *cut_manifest_text(json_t *manifest);

#endif
