/* engine/load/catch_up_log.h: what a service stores while a copy of its store is being brought to a
 * new graph. The copy gets those rows from here, and so does not depend on the sources still having
 * them.
 *
 * The log covers a node that keeps its rows, as they are or converted. Any other reads its source
 * itself, and gets only the rows that were recorded over HTTP. One thread may add while another
 * does all the rest. The log is a temporary file, since a crash abandons the copy. */
#ifndef CUT_ENGINE_LOAD_CATCH_UP_LOG_H
#define CUT_ENGINE_LOAD_CATCH_UP_LOG_H

#include "ingest/source_options.h"
#include "state/writer.h"

typedef struct cut_catch_up_log cut_catch_up_log;

/* Borrows the plan that is running, and its store's folder. */
cut_catch_up_log *cut_catch_up_log_new(const cut_plan *plan, const char *folder);
void cut_catch_up_log_free(cut_catch_up_log *log);

/* For a batch that the running writer has just been given, with its positions. A failure shows only
 * in the next replay, so that it cannot end the service. */
void cut_catch_up_log_add(cut_catch_up_log *log, cut_writer *writer, const cut_node *node,
                          const cut_source_batch *batch);
/* The running writer has committed those. Only now can they be replayed. */
void cut_catch_up_log_end_commit(cut_catch_up_log *log);

/* Decides which nodes it covers. The copy's writer has been opened, and has not ended its rebuild.
 */
void cut_catch_up_log_match(cut_catch_up_log *log, cut_writer *copy, bool drops_recorded);
/* For a node of the new plan: the running plan's node if the log covers it, and else NULL. */
const cut_node *cut_catch_up_log_origin(const cut_catch_up_log *log, const cut_node *node);
/* Gives the copy's writer, which is live, whole commits, until it has had so many bytes. It does
 * not commit. *is_empty says that none are left. */
cut_status cut_catch_up_log_replay(cut_catch_up_log *log, cut_writer *copy, size_t most_bytes,
                                   bool *is_empty, cut_error *err);

#endif
