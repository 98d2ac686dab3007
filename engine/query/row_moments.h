/* engine/query/row_moments.h: the times at which a node's stored rows come to count, and those at
 * which they change with no new version of their own: a value becomes known, or the lookup that
 * dates them gets a new version. */
#ifndef CUT_ENGINE_QUERY_ROW_MOMENTS_H
#define CUT_ENGINE_QUERY_ROW_MOMENTS_H

#include "state/store.h"

typedef struct {
    uint32_t row;
    int64_t time_us;
} cut_row_moment;
typedef CUT_LIST(cut_row_moment) cut_moment_list;

typedef struct {
    cut_moment_list arrivals; /* A row has one for each record that may date it. */
    cut_moment_list changes;  /* After a row's first arrival. */
} cut_row_moments;

/* Whether such a change can take a row away. */
bool cut_changes_may_drop_rows(const cut_node *node);
/* Adds the node's stored columns that the next function reads. */
void cut_list_moment_columns(const cut_plan *plan, const cut_node *node, cut_column_ids *out,
                             cut_arena *arena);
/* A row with no key has none. *out lives in arena. */
cut_status cut_find_row_moments(const cut_store *store, const cut_plan *plan, const cut_node *node,
                                const cut_batch *rows, cut_arena *arena, cut_row_moments *out,
                                cut_error *err);

#endif
