/* cluster/checkpoint.h: a store's files in an archive, for its next owner.
 *
 * A checkpoint counts once its manifest is in the shard registry. The manifest has an `id`, a
 * `time`, and under `files` each path's `name` in the archive and `hash`. No name is ever used
 * twice, so a worker that was put out can add files but spoil none. Table files never change, and
 * are sent once. */
#ifndef CUT_CLUSTER_CHECKPOINT_H
#define CUT_CLUSTER_CHECKPOINT_H

#include "cluster/archive.h"

/* It borrows all of these. */
typedef struct {
    const char *store;
    cut_archive archive;
    const json_t *published; /* The latest manifest, or NULL. */
    bool drops_earlier;      /* Saving keeps no earlier checkpoint, since rows were erased. */
} cut_checkpoint_places;

/* Adds to the manifest if it likes, and puts it in the shard registry. */
typedef cut_status (*cut_manifest_publisher)(void *context, json_t *manifest, cut_error *err);

/* The store may be running. Files that only older checkpoints need are then deleted. */
cut_status cut_checkpoint_save(const cut_checkpoint_places *places, cut_manifest_publisher publish,
                               void *context, cut_error *err);

typedef struct {
    size_t fetched, reused; /* Both are 0 if the store was left as it is. */
} cut_restored;

/* Puts the published checkpoint in the place of the store, unless that has gone on from it. */
cut_status cut_checkpoint_restore(const cut_checkpoint_places *places, cut_restored *out,
                                  cut_error *err);
/* How far in the journal the checkpoint is that a store was last saved as, or restored from; or 0.
 */
int64_t cut_checkpoint_journal_offset(const char *store);
/* Deletes a store that is not open, as far as it can. */
void cut_store_discard(const char *store);

#endif
