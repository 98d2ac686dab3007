/* state/tables/run.h: a run is some of a bucket's rows, sorted, that never change once written.
 * It is a set of numbered blobs on a page store: pages and, for keys with many rows, histories. */
#ifndef CUT_STATE_TABLES_RUN_H
#define CUT_STATE_TABLES_RUN_H

#include "base/wire.h"
#include "state/tables/layout.h"

/* Bytes on lease from a page store. Zeroed, it is none. */
typedef struct {
    cut_bytes bytes;
    void *handle;
    void (*release)(void *handle);
} cut_blob;

static inline void cut_blob_release(cut_blob *blob) {
    if (blob->release) blob->release(blob->handle);
    *blob = (cut_blob){0};
}

/* A bit for each stretch of places, set if some key is there, which spares a lookup the runs that
 * lack its key. It is kept only in memory. Zeroed, it lets every place through. */
typedef struct {
    uint8_t *bits;
    unsigned shift;
} cut_place_filter;

/* At least a byte for each bucket, so that threads which fill other buckets share none. */
static inline cut_place_filter cut_place_filter_new(uint64_t most_keys, cut_arena *arena) {
    unsigned width = CUT_BUCKET_BITS + 3;
    while (width < 32 && UINT64_C(1) << width < 8 * most_keys) width++;
    return (cut_place_filter){cut_arena_zeroed(arena, (size_t)1 << (width - 3)), 32 - width};
}

static inline void cut_place_filter_add(cut_place_filter filter, int64_t place) {
    if (filter.bits)
        filter.bits[place >> filter.shift >> 3] |= (uint8_t)(1 << (place >> filter.shift & 7));
}

static inline bool cut_place_filter_passes(cut_place_filter filter, int64_t place) {
    return !filter.bits ||
           filter.bits[place >> filter.shift >> 3] >> (place >> filter.shift & 7) & 1;
}

/* Where blobs lie: RocksDB, or a temporary file. A run's blobs are put in order, from 0. */
typedef struct {
    void *context;
    cut_status (*put)(void *context, uint64_t run, uint32_t number, cut_bytes bytes,
                      cut_error *err);
    cut_status (*get)(void *context, uint64_t run, uint32_t number, cut_blob *out, cut_error *err);
    cut_place_filter filter; /* The runs that are put here fill it in, and borrow it. */
} cut_page_store;

typedef struct {
    cut_place last_place; /* Keys with one place are on one page. */
    uint32_t blob;
} cut_page_entry;

typedef struct {
    uint64_t id;
    uint64_t rows;
    uint32_t blobs;
    bool is_distinct;               /* It is known to have no two equal rows. */
    CUT_LIST(cut_page_entry) pages; /* The run's owner frees its items. */
    const cut_block *memtable;      /* Instead of pages: rows that are in memory. */
    cut_place_filter filter;
} cut_run;

typedef CUT_LIST(cut_run) cut_runs;

static inline void cut_runs_free(cut_runs *runs) {
    for (size_t i = 0; i < runs->count; i++) free(runs->items[i].pages.items);
    free(runs->items);
    *runs = (cut_runs){0};
}

/* All of one bucket of a table, to be read. Rows that tie come in the order of their runs. */
typedef struct {
    const cut_layout *layout;
    const cut_page_store *page_store;
    const cut_run *runs;
    size_t run_count;
} cut_bucket;

#endif
