/* state/tables/spill.h: room for bytes that are needed for a while: in memory up to a budget, and
 * past it in a temporary file that has no name. Any number of threads may use one. */
#ifndef CUT_STATE_TABLES_SPILL_H
#define CUT_STATE_TABLES_SPILL_H

#include "state/tables/run.h"

typedef struct cut_spill cut_spill;

typedef struct {
    char *memory; /* Or NULL, and then it is in the file. */
    size_t offset, size;
} cut_spilled;

cut_spill *cut_spill_new(size_t memory_bytes);
/* Its file is on the store's disk, which has room for a store's rows. It borrows folder. */
cut_spill *cut_spill_new_in_store(const char *folder, size_t memory_bytes);
size_t cut_spill_room(cut_spill *spill); /* What is left of its memory. */
/* Sets some of its memory aside for the caller's own use, if it has that much left. */
bool cut_spill_reserve(cut_spill *spill, size_t bytes);
void cut_spill_release(cut_spill *spill, size_t reserved_bytes);
cut_status cut_spill_put(cut_spill *spill, cut_bytes bytes, cut_spilled *out, cut_error *err);
/* Lends `size` of its bytes, from `first`. */
cut_status cut_spill_get(const cut_spill *spill, const cut_spilled *spilled, size_t first,
                         size_t size, cut_blob *out, cut_error *err);
void cut_spill_drop(cut_spill *spill, cut_spilled *spilled);
void cut_spill_free(cut_spill *spill); /* After all that it holds is dropped. */

/* A page store in a spill. Its runs' ids count from 0. One thread fills it; then any number may
 * read. */
typedef CUT_LIST(cut_spilled) cut_spilled_list;
typedef struct {
    cut_spill *spill;
    CUT_LIST(cut_spilled_list) runs;
} cut_spill_page_store;

cut_page_store cut_spill_page_store_interface(cut_spill_page_store *page_store);
void cut_spill_page_store_drop(cut_spill_page_store *page_store, uint64_t run);
void cut_spill_page_store_clear(cut_spill_page_store *page_store);

#endif
