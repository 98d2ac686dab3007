/* graph/saved.h: a plan as one SQLite file. It holds the graph's text and rules, so it is read by
 * planning them again, and its facts are there to check that against. */
#ifndef CUT_GRAPH_SAVED_H
#define CUT_GRAPH_SAVED_H

#include "graph/plan.h"

enum { CUT_LARGEST_SAVED_PLAN_BYTES = 256 << 20 };

bool cut_is_saved_plan(cut_bytes bytes);
/* The file's bytes, in arena. A plan that holds a secret is CUT_BAD_REQUEST. */
cut_status cut_plan_pack(const cut_plan *plan, const cut_written_slice *slice, cut_arena *arena,
                         cut_bytes *out, cut_error *err);
/* As cut_plan_parse. A difference is no failure; it is listed in (*out)->replay. */
cut_status cut_plan_replay(cut_bytes saved, const char *path, const char *folder, cut_plan **out,
                           cut_error *err);

#endif
