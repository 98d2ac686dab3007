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

cut_status cut_slice_check_size(size_t count, size_t text_bytes, size_t budget_bytes,
                                cut_error *err) {
    enum { BYTES_FOR_A_KEY = 48, COPIES_OF_TEXT = 2 };
    if (count * BYTES_FOR_A_KEY + text_bytes * COPIES_OF_TEXT <= budget_bytes) return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_REQUEST,
                    "the slice lists more keys than fit in %zu MiB of memory; use a "
                    "percent or a spine, or raise --memory",
                    budget_bytes >> 20);
}

static cut_slice *in_partition_of(const cut_slice *other, cut_slice *list) {
    list->partition = other->partition;
    list->partitioner = other->partitioner;
    return list;
}

cut_slice *cut_slice_copy(const cut_slice *slice) {
    if (!slice) return NULL;
    if (cut_slice_is_list(slice))
        return in_partition_of(slice, list_of(slice->key_type, slice->keys, slice->key_count));
    cut_slice *copy = cut_alloc(1, sizeof *copy);
    *copy = *slice;
    return copy;
}

static cut_slice *list_within(const cut_slice *list, const cut_slice *bounds) {
    cut_cell *keys = cut_resize(NULL, list->key_count + 1, sizeof *keys);
    size_t count = 0;
    for (size_t i = 0; i < list->key_count; i++) {
        if (cut_slice_holds(bounds, list->key_type, list->keys[i])) keys[count++] = list->keys[i];
    }
    cut_slice *narrowed = list_of(list->key_type, keys, count);
    free(keys);
    return in_partition_of(bounds, narrowed);
}

static const cut_slice everything = {.millionths = ALL_MILLIONTHS, .last_hash = UINT64_MAX};

static cut_slice percent_of(const cut_slice *slice) {
    return slice && !cut_slice_is_list(slice) ? *slice : everything;
}

cut_slice *cut_slice_in_range(const cut_slice *slice, cut_shard range) {
    cut_slice bounds = percent_of(slice);
    bounds.range = range;
    return cut_slice_is_list(slice) ? list_within(slice, &bounds) : cut_slice_copy(&bounds);
}

cut_slice *cut_slice_in_partition(const cut_slice *slice, cut_shard partition,
                                  cut_partitioner partitioner) {
    cut_slice bounds = percent_of(slice);
    bounds.partition = partition;
    bounds.partitioner = partitioner;
    return cut_slice_is_list(slice) ? list_within(slice, &bounds) : cut_slice_copy(&bounds);
}

void cut_slice_free(cut_slice *slice) {
    if (!slice) return;
    cut_arena_free(&slice->arena);
    free(slice);
}

/* The first place of a range; with an index of `count`, the end of the last. */
static uint64_t range_start(uint32_t index, uint32_t count) {
    return (((uint64_t)index << 32) + count - 1) / count;
}

static uint64_t range_end(cut_shard range) {
    return range.count > 0 ? range_start(range.index + 1, range.count) : UINT64_C(1) << 32;
}

static bool percent_holds(const cut_slice *slice, cut_type type, cut_cell key) {
    cut_shard partition = slice->partition;
    if (partition.count > 0 &&
        cut_key_partition(slice->partitioner, partition.count, type, key) != partition.index)
        return false;
    if (slice->millionths == ALL_MILLIONTHS && slice->range.count == 0) return true;
    uint64_t hash = cut_key_hash(type, key);
    return hash <= slice->last_hash &&
           (hash >> 32) * slice->range.count >> 32 == slice->range.index;
}

size_t cut_slice_find(const cut_slice *list, cut_type type, cut_cell key) {
    int64_t place = cut_key_place(type, key);
    size_t at = cut_lower_bound(list->places, 0, list->key_count, place);
    for (; at < list->key_count && list->places[at].integer == place; at++) {
        if (cut_cell_compare(type, list->keys[at], key) == 0) return at;
    }
    return list->key_count;
}

bool cut_slice_holds(const cut_slice *slice, cut_type type, cut_cell key) {
    if (!slice) return true;
    if (!cut_slice_is_list(slice)) return percent_holds(slice, type, key);
    return cut_slice_find(slice, type, key) < slice->key_count;
}

bool cut_slice_holds_null(const cut_slice *slice) {
    return !slice || (slice->millionths == ALL_MILLIONTHS &&
                      slice->range.index + slice->partition.index == 0);
}

double cut_slice_share(const cut_slice *slice) {
    if (!slice) return 1;
    return (double)slice->millionths / ALL_MILLIONTHS / CUT_MAX(slice->range.count, 1) /
           CUT_MAX(slice->partition.count, 1);
}

static bool percent_is_within(const cut_slice *inner, const cut_slice *outer) {
    bool has_partition = inner->partition.index == outer->partition.index &&
                         inner->partition.count == outer->partition.count &&
                         inner->partitioner == outer->partitioner;
    return inner->millionths <= outer->millionths &&
           cut_slice_first_place(inner) >= cut_slice_first_place(outer) &&
           range_end(inner->range) <= range_end(outer->range) &&
           (outer->partition.count == 0 || has_partition);
}

bool cut_slice_within(const cut_slice *inner, const cut_slice *outer) {
    if (!outer) return true;
    if (!cut_slice_is_list(inner)) return percent_is_within(inner ? inner : &everything, outer);
    for (size_t i = 0; i < inner->key_count; i++) {
        if (!cut_slice_holds(outer, inner->key_type, inner->keys[i])) return false;
    }
    return true;
}

cut_place cut_slice_first_place(const cut_slice *slice) {
    return slice && slice->range.count > 0
               ? (cut_place)range_start(slice->range.index, slice->range.count)
               : 0;
}

cut_place cut_slice_last_place(const cut_slice *slice) {
    if (!slice) return UINT32_MAX;
    if (!cut_slice_is_list(slice))
        return (cut_place)CUT_MIN(slice->last_hash >> 32, range_end(slice->range) - 1);
    return slice->key_count ? (cut_place)slice->places[slice->key_count - 1].integer : 0;
}

static void describe_percent(const cut_slice *slice, cut_buffer *out) {
    size_t start = out->size;
    cut_shard partition = slice->partition;
    if (slice->range.count > 0)
        cut_buffer_printf(out, "shard %u/%u", slice->range.index, slice->range.count);
    if (partition.count > 0 && partition.index == partition.count) {
        cut_buffer_add_text(out, "a group's copied nodes");
    } else if (partition.count > 0) {
        cut_buffer_printf(out, "%sa group's shard %u/%u, by %s", out->size > start ? " of " : "",
                          partition.index, partition.count,
                          cut_partitioner_names[slice->partitioner]);
    }
    if (out->size == start || slice->millionths < ALL_MILLIONTHS)
        cut_buffer_printf(out, "%s%.9g%%", out->size > start ? " of " : "",
                          (double)slice->millionths / 1e6);
}

void cut_slice_describe(const cut_slice *slice, cut_buffer *out) {
    if (!slice) {
        cut_buffer_printf(out, "all entities");
    } else if (cut_slice_is_list(slice)) {
        cut_buffer_printf(out, "%zu key%s", slice->key_count, slice->key_count == 1 ? "" : "s");
    } else {
        describe_percent(slice, out);
    }
}

cut_bytes cut_text_of_key(cut_type type, cut_cell key, cut_arena *arena) {
    if (type == CUT_STRING) return cut_bytes_of_string(key.string);
    char room[CUT_VALUE_TEXT_BYTES];
    size_t size = cut_value_format(type, key, room);
    return (cut_bytes){cut_arena_copy(arena, room, size), size};
}
