/* state/tables/layout.h: what a table's rows are, and their order: by the key's place, the key, and
 * then the order columns. The store's tables and the evaluator's scratch tables share all of this
 * folder, and differ only in where their pages lie. */
#ifndef CUT_STATE_TABLES_LAYOUT_H
#define CUT_STATE_TABLES_LAYOUT_H

#include "base/builder.h"
#include "base/log_place.h"
#include "base/order.h"
#include "base/stream.h"
#include "graph/plan.h"
#include "slices/place.h"

#include <stdatomic.h>

/* A table is split by the top bits of the place. A bucket is the unit of sorting and of threads. */
enum { CUT_BUCKET_BITS = 8, CUT_BUCKETS = 1 << CUT_BUCKET_BITS };
static inline size_t cut_bucket_of(int64_t place) {
    return (size_t)place >> (32 - CUT_BUCKET_BITS);
}

enum { CUT_COLUMN_PLACE = CUT_NO_COLUMN - 1 }; /* int: the place of the row's key */

typedef struct cut_version_maker cut_version_maker;
typedef struct cut_repeat_filter cut_repeat_filter;
typedef struct cut_row_mask cut_row_mask;
typedef struct cut_dropped_copies cut_dropped_copies;

/* What makes versions of a change stream's rows. Zeroed, rows are read as they are stored. */
typedef struct {
    const cut_version_maker *maker;
    const cut_plan *plan;
    const cut_node *node;
    const struct cut_truncates *truncates; /* NULL if there are none. */
    const struct cut_table_version *table; /* In which a row's former keys are found. */
} cut_change_log;

typedef struct {
    cut_column_id key; /* Never NULL. */
    cut_type key_type;
    cut_batch shape; /* The ids and types of the other columns. */
    size_t order_count;
    cut_column_id order[CUT_MOST_ORDER_COLUMNS - 1];
    cut_column_id time;     /* order[0], where rows are to be found by it; or CUT_NO_COLUMN. */
    cut_ranks stream_ranks; /* How CUT_COLUMN_STREAM sorts. */
    /* The aggregates whose states a history keeps. */
    const cut_aggregate *const *summarized;
    const cut_bytes *definitions; /* Of each of those. */
    size_t summarized_count;      /* The first is the count of rows. */
    /* Unless this is 0, the one at that index is the latest time in the column `known`. */
    size_t latest_known;
    cut_column_id known;

    /* Readers leave out some rows: see repeats.h. */
    bool is_distinct;     /* Equal rows count once. */
    bool has_retractions; /* With is_distinct: instead, a row and its retraction both go. */
    const cut_repeat_filter *repeat_filter; /* Set where is_distinct is. */
    cut_column_ids compared;                /* What tells rows of one key and time apart. */
    size_t identifying_count;               /* The first so many of those are of the primary key. */
    atomic_size_t *dropped_repeats;         /* Or NULL. Counts them. */
    cut_dropped_copies *dropped_copies;     /* Or NULL. Lists where they were. */
    cut_row_mask *mask;                     /* NULL unless an earlier commit is read. */
    const cut_streams *streams_to_heed;     /* NULL unless some are retired. */

    cut_change_log changes;
} cut_layout;

/* Keys in table order. */
typedef struct {
    size_t count;
    cut_cell *places, *cells;
} cut_keys;

/* A key with too many rows to fetch at once. See key_stream.h and summarize.h. */
typedef struct cut_long_key cut_long_key;

/* Some keys, and their rows in table order: key i has those from starts[i] up to starts[i + 1]. */
typedef struct {
    cut_keys keys;
    uint32_t *starts;
    const cut_long_key **long_keys; /* NULL, or one for each key: NULL if its rows are here. */
    cut_batch rows;
} cut_block;

static inline const cut_long_key *cut_block_long_key(const cut_block *block, size_t key) {
    return block->long_keys ? block->long_keys[key] : NULL;
}

static inline cut_keys cut_keys_from(cut_keys keys, size_t first) {
    return (cut_keys){keys.count - first, keys.places + first, keys.cells + first};
}

/* Those of keys that lie in a bucket. */
static inline cut_keys cut_keys_in_bucket(cut_keys keys, size_t bucket) {
    int64_t width = INT64_C(1) << (32 - CUT_BUCKET_BITS);
    size_t first = cut_lower_bound(keys.places, 0, keys.count, (int64_t)bucket * width);
    size_t end = cut_lower_bound(keys.places, first, keys.count, (int64_t)(bucket + 1) * width);
    return (cut_keys){end - first, keys.places + first, keys.cells + first};
}

static inline int cut_key_compare(cut_type type, int64_t a_place, cut_cell a, int64_t b_place,
                                  cut_cell b) {
    if (a_place != b_place) return a_place < b_place ? -1 : 1;
    return a.integer == b.integer ? 0 : cut_cell_compare(type, a, b);
}

void cut_layout_order_by(cut_layout *layout, cut_column_id id);      /* Ignores CUT_NO_COLUMN. */
size_t cut_layout_index(const cut_layout *layout, cut_column_id id); /* In shape. */
/* The order among one key's rows. rows has the order columns. */
cut_order cut_layout_order(const cut_layout *layout, const cut_batch *rows);
cut_column_ids cut_layout_columns(const cut_layout *layout, cut_arena *arena); /* Of its shape. */
/* Loose rows are those not yet grouped by key: the shape's columns, the key, and then the place. */
void cut_layout_add_loose_columns(const cut_layout *layout, cut_builder *builder);
/* For loose rows that were unpacked: whether those from `first` on have a key and a place. */
bool cut_loose_rows_are_sound(const cut_batch *rows, size_t first);

#endif
