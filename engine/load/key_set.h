/* engine/load/key_set.h: a set of strings that is filled once and then searched. What does not
 * fit in memory lies in a temporary file, sorted. It belongs to one thread. */
#ifndef CUT_ENGINE_LOAD_KEY_SET_H
#define CUT_ENGINE_LOAD_KEY_SET_H

#include "base/batch.h"
#include "state/limits.h"

typedef struct cut_key_set cut_key_set;

cut_key_set *cut_key_set_new(const cut_limits *limits);
/* Copies the keys, which are strings and not NULL. */
cut_status cut_key_set_add(cut_key_set *set, const cut_column *keys, size_t count, cut_error *err);
/* After the last addition, and before the first search. */
cut_status cut_key_set_sort(cut_key_set *set, cut_error *err);
/* Sets is_held for each of the keys. */
cut_status cut_key_set_find(cut_key_set *set, const cut_column *keys, size_t count,
                            uint8_t *is_held, cut_error *err);
void cut_key_set_free(cut_key_set *set);

#endif
