/* engine/served/copies.h: finds a group's commit in whichever copy of its stores is asked. The
 * copies read the same sources, so a stream's name and position mean the same in each. */
#ifndef CUT_ENGINE_SERVED_COPIES_H
#define CUT_ENGINE_SERVED_COPIES_H

#include "state/past/past.h"

/* As a group's commit has them. */
int64_t cut_stream_content(const cut_stream *stream);
int64_t cut_count_skipped(const cut_node_state *state);

/* Makes *out the commit with its positions in the order of today's streams. It lives in arena, or
 * in `commit`. */
cut_past_loss cut_find_commit_in_copy(const cut_past *past, const cut_commit *commit,
                                      cut_arena *arena, cut_commit *out);
/* Sets *doubt if the copy that made that commit may have had other rows within its positions than
 * today's has. `commit` is one that was found. */
cut_status cut_doubt_commit_in_copy(const cut_past *past, const cut_store *today,
                                    const cut_commit *commit, cut_past_loss *doubt, cut_error *err);

#endif
