/* state/writing/erased_rows.h: finds the rows that an erasure takes from each node, and sifts them
 * out. A row that goes from one node goes from all that share it. */
#ifndef CUT_STATE_WRITING_ERASED_ROWS_H
#define CUT_STATE_WRITING_ERASED_ROWS_H

#include "state/journal.h"
#include "state/writer.h"

/* What tells a record from the others, in every node that shares it. */
typedef struct {
    uint64_t low, high;
} cut_record_digest;

/* What to take out of one node. Each slice is a list of keys, or NULL for none. */
typedef struct cut_erased_rows cut_erased_rows;
struct cut_erased_rows {
    const cut_node *node;
    cut_erased_rows *base;   /* That of the node's base, which may be itself. */
    cut_column_id column;    /* Its edge's key, or the column that was named. */
    const cut_slice *values; /* Of that column. */
    cut_slice *own_rows;     /* The primary keys that only erased rows have had. */
    cut_slice *shared_rows;  /* Those that others have had too. */
    cut_column_ids identity; /* What a record's digest is made of; none if no node shares it. */

    /* Only of a base. */
    CUT_LIST(cut_record_digest) records; /* Ascending. */
    bool has_any;
    cut_slice *first_rows; /* own_rows before its sharers were searched. Nodes below borrow it. */

    _Atomic int64_t count;   /* Of the rows that were sifted out. */
    cut_place_ranges ranges; /* Of the keys that they were under. */
    cut_arena arena;
};

/* *out is as in the plan. Free it whether this fails or not. */
cut_status cut_erased_rows_find(const cut_store *view, const cut_erasure *what,
                                cut_erased_rows **out, cut_error *err);
/* Those of these primary keys that a row has which stays. *out is left as it is if there are none.
 */
cut_status cut_erased_rows_find_kept(const cut_store *view, const cut_erased_rows *work,
                                     cut_slice *primary_keys, cut_slice **out, cut_error *err);
/* The parent's keys that go, given all of the nodes' work; or NULL. */
static inline const cut_slice *cut_erased_parent_keys(const cut_erased_rows *all) {
    return all->values && all->column == all->node->key.id ? all->values : all->own_rows;
}
void cut_erased_rows_free(cut_erased_rows *all, size_t count);
/* A sieve's function, for a node's rows or for its index. */
void cut_erased_rows_sift(void *erased_rows, cut_batch *rows, const uint8_t *is_first,
                          uint8_t *keeps, cut_arena *arena);

#endif
