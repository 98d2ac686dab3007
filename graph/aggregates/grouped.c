/* A state's bytes are an entry for each key, in their order: the key, its state as it is stored,
 * and that state's heap as a string. */
#include "graph/aggregates/grouped.h"

#include "base/list.h"
#include "base/map.h"
#include "graph/aggregates/state.h"
#include "graph/pair.h"
#include "graph/plan.h"

/* The field: how many keys it has. Past the limit it keeps none of them. */
enum { KEY_COUNT = 1 };

cut_keyed_values cut_split_pairs(const cut_aggregate *aggregate, const cut_column *pairs,
                                 size_t first, size_t end, size_t extra, cut_arena *arena) {
    const cut_expression *argument = aggregate->inner->argument;
    cut_keyed_values split = {
        cut_column_of_nulls(arena, CUT_NO_COLUMN,
                            argument ? cut_expression_type(argument) : CUT_INT, end - first),
        cut_column_of_nulls(arena, CUT_NO_COLUMN, cut_type_key_of(aggregate->type),
                            end - first + extra)};
    for (size_t i = 0; i < end - first; i++) {
        if (cut_is_null(pairs, first + i)) continue;
        cut_pair pair = cut_pair_of(pairs->cells[first + i]);
        if (split.keys.type == CUT_FLOAT) pair.second.cell.real += 0.0;
        split.values.cells[i] = pair.first.cell;
        split.values.nulls[i] = pair.first.is_null;
        split.keys.cells[i] = pair.second.cell;
        split.keys.nulls[i] = 0;
    }
    return split;
}

cut_key_groups cut_sort_by_keys(const cut_column *keys, size_t first, size_t rows, size_t extra,
                                cut_arena *arena) {
    cut_key_groups groups = {cut_rank_values(keys, first, first + rows + extra, arena),
                             CUT_ARRAY(arena, uint32_t, rows), NULL};
    const uint32_t *ranks = groups.keys.ranks;
    /* Each count is first put two places on, so that filling in leaves the starts in theirs. */
    groups.starts = CUT_ZEROED(arena, uint32_t, groups.keys.count + 2);
    for (size_t row = 0; row < rows; row++) {
        if (ranks[row] != CUT_NO_ROW) groups.starts[ranks[row] + 2]++;
    }
    for (size_t i = 0; i < groups.keys.count; i++) groups.starts[i + 2] += groups.starts[i + 1];
    for (uint32_t row = 0; row < rows; row++) {
        if (ranks[row] != CUT_NO_ROW) groups.rows[groups.starts[ranks[row] + 1]++] = row;
    }
    return groups;
}

bool cut_has_too_many_groups(const cut_aggregate_state *state) {
    return state->count > 0 && state->fields[KEY_COUNT].integer > CUT_LONGEST_LIST;
}

cut_status cut_refuse_too_many_groups(const cut_aggregate *aggregate, cut_error *err) {
    return CUT_FAIL(err, CUT_BAD_DATA,
                    "%s: the map would have over %d keys, the limit; choose a `by` with fewer "
                    "values, or a shorter window",
                    aggregate->where, CUT_LONGEST_LIST);
}

/* False if the entry is cut off. */
static bool take_item(const cut_string *bytes, cut_type type, size_t *offset, cut_cell *item) {
    size_t least_bytes = type == CUT_STRING ? sizeof(cut_string) : sizeof *item;
    return *offset + least_bytes <= bytes->size && cut_list_next(bytes, type, offset, item) &&
           *offset <= bytes->size;
}

bool cut_next_group(const cut_aggregate_state *state, size_t *offset, cut_cell *key,
                    cut_aggregate_state *inner) {
    const cut_aggregate *aggregate = state->aggregate;
    if (state->count == 0 ||
        !take_item(state->bytes, cut_type_key_of(aggregate->type), offset, key))
        return false;
    size_t state_offset = *offset;
    *offset += CUT_ENCODED_STATE_BYTES;
    *inner = (cut_aggregate_state){aggregate->inner, .cut_us = state->cut_us};
    cut_cell heap;
    return take_item(state->bytes, CUT_STRING, offset, &heap) &&
           cut_aggregate_state_decode(state->bytes->bytes + state_offset,
                                      cut_bytes_of_string(heap.string), inner);
}

/* A state as it is made. Zeroed, it has no keys. */
typedef struct {
    cut_buffer entries, heap;
    int64_t count;
} group_writer;

static void write_group(group_writer *writer, cut_type key_type, cut_cell key,
                        const cut_aggregate_state *inner) {
    cut_buffer *out = &writer->entries;
    size_t key_bytes = cut_item_bytes(key_type, key);
    cut_item_write(key_type, key, cut_buffer_room(out, key_bytes));
    out->size += key_bytes;
    writer->heap.size = 0;
    cut_aggregate_state_encode(inner, out, &writer->heap);
    cut_buffer_add(out, &(uint32_t){(uint32_t)writer->heap.size}, sizeof(cut_string));
    cut_buffer_add(out, writer->heap.bytes, writer->heap.size);
    writer->count++;
}

static void end_writing(group_writer *writer, cut_aggregate_state *state) {
    size_t size = writer->count > CUT_LONGEST_LIST ? 0 : writer->entries.size;
    memcpy(cut_aggregate_state_resize(state, size), cut_buffer_text(&writer->entries), size);
    state->fields[KEY_COUNT].integer = CUT_MIN(writer->count, CUT_LONGEST_LIST + 1);
    cut_buffer_free(&writer->entries);
    cut_buffer_free(&writer->heap);
}

