/* state/changes/versions.h: turns the stored changes of a change stream into the versions that
 * readers see. All of this is done at reading, so that nothing depends on the order or the batches
 * in which streams were ingested.
 *
 * - A version takes effect at its own time, or with the one before it if that is later. The node's
 *   effective_time column says when.
 * - A truncate adds a deleting version to each row that it finds.
 * - A tombstone is left out where its row is deleted already.
 * - Placeholders get their values. */
#ifndef CUT_STATE_CHANGES_VERSIONS_H
#define CUT_STATE_CHANGES_VERSIONS_H

#include "state/tables/version_maker.h"

/* The stored columns from which the asked ones are made. Rows with placeholders need all. */
cut_column_ids cut_versions_inputs(const cut_node *node, const cut_column_ids *asked,
                                   bool has_placeholders, cut_arena *arena);

/* A long key's changes come in stretches. Each but the first starts with the last version again. */
typedef struct {
    int64_t start_us; /* When that version took effect; else INT64_MIN. */
    bool has_more;
} cut_stretch;
#define CUT_WHOLE_KEYS ((cut_stretch){INT64_MIN, false})

/* The block has those inputs, in the log's order. It gets other starts, and rows with the asked
 * columns. *inputs gets the same versions as they would start another stretch. */
cut_status cut_make_versions(const cut_block_reading *reading, cut_stretch stretch,
                             cut_block *block, cut_batch *inputs, cut_error *err);

#endif
