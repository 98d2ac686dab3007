/* cluster/erasure_entry.h: an order to erase (engine/load/forget.h) with its reach
 * (state/erasure_reach.h), as bytes: for the journal, and for the questions that find the reach. */
#ifndef CUT_CLUSTER_ERASURE_ENTRY_H
#define CUT_CLUSTER_ERASURE_ENTRY_H

#include "base/wire.h"
#include "state/writer.h"

#include <jansson.h>

/* A list of keys, or NULL, for each node of the plan. The caller frees it. */
cut_slice **cut_reach_new(const cut_plan *plan);
void cut_reach_free(const cut_plan *plan, cut_slice **reach);
void cut_wire_add_reach(cut_buffer *out, const cut_plan *plan, cut_slice *const *reach);
/* Reads to the wire's end, and adds the keys to those that reach has. */
cut_status cut_wire_reach(cut_wire *wire, const cut_plan *plan, cut_slice **reach, cut_error *err);

/* Reads an order and then a reach, which out->reach borrows. The caller frees *out even after a
 * failure. */
cut_status cut_wire_erasure(cut_wire *wire, const cut_plan *plan, cut_slice **reach,
                            cut_erasure *out, cut_error *err);

/* The counts of what one store has erased for the entry at that offset. The caller releases it. */
json_t *cut_erasure_outcome(const cut_plan *plan, const cut_erasure *done, int64_t offset);
/* Adds the counts for that offset, from a list of outcomes. False if the list lacks them. */
bool cut_erasure_add_outcome(const cut_plan *plan, const json_t *outcomes, int64_t offset,
                             cut_erasure *total);

#endif
