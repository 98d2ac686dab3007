#include "graph/aggregates/grouped_ranges.h"

#include "base/map.h"
#include "graph/aggregates/changes.h"
#include "graph/aggregates/grouped.h"
#include "graph/aggregates/ranges.h"

static cut_flat_maps new_maps(const cut_aggregate *aggregate, uint32_t *starts, size_t entries,
                              cut_arena *arena) {
    return (cut_flat_maps){
        starts, cut_column_new(arena, CUT_NO_COLUMN, cut_type_key_of(aggregate->type), entries),
        cut_column_of_nulls(arena, CUT_NO_COLUMN, aggregate->inner->type, entries)};
}

static cut_status set_maps(const cut_flat_maps *maps, size_t count, cut_column *out,
                           cut_arena *arena) {
    for (size_t i = 0; i < count; i++) {
        out->cells[i].string = cut_flat_map_at(maps, i, arena);
        out->nulls[i] = 0;
        if (!cut_arena_has_room(arena, 0)) return CUT_NO_ROOM;
    }
    return CUT_OK;
}

/* For a few ranges, whose rows are all copied. Each key of each becomes a range of the copies. */
static cut_status copy_ranges(const cut_aggregate *aggregate, const cut_column *pairs,
                              const cut_ranges *ranges, size_t rows, cut_column *out,
                              cut_arena *arena, cut_error *err) {
    const cut_aggregate *inner = aggregate->inner;
    cut_arena scratch = {0};
    cut_arena of_range = {0};
    cut_flat_maps maps =
        new_maps(aggregate, CUT_ZEROED(&scratch, uint32_t, ranges->count + 1), rows, &scratch);
    cut_column values =
        cut_column_of_nulls(&scratch, CUT_NO_COLUMN,
                            inner->argument ? cut_expression_type(inner->argument) : CUT_INT, rows);
    uint32_t *bounds = CUT_ZEROED(&scratch, uint32_t, rows + 1);
    cut_cell *cuts = CUT_ARRAY(&scratch, cut_cell, rows);
    uint32_t entries = 0;
    cut_status status = CUT_OK;
    for (size_t i = 0; i < ranges->count; maps.starts[++i] = entries) {
        cut_arena_reset(&of_range);
        size_t count = ranges->end[i] - ranges->first[i];
        cut_keyed_values split =
            cut_split_pairs(aggregate, pairs, ranges->first[i], ranges->end[i], 0, &of_range);
        cut_key_groups groups = cut_sort_by_keys(&split.keys, 0, count, 0, &of_range);
        if (groups.keys.count > CUT_LONGEST_LIST)
            status = cut_refuse_too_many_groups(aggregate, err);
        uint32_t copied = bounds[entries];
        for (size_t row = 0; row < groups.starts[groups.keys.count]; row++) {
            values.cells[copied + row] = split.values.cells[groups.rows[row]];
            values.nulls[copied + row] = split.values.nulls[groups.rows[row]];
        }
        for (size_t key = 0; key < groups.keys.count; key++) {
            maps.keys.cells[entries] = groups.keys.distinct[key];
            cuts[entries] = ranges->cuts[i];
            bounds[++entries] = copied + groups.starts[key + 1];
        }
    }
    cut_ranges of_keys = {bounds, bounds + 1, entries, .cuts = cuts};
    if (status == CUT_OK)
        status = cut_aggregate_ranges(inner, inner->argument ? &values : NULL, &of_keys,
                                      &maps.values, &scratch, err);
    if (status == CUT_OK) status = set_maps(&maps, ranges->count, out, arena);
    cut_arena_free(&of_range);
    cut_arena_free(&scratch);
    return status;
}

static cut_status one_by_one(const cut_aggregate *aggregate, const cut_column *pairs,
                             const cut_ranges *ranges, cut_column *out, cut_arena *arena,
                             cut_error *err) {
    enum { ENOUGH_ROWS = 8192 };
    cut_status status = CUT_OK;
    for (size_t start = 0, stop = 0; status == CUT_OK && start < ranges->count; start = stop) {
        size_t rows = 0;
        for (; stop < ranges->count && rows < ENOUGH_ROWS; stop++)
            rows += ranges->end[stop] - ranges->first[stop];
        cut_ranges some = {ranges->first + start, ranges->end + start, stop - start,
                           .cuts = ranges->cuts + start};
        cut_column part = {out->id, out->type, out->cells + start, out->nulls + start};
        status = copy_ranges(aggregate, pairs, &some, rows, &part, arena, err);
    }
    return status;
}

