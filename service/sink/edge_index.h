/* service/sink/edge_index.h: the way back up an edge. For each value of the edge's key, it has the
 * keys under which the rows above with that value are stored, and maybe some that no longer are.
 * It lies in a temporary file. Zeroed, it has not been built; once it is, it must not move. */
#ifndef CUT_SERVICE_SINK_EDGE_INDEX_H
#define CUT_SERVICE_SINK_EDGE_INDEX_H

#include "state/tables/key_bag.h"
#include "state/tables/sorter.h"

typedef struct {
    cut_sorter *sorter;
    cut_spill *spill;
    cut_layout layout;
    cut_column found; /* The layout's one column. */
    cut_limits limits;
    size_t pairs, first_pairs; /* How many were added in all, and as it was built. */
    cut_arena arena;
} cut_edge_index;

static inline bool cut_edge_index_is_built(const cut_edge_index *index) { return index->sorter; }
void cut_edge_index_start(cut_edge_index *index, cut_type edge_type, cut_type stored_type,
                          const cut_limits *limits);
/* Adds the listed rows of two columns. Those with no value for the edge are skipped. */
cut_status cut_edge_index_add(cut_edge_index *index, const cut_column *edge_keys,
                              const cut_column *stored_keys, const uint32_t *rows, size_t count,
                              cut_error *err);
cut_status cut_edge_index_find(cut_edge_index *index, const cut_slice *edge_keys, cut_key_bag *out,
                               cut_error *err);
void cut_edge_index_clear(cut_edge_index *index);

#endif
