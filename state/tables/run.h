/* state/tables/run.h: a run is some of a bucket's rows, sorted, that never change once written.
 * It is a set of numbered blobs on a shelf: pages and, for keys with many rows, histories. */
#ifndef CUT_STATE_TABLES_RUN_H
#define CUT_STATE_TABLES_RUN_H

#include "state/tables/layout.h"
#include "state/wire.h"

/* Bytes on loan from a shelf. Zeroed, it is none. */
typedef struct {
    cut_bytes bytes;
    void *handle;
    void (*release)(void *handle);
} cut_blob;

static inline void cut_blob_release(cut_blob *blob) {
    if (blob->release) blob->release(blob->handle);
    *blob = (cut_blob){0};
}

/* Where blobs lie: RocksDB, or a temporary file. A run's blobs are put in order, from 0. */
typedef struct {
    void *context;
    cut_status (*put)(void *context, uint64_t run, uint32_t number, cut_bytes bytes,
                      cut_error *err);
    cut_status (*get)(void *context, uint64_t run, uint32_t number, cut_blob *out, cut_error *err);
} cut_shelf;

typedef struct {
    cut_place last_place; /* Keys with one place are on one page. */
    uint32_t blob;
} cut_page_entry;

typedef struct {
    uint64_t id;
    uint64_t rows;
    uint32_t blobs;
    CUT_LIST(cut_page_entry) pages; /* The run's owner frees its items. */
    const cut_block *resident;      /* Instead of pages: rows that are in memory. */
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
    const cut_shelf *shelf;
    const cut_run *runs;
    size_t run_count;
} cut_bucket;

#endif
