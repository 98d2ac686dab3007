/* graph/aggregates/grouped.h: an aggregate with `by`, which gives a map of another's results. Its
 * argument is a pair (graph/pair.h) of that one's value and the key. It merges if that one does. */
#ifndef CUT_GRAPH_AGGREGATES_GROUPED_H
#define CUT_GRAPH_AGGREGATES_GROUPED_H

#include "graph/aggregates/value_counts.h"

/* Borrows inner and pairs. */
cut_aggregate cut_aggregate_by(const cut_aggregate *inner, const cut_expression *pairs,
                               cut_type key_type);

/* Some pairs, as a column of each part. */
typedef struct {
    cut_column values, keys;
} cut_keyed_values;

/* It has room for `extra` more keys. */
cut_keyed_values cut_split_pairs(const cut_aggregate *aggregate, const cut_column *pairs,
                                 size_t first, size_t end, size_t extra, cut_arena *arena);

/* Rows in the order of their keys, and else in their own. Those with no key are left out. */
typedef struct {
    cut_ranked_values keys;
    uint32_t *rows;   /* Counted from the first that was sorted. */
    uint32_t *starts; /* The key of rank i has the rows from starts[i] up to starts[i + 1]. */
} cut_key_groups;

/* Sorts `rows` rows. The `extra` keys after them get a rank too. */
cut_key_groups cut_sort_by_keys(const cut_column *keys, size_t first, size_t rows, size_t extra,
                                cut_arena *arena);

/* Reads the key at *offset of a state, which starts at 0, and moves past it. inner borrows. */
bool cut_next_group(const cut_aggregate_state *state, size_t *offset, cut_cell *key,
                    cut_aggregate_state *inner);
bool cut_has_too_many_groups(const cut_aggregate_state *state);
cut_status cut_refuse_too_many_groups(const cut_aggregate *aggregate, cut_error *err);

#endif
