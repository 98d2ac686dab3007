/* engine/eval/reduced_table.h: a node's reductions for every one of its keys, packed in memory and
 * found by a key's place. Threads fill it a bucket each, and then any number may read it. */
#ifndef CUT_ENGINE_EVAL_REDUCED_TABLE_H
#define CUT_ENGINE_EVAL_REDUCED_TABLE_H

#include "engine/eval/program.h"

/* It borrows the program's spill, whose memory it counts against. */
cut_reduced_table *cut_reduced_table_new(const cut_program *program, cut_column_id key,
                                         const cut_computed_list *outputs);
/* given has the key, the place and the outputs, in table order; and then a row with the outputs for
 * a key that has no rows. Returns false if the table would not fit. */
bool cut_reduced_table_put(cut_reduced_table *table, size_t bucket, const cut_batch *given,
                           cut_arena *arena);
/* Adds the outputs that are live to the rows, for the keys in one of their columns. */
void cut_reduced_table_join(const cut_reduced_table *table, cut_column_id key, const bool *live,
                            cut_batch *rows, cut_arena *arena);
void cut_reduced_table_free(cut_reduced_table *table);

#endif