/* Ranges with changes. Each key follows its own share of those, in the ranges that it is in. */
typedef struct {
    const cut_aggregate *aggregate;
    const cut_ranges *ranges;
    cut_key_groups groups;
    cut_column values;                /* In the order of the groups. */
    cut_aggregate_state *gap_by_rank; /* With no aggregate, the key is not in the gap. */
    /* The changes by key: each one's range, and its row among `values`. */
    uint32_t *change_starts, *change_ranges, *change_rows;
    uint8_t *is_in; /* For each of those rows. */
    cut_flat_maps maps;
    size_t value_bytes;     /* Of the strings and lists in those. */
    uint32_t *next_entries; /* For each range, where its next key goes in the maps. */
    cut_arena arena;
} following;

static void sort_rows(following *at, const cut_column *pairs) {
    const cut_ranges *ranges = at->ranges;
    size_t rows = ranges->changes.end_row - ranges->changes.first_row;
    size_t most_in_gap = ranges->gap ? CUT_MIN((size_t)ranges->gap->count, CUT_LONGEST_LIST) : 0;
    cut_keyed_values split = cut_split_pairs(at->aggregate, pairs, ranges->changes.first_row,
                                             ranges->changes.end_row, most_in_gap + 1, &at->arena);
    cut_aggregate_state *states = CUT_ARRAY(&at->arena, cut_aggregate_state, most_in_gap + 1);
    size_t in_gap = 0;
    for (size_t offset = 0;
         in_gap < most_in_gap &&
         cut_next_group(ranges->gap, &offset, &split.keys.cells[rows + in_gap], &states[in_gap]);)
        split.keys.nulls[rows + in_gap++] = 0;
    at->groups = cut_sort_by_keys(&split.keys, 0, rows, in_gap, &at->arena);
    size_t keys = at->groups.keys.count;
    at->values =
        cut_column_gather(&split.values, at->groups.rows, at->groups.starts[keys], &at->arena);
    at->gap_by_rank = CUT_ZEROED(&at->arena, cut_aggregate_state, keys);
    for (size_t i = 0; i < in_gap; i++)
        at->gap_by_rank[at->groups.keys.ranks[rows + i]] = states[i];
}

static void sort_changes(following *at) {
    cut_range_changes changes = at->ranges->changes;
    const uint32_t *ranks = at->groups.keys.ranks;
    size_t keys = at->groups.keys.count;
    size_t count = changes.starts[at->ranges->count];
    uint32_t *sorted_rows = CUT_ARRAY(&at->arena, uint32_t, changes.end_row - changes.first_row);
    for (uint32_t i = 0; i < at->groups.starts[keys]; i++) sorted_rows[at->groups.rows[i]] = i;
    uint32_t *starts = at->change_starts = CUT_ZEROED(&at->arena, uint32_t, keys + 2);
    for (size_t change = 0; change < count; change++) {
        uint32_t rank = ranks[changes.rows[change] - changes.first_row];
        if (rank != CUT_NO_ROW) starts[rank + 2]++;
    }
    for (size_t i = 0; i < keys; i++) starts[i + 2] += starts[i + 1];
    at->change_ranges = CUT_ARRAY(&at->arena, uint32_t, count);
    at->change_rows = CUT_ARRAY(&at->arena, uint32_t, count);
    for (uint32_t change = 0, range = 0; change < count; change++) {
        while (changes.starts[range + 1] <= change) range++;
        size_t row = changes.rows[change] - changes.first_row;
        if (ranks[row] == CUT_NO_ROW) continue;
        size_t place = starts[ranks[row] + 1]++;
        at->change_ranges[place] = range;
        at->change_rows[place] = sorted_rows[row];
    }
    at->is_in = cut_arena_alloc(&at->arena, at->groups.starts[keys]);
}

/* Lists the ranges that a key is in, and for each where its changes end. Returns their count. */
static size_t list_ranges(const following *at, size_t key, uint32_t *listed, uint32_t *ends) {
    memset(at->is_in + at->groups.starts[key], 0,
           at->groups.starts[key + 1] - at->groups.starts[key]);
    int64_t rows = at->gap_by_rank[key].aggregate != NULL;
    size_t count = 0;
    uint32_t change = at->change_starts[key];
    uint32_t end = at->change_starts[key + 1];
    for (uint32_t range = 0; range < at->ranges->count && (rows > 0 || change < end); range++) {
        if (rows == 0) range = at->change_ranges[change];
        for (; change < end && at->change_ranges[change] == range; change++)
            rows += (at->is_in[at->change_rows[change]] ^= 1) ? 1 : -1;
        if (rows == 0) continue;
        listed[count] = range;
        ends[count++] = change - at->change_starts[key];
    }
    return count;
}

