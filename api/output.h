/* api/output.h: checks the output that a call's options name, before any work. */
#ifndef CUT_API_OUTPUT_H
#define CUT_API_OUTPUT_H

#include "api/options.h"

/* Refuses "output" or "save" where it would harm the graph, its sources, a store, or a file that
 * the same options name. store may be NULL. */
cut_status cut_options_check_output(const cutline_options *options, const cut_plan *plan,
                                    const cut_store *store, cut_error *err);

#endif
