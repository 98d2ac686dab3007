/* state/tables/cursor.h: a place among one run's keys. It only moves forward. */
#ifndef CUT_STATE_TABLES_CURSOR_H
#define CUT_STATE_TABLES_CURSOR_H

#include "state/tables/page.h"

/* Pages that a cursor has left, kept while rows that were decoded from them point to them. */
typedef struct {
    CUT_LIST(cut_page *) pages;
    size_t bytes;
} cut_held_pages;

void cut_held_pages_add(cut_held_pages *held, cut_page *page);
void cut_held_pages_release(cut_held_pages *held);

typedef struct {
    const cut_bucket *bucket;
    const cut_run *run;
    cut_held_pages *held;
    size_t next_page;
    cut_page *page;
    size_t key;
    int64_t place; /* Of that key: -1 before the first, and CUT_PAST_ALL_PLACES after the last. */
} cut_cursor;

#define CUT_PAST_ALL_PLACES (INT64_C(1) << 32)

cut_cursor cut_cursor_start(const cut_bucket *bucket, const cut_run *run, cut_held_pages *held);
/* Moves to the first key at or after a place. */
cut_status cut_cursor_seek(cut_cursor *cursor, int64_t place, cut_error *err);

static inline cut_cell cut_cursor_key(const cut_cursor *cursor) {
    return cut_packed_at(&cursor->page->directory[CUT_PAGE_KEY], cursor->key);
}

/* Moves to the next key. */
static inline cut_status cut_cursor_step(cut_cursor *cursor, cut_error *err) {
    if (!cursor->page || cursor->key + 1 == cursor->page->keys) {
        return cut_cursor_seek(cursor, cursor->place + 1, err);
    }
    cursor->place = cut_page_entry_at(cursor->page, CUT_PAGE_PLACE, ++cursor->key);
    return CUT_OK;
}

#endif
