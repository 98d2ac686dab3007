/* engine/output/folder.h: a folder of results with a manifest, which appears whole or not at all.
 * It is a local one unless its address has a kind. */
#ifndef CUT_ENGINE_OUTPUT_FOLDER_H
#define CUT_ENGINE_OUTPUT_FOLDER_H

#include "engine/output/result.h"
#include "ingest/connectors/address.h"

#include <jansson.h>

/* A path, which is relative to base, or an s3:// address. *out lives in arena. */
cut_status cut_folder_address(const char *written, const char *base, cut_arena *arena,
                              cut_address *out, cut_error *err);

/* Writes the files into folder, and adds to the manifest. */
typedef cut_status (*cut_folder_filler)(void *context, const cut_address *folder, json_t *manifest,
                                        cut_error *err);

/* One that is there already is left as it is, and clears *is_new. */
cut_status cut_folder_write(const cut_address *folder, cut_folder_filler fill, void *context,
                            const cut_observer *observer, bool *is_new, cut_error *err);
/* For a filler: writes one file, and counts its rows. */
cut_status cut_folder_add(const cut_address *folder, const char *name, cut_result *result,
                          const char *format, const cut_observer *observer, int64_t *rows,
                          cut_error *err);

#endif
