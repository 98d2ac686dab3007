#include "slices/slice.h"

#include "base/order.h"

#include <math.h>

#define ALL_MILLIONTHS INT64_C(100000000)

cut_status cut_slice_of_percent(double percent, cut_slice **out, cut_error *err) {
    *out = NULL;
    if (!(percent >= 0.1 && percent <= 100)) {
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "a slice's percent must be from 0.1 to 100, not %g; for fewer entities, "
                        "list their keys",
                        percent);
    }
    cut_slice *slice = cut_alloc(1, sizeof *slice);
    /* Whole numbers from here on, so that no machine rounds the bound differently. */
    slice->millionths = llround(percent * 1e6);
    unsigned __int128 scaled = (unsigned __int128)slice->millionths << 64;
    slice->last_hash = (uint64_t)((scaled - 1) / ALL_MILLIONTHS);
    *out = slice;
    return CUT_OK;
}

static cut_slice *list_of(cut_type type, const cut_cell *keys, size_t count) {
    cut_arena scratch = {0};
    cut_column given = {.type = type, .cells = (cut_cell *)keys};
    cut_column places = cut_key_places(&given, count, CUT_NO_COLUMN, &scratch);
    cut_order order = {2, {{CUT_INT, places.cells, NULL}, {type, keys, NULL}}};
    uint32_t *rows = CUT_ARRAY(&scratch, uint32_t, count);
    for (size_t i = 0; i < count; i++) rows[i] = (uint32_t)i;
    cut_order_sort(&order, rows, count, CUT_ARRAY(&scratch, uint32_t, count));

    cut_slice *slice = cut_alloc(1, sizeof *slice);
    slice->key_type = type;
    slice->keys = CUT_ARRAY(&slice->arena, cut_cell, count);
    slice->places = CUT_ARRAY(&slice->arena, cut_cell, count);
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && cut_order_compare(&order, rows[i - 1], &order, rows[i]) == 0) continue;
        slice->keys[slice->key_count] = cut_cell_copy(type, keys[rows[i]], &slice->arena);
        slice->places[slice->key_count++] = places.cells[rows[i]];
    }
    cut_arena_free(&scratch);
    return slice;
}

cut_status cut_slice_of_keys(cut_type type, const cut_cell *keys, size_t count, cut_slice **out,
                             cut_error *err) {
    *out = NULL;
    if (count > CUT_MOST_SLICE_KEYS) {
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "a slice may list %d keys, not %zu; use a percent or a spine",
                        CUT_MOST_SLICE_KEYS, count);
    }
    *out = list_of(type, keys, count);
    return CUT_OK;
}

cut_slice *cut_slice_copy(const cut_slice *slice) {
    if (!slice) return NULL;
    if (cut_slice_is_list(slice)) return list_of(slice->key_type, slice->keys, slice->key_count);
    cut_slice *copy = cut_alloc(1, sizeof *copy);
    *copy = *slice;
    return copy;
}

void cut_slice_free(cut_slice *slice) {
    if (!slice) return;
    cut_arena_free(&slice->arena);
    free(slice);
}

bool cut_slice_holds(const cut_slice *slice, cut_type type, cut_cell key) {
    if (!slice) return true;
    if (!cut_slice_is_list(slice)) return cut_key_hash(type, key) <= slice->last_hash;
    int64_t place = cut_key_place(type, key);
    size_t at = cut_lower_bound(slice->places, 0, slice->key_count, place);
    for (; at < slice->key_count && slice->places[at].integer == place; at++) {
        if (cut_cell_compare(type, slice->keys[at], key) == 0) return true;
    }
    return false;
}

bool cut_slice_within(const cut_slice *inner, const cut_slice *outer) {
    if (!outer || outer->millionths == ALL_MILLIONTHS) return true;
    if (!inner) return false;
    if (!cut_slice_is_list(inner)) return inner->millionths <= outer->millionths;
    for (size_t i = 0; i < inner->key_count; i++) {
        if (!cut_slice_holds(outer, inner->key_type, inner->keys[i])) return false;
    }
    return true;
}

cut_place cut_slice_last_place(const cut_slice *slice) {
    if (!slice) return UINT32_MAX;
    if (!cut_slice_is_list(slice)) return (cut_place)(slice->last_hash >> 32);
    return slice->key_count ? (cut_place)slice->places[slice->key_count - 1].integer : 0;
}

void cut_slice_describe(const cut_slice *slice, cut_buffer *out) {
    if (!slice) {
        cut_buffer_printf(out, "all entities");
    } else if (cut_slice_is_list(slice)) {
        cut_buffer_printf(out, "%zu key%s", slice->key_count, slice->key_count == 1 ? "" : "s");
    } else {
        cut_buffer_printf(out, "%.9g%%", (double)slice->millionths / 1e6);
    }
}
