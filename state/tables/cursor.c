#include "state/tables/cursor.h"

enum { NEAR_KEYS = 4 };

void cut_held_pages_add(cut_held_pages *held, cut_page *page) {
    if (!page) return;
    CUT_PUSH(held->pages, page);
    held->bytes += page->blob.bytes.size;
}

void cut_held_pages_release(cut_held_pages *held) {
    for (size_t i = 0; i < held->pages.count; i++) cut_page_free(held->pages.items[i]);
    held->pages.count = held->bytes = 0;
}

cut_cursor cut_cursor_start(const cut_bucket *bucket, const cut_run *run, cut_held_pages *held) {
    return (cut_cursor){
        .bucket = bucket,
        .run = run,
        .held = held,
        .place = -1,
    };
}

/* The first page from next_page on that reaches the place. */
static size_t find_page(const cut_cursor *cursor, int64_t place) {
    size_t first = cursor->next_page;
    size_t end = cursor->run->pages.count;
    while (first < end) {
        size_t middle = first + (end - first) / 2;
        if (cursor->run->pages.items[middle].last_place < place) {
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    return first;
}

/* Leaves no page when the run has no more. */
static cut_status turn_page(cut_cursor *cursor, int64_t place, cut_error *err) {
    const cut_run *run = cursor->run;
    cut_held_pages_add(cursor->held, cursor->page);
    cursor->page = NULL;
    cursor->key = 0;
    if (run->memtable) {
        if (cursor->next_page++ == 0) cursor->page = cut_page_of_block(run->memtable);
        return CUT_OK;
    }
    size_t found = find_page(cursor, place);
    cursor->next_page = found + 1;
    if (found >= run->pages.count) return CUT_OK;
    return cut_page_open(cursor->bucket, run, run->pages.items[found].blob, &cursor->page, err);
}

/* In a dense join the next key wanted is a step or two on, so that is tried before a search. */
static bool seek_on_page(cut_cursor *cursor, int64_t place) {
    const cut_packed *places = &cursor->page->directory[CUT_PAGE_PLACE];
    size_t keys = cursor->page->keys;
    size_t near_end = CUT_MIN(cursor->key + NEAR_KEYS, keys);
    size_t key = cursor->key;
    while (key < near_end && cut_packed_at(places, key).integer < place) key++;
    if (key == near_end) key = cut_packed_lower_bound(places, key, keys, place);
    if (key == keys) return false;
    cursor->key = key;
    cursor->place = cut_packed_at(places, key).integer;
    return true;
}

cut_status cut_cursor_seek(cut_cursor *cursor, int64_t place, cut_error *err) {
    while (!cursor->page || !seek_on_page(cursor, place)) {
        cut_status status = turn_page(cursor, place, err);
        if (status != CUT_OK || !cursor->page) {
            cursor->place = CUT_PAST_ALL_PLACES;
            return status;
        }
    }
    return CUT_OK;
}
