/* slices/slice.h: a choice of the parent's entities: all, a percent by hash, or a list of keys;
 * or those of these that fall in a shard.
 * A slice never changes once made, so any number of threads may read it. NULL is all entities. */
#ifndef CUT_SLICES_SLICE_H
#define CUT_SLICES_SLICE_H

#include "base/buffer.h"
#include "slices/place.h"

enum { CUT_MOST_SLICE_KEYS = 10000000 };

/* One of some parts that hold each entity once between them. Zeroed, it holds them all. */
typedef struct {
    uint32_t index, count;
} cut_shard;

typedef struct {
    /* A percent, in millionths of a percent; 0 for a list. */
    int64_t millionths;
    uint64_t last_hash; /* The largest hash that a percent holds. */
    /* A percent may be narrowed in two ways. A list lacks the other keys, and notes its partition.
     */
    cut_shard range;     /* Of places, all of one length. */
    cut_shard partition; /* With an index of `count`, it holds no entity. */
    cut_partitioner partitioner;

    cut_type key_type;
    size_t key_count;
    cut_cell *keys;   /* By place and then by key, none twice. */
    cut_cell *places; /* Of each key. */
    cut_arena arena;
} cut_slice;

/* The caller owns *out. A percent outside 0.1 to 100 is CUT_BAD_REQUEST. */
cut_status cut_slice_of_percent(double percent, cut_slice **out, cut_error *err);
/* Copies keys, which are CUT_INT or CUT_STRING. More than the limit is CUT_BAD_REQUEST. */
cut_status cut_slice_of_keys(cut_type type, const cut_cell *keys, size_t count, cut_slice **out,
                             cut_error *err);
/* Refuses a list that could not be sorted within the memory budget. */
cut_status cut_slice_check_size(size_t count, size_t text_bytes, size_t budget_bytes,
                                cut_error *err);
/* The caller owns these. Each takes the place of an earlier narrowing of its kind. */
cut_slice *cut_slice_in_range(const cut_slice *slice, cut_shard range);
cut_slice *cut_slice_in_partition(const cut_slice *slice, cut_shard partition,
                                  cut_partitioner partitioner);
cut_slice *cut_slice_copy(const cut_slice *slice);
void cut_slice_free(cut_slice *slice);

static inline bool cut_slice_is_list(const cut_slice *slice) {
    return slice && slice->millionths == 0;
}

static inline bool cut_slice_is_partition(const cut_slice *slice) {
    return slice && slice->partition.count > 0;
}

/* Of a list: the key's index, or key_count if it is not there. */
size_t cut_slice_find(const cut_slice *list, cut_type type, cut_cell key);
bool cut_slice_holds(const cut_slice *slice, cut_type type, cut_cell key);
/* A NULL key is no entity's, so a row that has one is only in all entities, or their first shard.
 */
bool cut_slice_holds_null(const cut_slice *slice);
/* The share of the entities that it is expected to hold, from 0 to 1. A list's is 0. */
double cut_slice_share(const cut_slice *slice);
/* Whether every entity that inner could hold is in outer. */
bool cut_slice_within(const cut_slice *inner, const cut_slice *outer);
/* No entity of the slice has a place outside these. */
cut_place cut_slice_first_place(const cut_slice *slice);
cut_place cut_slice_last_place(const cut_slice *slice);
/* "12.34%", "3 keys", "shard 0/4" or "all entities". */
void cut_slice_describe(const cut_slice *slice, cut_buffer *out);

/* A key as a user writes it. It may point into the cell's own string. */
cut_bytes cut_text_of_key(cut_type type, cut_cell key, cut_arena *arena);

#endif
