/* engine/eval/asked_cuts.h: a spine asks about a key at many cuts, and the rows below that key are
 * joined once for them all, as in an export of many cuts.
 *
 * The rows that ask become one, whose interval reaches from the first cut to the last, with a list
 * of the cuts themselves. The rows below inherit both. An interval is only ever split at a cut of
 * its list, so there are never more pieces than cuts, and nothing is computed that was not asked.
 * When lists run out of memory, a key gets a row for each cut instead; or, if nothing will split
 * its rows, just the interval. */
#ifndef CUT_ENGINE_EVAL_ASKED_CUTS_H
#define CUT_ENGINE_EVAL_ASKED_CUTS_H

#include "engine/eval/flow.h"
#include "engine/eval/wanted.h"

/* Whether the rows of a reduced node can be shared so. They cannot if they differ at each cut. */
bool cut_can_share_rows(const cut_program *program, const cut_wanted *wanted, const cut_node *node);
/* Starts a flow of those single rows, from a table of the rows that ask. */
cut_flow cut_flow_of_asked_cuts(cut_program *program, cut_scratch *asking, cut_column_id key);

#endif
