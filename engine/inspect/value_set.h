/* engine/inspect/value_set.h: a set of keys or places, in memory. Zeroed, it is empty. */
#ifndef CUT_ENGINE_INSPECT_VALUE_SET_H
#define CUT_ENGINE_INSPECT_VALUE_SET_H

#include "graph/plan.h"
#include "slices/slice.h"
#include "state/limits.h"

#include <jansson.h>

typedef struct {
    json_t *members;
} cut_value_set;

/* It points into the cell. */
static inline cut_bytes cut_bytes_of_key(cut_type type, const cut_cell *key) {
    return type == CUT_STRING ? cut_bytes_of_string(key->string)
                              : (cut_bytes){(const char *)key, sizeof *key};
}

bool cut_value_set_holds(const cut_value_set *set, cut_bytes value);
/* Each says whether the set has changed. */
bool cut_value_set_add(cut_value_set *set, cut_bytes value);
bool cut_value_set_remove(cut_value_set *set, cut_bytes value);
/* Adds a key's values in some rows, which have its parts. Returns how many were new. */
size_t cut_value_set_add_keys(cut_value_set *set, const cut_key *key, cut_batch rows,
                              cut_arena *arena);
/* For a set of keys. The caller owns *out. */
cut_status cut_value_set_list(const cut_value_set *set, cut_type type, cut_slice **out,
                              cut_error *err);
void cut_value_set_free(cut_value_set *set);

/* Refuses so many members, in all of one command's sets, if they do not fit the budget. */
cut_status cut_check_room_for_values(size_t count, const cut_limits *limits, cut_error *err);

#endif
