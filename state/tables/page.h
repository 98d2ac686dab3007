/* state/tables/page.h: the rows of some neighbouring keys, by column, behind a directory of those
 * keys. A page is two sets of packed rows, the directory and then the rows. A chunk, which is a
 * stretch of one key's history, is the rows alone. */
#ifndef CUT_STATE_TABLES_PAGE_H
#define CUT_STATE_TABLES_PAGE_H

#include "state/tables/packing.h"
#include "state/tables/run.h"

/* The directory's columns. */
enum {
    CUT_PAGE_PLACE,
    CUT_PAGE_KEY,
    CUT_PAGE_END,           /* Where its rows end, and the next key's start. */
    CUT_PAGE_HISTORY_ROWS,  /* 0, or how many rows it has in a history instead. */
    CUT_PAGE_HISTORY_BYTES, /* Their size. */
    CUT_PAGE_HISTORY_BLOB,  /* The history's top summary. */
    CUT_PAGE_DIRECTORY_WIDTH,
};

typedef struct {
    cut_blob blob;
    size_t keys, rows;
    cut_packed directory[CUT_PAGE_DIRECTORY_WIDTH];
    cut_packed columns[]; /* As in the layout's shape. */
} cut_page;

/* Some neighbouring rows of a page or a chunk. */
typedef struct {
    const cut_page *page;
    uint32_t first, end;
} cut_span;

/* Each reads a blob of a run. The caller owns *out; it is NULL on failure. */
cut_status cut_page_open(const cut_bucket *bucket, const cut_run *run, uint32_t blob,
                         cut_page **out, cut_error *err);
cut_status cut_chunk_open(const cut_bucket *bucket, const cut_run *run, uint32_t blob,
                          cut_page **out, cut_error *err);
/* Shows sorted rows in memory as one page, without copying them. */
cut_page *cut_page_of_block(const cut_block *block);
void cut_page_free(cut_page *page);

static inline int64_t cut_page_entry_at(const cut_page *page, size_t column, size_t key) {
    return cut_packed_at(&page->directory[column], key).integer;
}

/* Decodes the named columns of the spans, one after another, into arena. Strings stay in the pages.
 * The layout's key, if it is named, is left for the caller to fill. */
cut_status cut_spans_decode(const cut_layout *layout, const cut_span *spans, size_t count,
                            const cut_column_ids *columns, cut_arena *arena, cut_batch *out,
                            cut_error *err);

#endif
