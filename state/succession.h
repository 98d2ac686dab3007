/* state/succession.h: how a service's writer gives way to one that has another graph. The successor
 * is an ordinary writer of a copy of the store, until one step makes that copy the store. The two
 * share no open file, so the views of the first can be read for as long as it is not freed. */
#ifndef CUT_STATE_SUCCESSION_H
#define CUT_STATE_SUCCESSION_H

#include "state/writer.h"

/* Makes a store that has the last commit, out of links to the files of this one. *folder is from
 * malloc, and is set even after a failure. */
cut_status cut_writer_make_copy(cut_writer *writer, char **folder, cut_error *err);
/* For a live successor, where the other writer made a commit. An event's place among ties, and the
 * journal, depend on which of its records came in one commit. This makes nothing durable. */
cut_status cut_writer_settle_as_commit(cut_writer *writer, cut_error *err);
/* Whether a live writer has yet to make summaries or tables that lookups of busy keys need. */
bool cut_writer_is_indexing(const cut_writer *writer);
/* Gives the successor the notes, and the list of what the sink has sent. Nothing may change those
 * meanwhile, but either writer may be committing. */
cut_status cut_writer_copy_notes(const cut_writer *writer, cut_writer *successor, cut_error *err);
/* With its next commit, the successor's epoch is one that the store has never had. */
void cut_writer_pass_epoch(const cut_writer *writer, cut_writer *successor);
/* Makes the successor's last commit the store's, and gives it the lock and the callers. After a
 * failure the store may be either, so neither writer may go on. */
cut_status cut_writer_hand_over(cut_writer *writer, cut_writer *successor, cut_error *err);

#endif
