/* state/writer.h: adds rows to a store. Rows, rejects and source positions become durable together
 * or not at all. A writer belongs to one thread at a time; after a failure it can only be freed. */
#ifndef CUT_STATE_WRITER_H
#define CUT_STATE_WRITER_H

#include "base/clock.h"
#include "base/observer.h"
#include "state/note.h"
#include "state/store.h"

typedef struct cut_writer cut_writer;

typedef struct {
    const char *folder;
    const cut_plan *plan;   /* Borrowed. NULL to go on with the store's own. */
    const cut_slice *slice; /* For a new store; an old one keeps its own. */
    cut_limits limits;
    size_t cache_bytes;
    const cut_clock *clock; /* Borrowed. NULL for the system's. */
    /* Or NULL. For each node, whether it starts empty, beside its old rows. Until the rebuild ends,
     * readers see those and the old graph. */
    const bool *rebuilds;
    bool drops_recorded; /* The store's graph may lose a node that has recorded rows. */
    bool is_copy;        /* Of a store whose writer goes on meanwhile (succession.h). */
} cut_writer_request;

/* A graph that would store other rows for a node that has some, and is neither rebuilt nor can be
 * converted, is CUT_BAD_REQUEST. Nothing changes before the first commit. */
cut_status cut_writer_open(const cut_writer_request *request, cut_writer **out, cut_error *err);
void cut_writer_free(cut_writer *writer); /* Drops what is not committed. */

const cut_plan *cut_writer_plan(const cut_writer *writer);
/* The one that the store had when it was opened, or NULL. */
const cut_plan *cut_writer_stored_plan(const cut_writer *writer);
const cut_slice *cut_writer_slice(const cut_writer *writer);
const cut_limits *cut_writer_limits(const cut_writer *writer);
const cut_clock *cut_writer_clock(const cut_writer *writer);
/* The caller keeps its streams, records and times up to date, and a commit saves them. */
cut_node_state *cut_writer_node_state(cut_writer *writer, const cut_node *node);

/* rows has the node's stored columns. Its sharers get them too. */
cut_status cut_writer_add(cut_writer *writer, const cut_node *node, const cut_batch *rows,
                          cut_error *err);
/* keys has the columns of CUT_TABLE_HISTORY_KEYS. */
cut_status cut_writer_add_history_keys(cut_writer *writer, const cut_node *node,
                                       const cut_batch *keys, cut_error *err);
/* Visits all that was added to a table, in no order; in a service, all that was published. */
cut_status cut_writer_scan(cut_writer *writer, const cut_node *node, cut_table_kind kind,
                           const cut_scan *scan, cut_error *err);
void cut_writer_add_truncate(cut_writer *writer, const cut_node *node, cut_log_place truncate);
void cut_writer_reject(cut_writer *writer, const cut_node *node, const cut_reject *reject);
/* As cut_store_rejects, of those that are committed. */
cut_status cut_writer_rejects(const cut_writer *writer, const cut_node *node,
                              cut_reject_visitor visit, void *context, cut_error *err);
/* Takes a record out of quarantine, to be added or rejected again before the next commit. */
void cut_writer_release_reject(cut_writer *writer, const cut_node *node, const cut_reject *reject);
/* For one that a wrong date has moved. Retention then starts afresh from the next. */
void cut_writer_withdraw_watermark(cut_writer *writer, const cut_node *node);
void cut_writer_raise_epoch(cut_writer *writer); /* With the next commit. */

bool cut_writer_wants_commit(cut_writer *writer);
/* A small commit is durable on return. A large one is flushed into pages in the background, and is
 * durable before any later one. */
cut_status cut_writer_commit(cut_writer *writer, bool *is_durable, cut_error *err);
/* Commits, and leaves the store in good shape for reading. */
cut_status cut_writer_finish(cut_writer *writer, cut_error *err);

/* For a writer that has failed: records that the sources were not read to their end, and nothing
 * else. A store with no commit stays so. */
cut_status cut_writer_mark_unfinished(cut_writer *writer, cut_error *err);

/* The rows added between these two become durable at the end, together with the new slice. */
cut_status cut_writer_begin_widening(cut_writer *writer, cut_error *err);
cut_status cut_writer_end_widening(cut_writer *writer, const cut_slice *slice, cut_error *err);

bool cut_writer_is_rebuilding(const cut_writer *writer, const cut_node *node);
/* Whether it is being rebuilt from its own stored rows, which cut_writer_convert does. */
bool cut_writer_is_converting(const cut_writer *writer, const cut_node *node);
static inline bool cut_writer_reads_again(const cut_writer *writer, const cut_node *node) {
    return cut_writer_is_rebuilding(writer, node) && !cut_writer_is_converting(writer, node);
}
/* Gives the node all that it had in `store`, the last commit before the writer was opened. */
cut_status cut_writer_convert(cut_writer *writer, const cut_store *store, const cut_node *node,
                              const cut_observer *observer, cut_error *err);
