/* graph/aggregates/state.h: adds to, merges, finishes and stores the state of any mergeable
 * aggregate. A state belongs to one thread, and copies what it keeps of rows and of other states.
 */
#ifndef CUT_GRAPH_AGGREGATES_STATE_H
#define CUT_GRAPH_AGGREGATES_STATE_H

#include "graph/aggregates/function.h"

/* As a count: the state says nothing, and its rows must be read. Merging keeps it so. */
enum { CUT_UNKNOWN_COUNT = -1 };
enum { CUT_ENCODED_STATE_BYTES = 48 }; /* The count and the fields. */

/* Bytes that are equal for aggregates whose states are interchangeable, in every release. */
cut_bytes cut_aggregate_state_define(const cut_aggregate *aggregate, cut_arena *arena);

void cut_aggregate_state_add(cut_aggregate_state *state, const cut_value_range *range);
/* Adds the argument's value for each of some stored rows. If one fails, the state is unknown. */
cut_status cut_aggregate_state_add_rows(cut_aggregate_state *state, const cut_batch *rows,
                                        cut_column_id time, cut_arena *arena, cut_error *err);
void cut_aggregate_state_merge(cut_aggregate_state *into, const cut_aggregate_state *from);
/* Sets one row of out, which has a nulls array. The state is known. A string is in arena, unless
 * the state had only borrowed it. */
cut_status cut_aggregate_state_finish(const cut_aggregate_state *state, cut_column *out, size_t row,
                                      cut_arena *arena, cut_error *err);
/* Frees its bytes and leaves it empty; or, with CUT_UNKNOWN_COUNT, unknown. */
void cut_aggregate_state_clear(cut_aggregate_state *state, int64_t count);

/* Appends CUT_ENCODED_STATE_BYTES to out, and whatever else the state has to heap. */
void cut_aggregate_state_encode(const cut_aggregate_state *state, cut_buffer *out,
                                cut_buffer *heap);
/* False if it is unknown or damaged. out, whose aggregate is set, may then borrow from heap, so it
 * is only to be finished or merged into another. */
bool cut_aggregate_state_decode(const char *encoded, cut_bytes heap, cut_aggregate_state *out);

/* Makes a state for each range. They have no gap and no changes. */
cut_ranges_method cut_ranges_by_states;

/* For the families. */

void cut_aggregate_state_copy(cut_aggregate_state *to, const cut_aggregate_state *from);
/* Gives the state `size` bytes of its own to write. Those that it already owned are kept. */
char *cut_aggregate_state_resize(cut_aggregate_state *state, size_t size);
/* An encode and a decode that put a state's bytes on the heap, and their offset in its first field,
 * which the family then leaves unused. */
void cut_encode_state_bytes(const cut_aggregate_state *state, cut_cell *fields, cut_buffer *heap);
bool cut_decode_state_bytes(cut_aggregate_state *state, cut_bytes heap);

#endif