/* The columns that give the rows their places (row_place.h), in the order of the groups. */
static cut_batch gather_places(const cut_value_range *range, const cut_key_groups *groups,
                               cut_arena *arena) {
    cut_column_id ids[] = {CUT_COLUMN_STREAM, CUT_COLUMN_POSITION, range->time};
    cut_batch places =
        cut_batch_project(range->rows, ids, range->time == CUT_NO_COLUMN ? 2 : 3, arena);
    places = cut_batch_slice(&places, range->first, range->end - range->first, arena);
    return cut_batch_gather(&places, groups->rows, groups->starts[groups->keys.count], arena);
}

static void add(cut_aggregate_state *state, const cut_value_range *range) {
    const cut_aggregate *inner = state->aggregate->inner;
    cut_arena arena = {0};
    cut_keyed_values split =
        cut_split_pairs(state->aggregate, range->values, range->first, range->end, 0, &arena);
    cut_key_groups groups = cut_sort_by_keys(&split.keys, 0, range->end - range->first, 0, &arena);
    cut_column values =
        cut_column_gather(&split.values, groups.rows, groups.starts[groups.keys.count], &arena);
    cut_batch places = range->rows ? gather_places(range, &groups, &arena) : (cut_batch){0};
    group_writer writer = {0};
    for (size_t i = 0; i < groups.keys.count; i++) {
        cut_aggregate_state own = {.aggregate = inner};
        cut_aggregate_state_add(&own,
                                &(cut_value_range){inner->argument ? &values : NULL,
                                                   groups.starts[i], groups.starts[i + 1],
                                                   range->rows ? &places : NULL, range->time});
        write_group(&writer, split.keys.type, groups.keys.distinct[i], &own);
        cut_aggregate_state_clear(&own, 0);
    }
    end_writing(&writer, state);
    cut_arena_free(&arena);
}

typedef struct {
    const cut_aggregate_state *whole;
    size_t offset;
    bool has_group;
    cut_cell key;
    cut_aggregate_state inner;
} group_reader;

static void advance(group_reader *reader) {
    reader->has_group =
        cut_next_group(reader->whole, &reader->offset, &reader->key, &reader->inner);
}

static void merge(cut_aggregate_state *into, const cut_aggregate_state *from) {
    cut_type key_type = cut_type_key_of(into->aggregate->type);
    group_writer writer = {0};
    if (cut_has_too_many_groups(into) || cut_has_too_many_groups(from))
        writer.count = CUT_LONGEST_LIST + 1;
    group_reader held = {.whole = into};
    group_reader added = {.whole = from};
    cut_aggregate_state both = {into->aggregate->inner, into->stream_ranks, .count = 0};
    for (advance(&held), advance(&added); held.has_group || added.has_group;) {
        int order = !added.has_group  ? -1
                    : !held.has_group ? 1
                                      : cut_cell_compare(key_type, held.key, added.key);
        const group_reader *first = order <= 0 ? &held : &added;
        cut_aggregate_state_copy(&both, &first->inner);
        if (order == 0) cut_aggregate_state_merge(&both, &added.inner);
        write_group(&writer, key_type, first->key, &both);
        if (order <= 0) advance(&held);
        if (order >= 0) advance(&added);
    }
    cut_aggregate_state_clear(&both, 0);
    end_writing(&writer, into);
}

static bool decode(cut_aggregate_state *state, cut_bytes heap) {
    if (!cut_decode_state_bytes(state, heap)) return false;
    if (cut_has_too_many_groups(state)) return state->bytes->size == 0;
    group_reader reader = {.whole = state};
    int64_t count = 0;
    for (advance(&reader); reader.has_group; advance(&reader)) count++;
    return count == state->fields[KEY_COUNT].integer && reader.offset == state->bytes->size;
}

static cut_status finish(const cut_aggregate_state *state, cut_column *out, size_t row,
                         cut_arena *arena, cut_error *err) {
    const cut_aggregate *aggregate = state->aggregate;
    if (cut_has_too_many_groups(state)) return cut_refuse_too_many_groups(aggregate, err);
    size_t count = state->count > 0 ? (size_t)state->fields[KEY_COUNT].integer : 0;
    cut_arena scratch = {0};
    cut_flat_maps flat = {
        (uint32_t[]){0, (uint32_t)count},
        cut_column_new(&scratch, CUT_NO_COLUMN, cut_type_key_of(aggregate->type), count),
        cut_column_of_nulls(&scratch, CUT_NO_COLUMN, aggregate->inner->type, count)};
    group_reader reader = {.whole = state};
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < count; i++) {
        advance(&reader);
        flat.keys.cells[i] = reader.key;
        status = cut_aggregate_state_finish(&reader.inner, &flat.values, i, &scratch, err);
    }
    out->nulls[row] = 0;
    if (status == CUT_OK) out->cells[row].string = cut_flat_map_at(&flat, 0, arena);
    cut_arena_free(&scratch);
    return status;
}

static const cut_state_type groups = {20, add, merge, NULL, cut_encode_state_bytes, decode};

cut_aggregate cut_aggregate_by(const cut_aggregate *inner, const cut_expression *pairs,
                               cut_type key_type) {
    static const cut_aggregate_function mergeable = {
        .name = "by", .form = CUT_WITH_RANK, .mergeable = {.state = &groups, .finish_map = finish}};
    static const cut_aggregate_function exact = {.name = "by", .form = CUT_WITH_RANK};
    return (cut_aggregate){.function = cut_aggregate_merges(inner) ? &mergeable : &exact,
                           .argument = pairs,
                           .window_us = inner->window_us,
                           .type = cut_type_map_of(key_type, inner->type),
                           .where = inner->where,
                           .inner = inner};
}
