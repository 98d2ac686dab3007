/* engine/eval/broadcast.h: a small lookup, held whole and found by hash, so that the rows that
 * join it need not be sorted by its key and back again. */
#ifndef CUT_ENGINE_EVAL_BROADCAST_H
#define CUT_ENGINE_EVAL_BROADCAST_H

#include "engine/eval/side.h"

/* If the wanted columns fit in *bytes_left, sets side->broadcast, which the program owns. */
cut_status cut_broadcast_load(cut_program *program, cut_side *side, const bool *wanted,
                              size_t *bytes_left, cut_error *err);
const cut_side_rows *cut_broadcast_rows(const cut_broadcast *broadcast);
/* Whether each key has at most one row, which holds at every position. */
bool cut_broadcast_is_constant(const cut_broadcast *broadcast);
/* Finds the view's rows for each of the keys: those from first[i] up to end[i]. Both are CUT_NO_ROW
 * for a key with none. end may be NULL. */
void cut_broadcast_find(const cut_broadcast *broadcast, const cut_column *keys, size_t count,
                        uint32_t *first, uint32_t *end);

#endif
