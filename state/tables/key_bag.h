/* state/tables/key_bag.h: a set of keys of any size. What does not fit in memory is spilled.
 * It belongs to one thread, and must not move once it is made. */
#ifndef CUT_STATE_TABLES_KEY_BAG_H
#define CUT_STATE_TABLES_KEY_BAG_H

#include "slices/slice.h"
#include "state/tables/unsorted_buffer.h"

typedef struct {
    const cut_limits *limits;
    cut_layout layout;
    cut_unsorted_buffer unsorted;
    cut_feeder feeder;
    cut_arena arena;
} cut_key_bag;

/* Borrows spill and limits. */
cut_key_bag cut_key_bag_empty(cut_type type, cut_spill *spill, const cut_limits *limits);
/* Copies the keys of the listed rows, or of the first `count` if that is NULL. NULLs are skipped.
 */
cut_status cut_key_bag_add(cut_key_bag *bag, const cut_column *keys, const uint32_t *rows,
                           size_t count, cut_error *err);
/* Lends its keys, each once, as lists of about most_bytes, and leaves it empty. */
typedef cut_status (*cut_keys_visitor)(void *context, const cut_slice *keys, cut_error *err);
cut_status cut_key_bag_drain(cut_key_bag *bag, size_t most_bytes, cut_keys_visitor visit,
                             void *context, cut_error *err);
void cut_key_bag_clear(cut_key_bag *bag); /* Frees all that it holds. */

#endif
