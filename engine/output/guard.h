/* engine/output/guard.h: refuses an output that would replace one of the inputs, or be taken for
 * one by the next ingest. Each failure is CUT_BAD_REQUEST. */
#ifndef CUT_ENGINE_OUTPUT_GUARD_H
#define CUT_ENGINE_OUTPUT_GUARD_H

#include "engine/output/result.h"
#include "state/store.h"

/* Where an output goes. It is a file if `within` is NULL. Else it is a folder, and that is the path
 * within it of a file such as it will hold. */
typedef struct {
    cut_address address;
    const char *within;
} cut_output_place;

/* input is a file, a folder or a glob, with any options; or NULL. `what` names it in the message.
 */
cut_status cut_guard_input(const cut_output_place *output, const char *input, const char *what,
                           cut_error *err);
/* Guards the graph's sources, and every store. store may be NULL. */
cut_status cut_guard_data(const cut_output_place *output, const cut_plan *plan,
                          const cut_store *store, cut_error *err);
cut_status cut_guard_graph_file(const cut_output_place *output, const cut_plan *plan,
                                cut_error *err);

#endif
