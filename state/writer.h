/* state/writer.h: adds rows to a store. Rows, rejects and source positions become durable together
 * or not at all. A writer belongs to one thread; after a failure it can only be freed. */
#ifndef CUT_STATE_WRITER_H
#define CUT_STATE_WRITER_H

#include "state/store.h"

typedef struct cut_writer cut_writer;

/* Borrows plan. A new store gets the slice, and an old one keeps its own. A graph that would store
 * other rows for a node that has some is CUT_BAD_REQUEST. Nothing changes before the first commit.
 */
cut_status cut_writer_open(const char *folder, const cut_plan *plan, const cut_slice *slice,
                           const cut_limits *limits, cut_writer **out, cut_error *err);
void cut_writer_free(cut_writer *writer); /* Drops what is not committed. */

const cut_slice *cut_writer_slice(const cut_writer *writer);
/* The caller keeps its streams, records and newest_us up to date, and a commit saves them. */
cut_node_state *cut_writer_node_state(cut_writer *writer, const cut_node *node);

/* rows has the node's stored columns. */
cut_status cut_writer_add(cut_writer *writer, const cut_node *node, const cut_batch *rows,
                          cut_error *err);
void cut_writer_reject(cut_writer *writer, const cut_node *node, const cut_reject *reject);

bool cut_writer_wants_commit(cut_writer *writer);
/* A small commit is durable on return. A large one is folded into pages in the background, and is
 * durable before any later one. */
cut_status cut_writer_commit(cut_writer *writer, bool *is_durable, cut_error *err);
/* Commits, and leaves the store in good shape for reading. */
cut_status cut_writer_finish(cut_writer *writer, cut_error *err);

/* The rows added between these two become durable at the end, together with the new slice. */
cut_status cut_writer_begin_widening(cut_writer *writer, cut_error *err);
cut_status cut_writer_end_widening(cut_writer *writer, const cut_slice *slice, cut_error *err);

#endif
