/* service/snapshot_folder.h: one scheduled snapshot: a folder with its rows and a manifest,
 * which appears whole or not at all. */
#ifndef CUT_SERVICE_SNAPSHOT_FOLDER_H
#define CUT_SERVICE_SNAPSHOT_FOLDER_H

#include "service/snapshot_rows.h"

typedef struct {
    bool is_new; /* One that is there already is left as it is. */
    int64_t rows;
    cut_skipped_entities skipped; /* The caller releases their array, even after a failure. */
    cut_error path;
} cut_snapshot_written;

cut_status cut_snapshot_folder_write(const cut_snapshot_order *order, cut_snapshot_written *out,
                                     cut_error *err);

#endif
