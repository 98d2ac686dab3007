#include "state/changes/truncates.h"

#include <string.h>

static int by_position(const void *left, const void *right) {
    const cut_log_place *a = left;
    const cut_log_place *b = right;
    if (a->stream != b->stream) return a->stream < b->stream ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

static int by_time(const void *left, const void *right) {
    const cut_log_place *a = left;
    const cut_log_place *b = right;
    return (a->time_us > b->time_us) - (a->time_us < b->time_us);
}

typedef int (*comparison)(const void *left, const void *right);

static cut_log_places sorted(const cut_log_places *places, comparison compare, cut_arena *arena) {
    cut_log_places copy = {0};
    CUT_EACH(place, *places) CUT_ARENA_PUSH(arena, copy, *place);
    if (copy.count > 1) qsort(copy.items, copy.count, sizeof *copy.items, compare);
    return copy;
}

cut_truncates cut_truncates_sort(const cut_log_places *places, cut_arena *arena) {
    return (cut_truncates){sorted(places, by_time, arena), sorted(places, by_position, arena)};
}

static size_t count_up_to(const cut_log_places *places, comparison compare, cut_log_place bound) {
    size_t first = 0;
    size_t end = places->count;
    while (first < end) {
        size_t middle = first + (end - first) / 2;
        if (compare(&places->items[middle], &bound) <= 0) {
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    return first;
}

const cut_log_place *cut_truncates_find_next(const cut_truncates *truncates, cut_log_place row) {
    const cut_log_places *all = &truncates->by_position;
    size_t next = count_up_to(all, by_position, row);
    const cut_log_place *own =
        next < all->count && all->items[next].stream == row.stream ? &all->items[next] : NULL;
    all = &truncates->by_time;
    for (next = count_up_to(all, by_time, row); next < all->count; next++) {
        const cut_log_place *other = &all->items[next];
        if (own && own->time_us <= other->time_us) break;
        if (other->stream != row.stream) return other;
    }
    return own;
}