static cut_status follow_key(following *at, size_t key, const uint32_t *listed,
                             const uint32_t *starts, size_t count, cut_arena *scratch,
                             cut_error *err) {
    const cut_aggregate *inner = at->aggregate->inner;
    const cut_ranges *all = at->ranges;
    cut_cell *cuts = CUT_ARRAY(scratch, cut_cell, count);
    for (size_t i = 0; i < count; i++) cuts[i] = all->cuts[listed[i]];
    cut_ranges own = {.count = count,
                      .cuts = cuts,
                      .changes = {at->change_rows + at->change_starts[key], starts,
                                  at->groups.starts[key], at->groups.starts[key + 1]},
                      .gap = at->gap_by_rank[key].count > 0 ? &at->gap_by_rank[key] : NULL,
                      .gap_row = at->groups.starts[key]};
    while (own.gap && own.gap_row < own.changes.end_row &&
           all->changes.first_row + at->groups.rows[own.gap_row] < all->gap_row)
        own.gap_row++;
    cut_column results = cut_column_of_nulls(scratch, CUT_NO_COLUMN, inner->type, count);
    cut_status status = cut_aggregate_ranges(inner, inner->argument ? &at->values : NULL, &own,
                                             &results, scratch, err);
    for (size_t i = 0; status == CUT_OK && i < count; i++) {
        size_t entry = at->next_entries[listed[i]]++;
        at->maps.keys.cells[entry] = at->groups.keys.distinct[key];
        at->maps.values.cells[entry] = cut_cell_copy(inner->type, results.cells[i], &at->arena);
        at->maps.values.nulls[entry] = results.nulls[i];
        if (cut_type_has_bytes(inner->type) && !results.nulls[i] &&
            !cut_arena_has_room(scratch, at->value_bytes += results.cells[i].string->size))
            status = CUT_NO_ROOM;
    }
    return status;
}

/* listed and ends have room for each range. */
static cut_status make_room_for_maps(following *at, uint32_t *listed, uint32_t *ends,
                                     const cut_arena *results, cut_error *err) {
    size_t ranges = at->ranges->count;
    uint32_t *starts = CUT_ZEROED(&at->arena, uint32_t, ranges + 1);
    for (size_t key = 0, entries = 0; key < at->groups.keys.count; key++) {
        for (size_t i = list_ranges(at, key, listed, ends); i-- > 0;) {
            if (!cut_arena_has_room(results, ++entries * 2 * sizeof(cut_cell))) return CUT_NO_ROOM;
            if (++starts[listed[i] + 1] > CUT_LONGEST_LIST)
                return cut_refuse_too_many_groups(at->aggregate, err);
        }
    }
    for (size_t i = 0; i < ranges; i++) starts[i + 1] += starts[i];
    at->next_entries =
        memcpy(CUT_ARRAY(&at->arena, uint32_t, ranges), starts, ranges * sizeof *starts);
    at->maps = new_maps(at->aggregate, starts, starts[ranges], &at->arena);
    return CUT_OK;
}

static cut_status follow(const cut_aggregate *aggregate, const cut_column *pairs,
                         const cut_ranges *ranges, cut_column *out, cut_arena *arena,
                         cut_error *err) {
    if (ranges->gap && cut_has_too_many_groups(ranges->gap))
        return cut_refuse_too_many_groups(aggregate, err);
    following at = {.aggregate = aggregate, .ranges = ranges};
    sort_rows(&at, pairs);
    sort_changes(&at);
    uint32_t *listed = CUT_ARRAY(&at.arena, uint32_t, ranges->count);
    uint32_t *starts = CUT_ZEROED(&at.arena, uint32_t, ranges->count + 1);
    cut_status status = make_room_for_maps(&at, listed, starts + 1, arena, err);
    cut_arena scratch = {.most_bytes = arena->most_bytes};
    for (size_t key = 0; status == CUT_OK && key < at.groups.keys.count; key++) {
        cut_arena_reset(&scratch);
        size_t count = list_ranges(&at, key, listed, starts + 1);
        if (count > 0) status = follow_key(&at, key, listed, starts, count, &scratch, err);
    }
    if (status == CUT_OK) status = set_maps(&at.maps, ranges->count, out, arena);
    cut_arena_free(&scratch);
    cut_arena_free(&at.arena);
    return status;
}

cut_status cut_grouped_ranges(const cut_aggregate *aggregate, const cut_column *pairs,
                              cut_ranges *ranges, cut_column *out, cut_arena *arena,
                              cut_error *err) {
    return cut_ranges_follow_or_not((cut_ranges_methods){one_by_one, follow}, aggregate, pairs,
                                    ranges, out, arena, err);
}