/* Whether, when the writer was opened, all of the node's rows were from a release of format 1. */
bool cut_writer_has_format_1_rows(const cut_writer *writer, const cut_node *node);
/* What a rebuild replaces, if that came from the same sources; else NULL. */
const cut_node_state *cut_writer_replaced_state(const cut_writer *writer, const cut_node *node);
/* How many rows were recorded in what a rebuild replaces. */
int64_t cut_writer_replaced_recorded(const cut_writer *writer, const cut_node *node);
/* Notes that a node which is being rebuilt, and its sharers, lack what retention had dropped. */
void cut_writer_keep_dropped(cut_writer *writer, const cut_node *node);
/* Fills those of a node's sharers that are being rebuilt from its stored rows, unless it is being
 * read again. */
cut_status cut_writer_build_sharers(cut_writer *writer, const cut_node *base,
                                    const cut_observer *observer, cut_error *err);
/* Puts the rebuilt nodes and the new graph in the place of the old, in one commit. */
cut_status cut_writer_end_rebuild(cut_writer *writer, cut_error *err);

/* For a service. From here on it commits only by publishing. Its views get the given limits. */
cut_status cut_writer_go_live(cut_writer *writer, const cut_limits *limits, cut_error *err);
/* Makes all that was added durable, and gives a view of it, to be freed before the writer is. */
cut_status cut_writer_publish(cut_writer *writer, bool is_caught_up, cut_store **out,
                              cut_error *err);
/* Changes the memory that a live writer's tail and its cache of pages may take. */
void cut_writer_resize(cut_writer *writer, size_t flush_bytes, size_t cache_bytes);
/* Whether background work is waiting for the next publication. */
bool cut_writer_needs_tending(const cut_writer *writer);
/* Deletes the pages that were replaced, and that no view reads any more. Only after a commit. */
cut_status cut_writer_drop_retired(cut_writer *writer, cut_error *err);
/* Retention leaves the rows that this cut and later ones need, for the sink or for snapshots. */
void cut_writer_keep_cuts_from(cut_writer *writer, cut_note_kind keeper, int64_t cut_us);
cut_sharing *cut_writer_sharing(cut_writer *writer);

/* These are for any thread at any time. A note is durable on return, and empty bytes delete it. */
cut_status cut_writer_put_note(cut_writer *writer, cut_note_kind kind, uint64_t number,
                               cut_bytes bytes, cut_error *err);
cut_status cut_writer_read_notes(const cut_writer *writer, cut_note_kind kind, cut_arena *arena,
                                 cut_notes *out, cut_error *err);
/* Deletes these notes, and leaves none of their bytes on disk. */
cut_status cut_writer_erase_notes(cut_writer *writer, cut_note_kind kind, const cut_notes *notes,
                                  cut_error *err);

/* What to erase from a store's files. */
typedef struct {
    enum { CUT_ERASE_ENTITIES, CUT_ERASE_REJECTS } kind;
    cut_slice *entities; /* The parent's keys; or the values of `column`. */
    /* Or NULL. A node with a source, and one of its fields or annotations. */
    const cut_node *node;
    cut_column_id column;
    /* Of that node's quarantined records: the places of those that have such a value, and how many
     * are known to have another. */
    cut_rejects rejects;
    int64_t other_rejects;
    /* Or NULL. In a group, what the erasure leads to in other stores' rows: see erasure_reach.h. */
    cut_slice *const *reach;
    bool has_erased;        /* Set if the store had anything of those entities. */
    cut_slice *parent_keys; /* Set to those of the parent's rows that went; or NULL. */
    /* These are set too. For each node, how many rows went, or CUT_ROWS_KEPT; and how many
     * quarantined records went, and stayed since nothing says whose they are. */
    int64_t *erased_rows;
    int64_t erased_rejects, kept_rejects;
} cut_erasure;

enum { CUT_ROWS_KEPT = -1 };

static inline void cut_erasure_free(cut_erasure *what) {
    cut_slice_free(what->entities);
    cut_slice_free(what->parent_keys);
    free(what->rejects.items);
    free(what->erased_rows);
}

/* Writes its counts for people. */
void cut_erasure_describe(const cut_plan *plan, const cut_erasure *done, cut_buffer *report);

/* Erases in one commit, and describes that in report. A service must have published all that it
 * added. */
cut_status cut_writer_erase(cut_writer *writer, cut_erasure *what, cut_buffer *report,
                            cut_error *err);

#endif
