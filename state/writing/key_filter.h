/* state/writing/key_filter.h: a Bloom filter of keys, of a fixed size. Each key sets a few bits of
 * one word, so a test costs one cache miss. The fuller it is, the more keys it mistakes for old. */
#ifndef CUT_STATE_WRITING_KEY_FILTER_H
#define CUT_STATE_WRITING_KEY_FILTER_H

#include "slices/place.h"

/* Zeroed, it takes every key for an old one. Release it with free(words). */
typedef struct {
    uint64_t *words;
    size_t count;
} cut_key_filter;

static inline cut_key_filter cut_key_filter_new(size_t bytes) {
    size_t count = CUT_MAX(bytes / sizeof(uint64_t), 1);
    return (cut_key_filter){cut_alloc(count, sizeof(uint64_t)), count};
}

/* Adds a key. False if it is surely new. */
static inline bool cut_key_filter_add(cut_key_filter *filter, cut_type type, cut_cell key) {
    enum { BITS_SET = 5 };
    if (!filter->words) return true;
    uint64_t hash = cut_key_hash(type, key);
    uint64_t *word = &filter->words[(hash >> 32) * filter->count >> 32];
    uint64_t bits = 0;
    for (int i = 0; i < BITS_SET; i++) bits |= UINT64_C(1) << (hash >> 6 * i & 63);
    bool was_there = (*word & bits) == bits;
    *word |= bits;
    return was_there;
}

#endif
