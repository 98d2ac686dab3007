#include "state/slice_bytes.h"

#include "base/wire.h"

/* Added to the kind of a list's keys, if the numbers of its shard come before them. */
enum { LIST_HAS_SHARD = 4 };

void cut_slice_encode(const cut_slice *slice, cut_buffer *out) {
    cut_wire_add(out, (uint64_t)slice->millionths);
    uint64_t kind = slice->key_type == CUT_TIMESTAMP ? 2 : slice->key_type == CUT_STRING;
    bool is_list_of_shard = cut_slice_is_list(slice) && cut_slice_is_partition(slice);
    cut_wire_add(out, kind + (is_list_of_shard ? LIST_HAS_SHARD : 0));
    const uint64_t shards[] = {slice->range.index, slice->range.count, slice->partition.index,
                               slice->partition.count, slice->partitioner};
    if (slice->range.count + slice->partition.count > 0) cut_buffer_add(out, shards, sizeof shards);
    for (size_t i = 0; i < slice->key_count; i++) {
        cut_cell key = slice->keys[i];
        if (slice->key_type == CUT_STRING) {
            cut_wire_add_bytes(out, key.string->bytes, key.string->size);
        } else {
            cut_wire_add(out, (uint64_t)key.integer);
        }
    }
}

static cut_shard read_shard(cut_wire *wire) {
    uint64_t index = cut_wire_number(wire);
    uint64_t count = cut_wire_number(wire);
    wire->damaged |= index > count || count > CUT_MOST_SHARDS;
    return (cut_shard){(uint32_t)index, (uint32_t)count};
}

static void read_bounds(cut_wire *wire, cut_slice *slice) {
    slice->range = read_shard(wire);
    slice->partition = read_shard(wire);
    slice->partitioner = cut_wire_number(wire) ? CUT_CRC32 : CUT_MURMUR2;
}

static cut_slice *read_percent(cut_wire *wire, uint64_t millionths) {
    cut_slice *slice = NULL;
    cut_error ignored;
    cut_slice_of_percent((double)millionths / 1e6, &slice, &ignored);
    if (slice && wire->rest.size > 0) read_bounds(wire, slice);
    return slice;
}

static cut_slice *read_list(cut_wire *wire, cut_type type) {
    cut_arena arena = {0};
    CUT_LIST(cut_cell) keys = {0};
    while (wire->rest.size > 0 && !wire->damaged) {
        cut_cell key = {.integer = (int64_t)cut_wire_number(wire)};
        if (type == CUT_STRING) {
            cut_bytes text = cut_wire_take(wire, (uint64_t)key.integer);
            key.string = cut_string_new(&arena, text.bytes, text.size);
        }
        CUT_PUSH(keys, key);
    }
    cut_slice *slice = NULL;
    cut_error ignored;
    cut_slice_of_keys(type, keys.items, keys.count, &slice, &ignored);
    free(keys.items);
    cut_arena_free(&arena);
    return slice;
}

static cut_slice *read_list_of_shard(cut_wire *wire, cut_type type) {
    cut_slice bounds = {0};
    read_bounds(wire, &bounds);
    cut_slice *list = read_list(wire, type);
    if (!list) return NULL;
    list->partition = bounds.partition;
    list->partitioner = bounds.partitioner;
    return list;
}

cut_slice *cut_slice_decode(cut_bytes bytes) {
    cut_wire wire = {.rest = bytes};
    uint64_t millionths = cut_wire_number(&wire);
    uint64_t kind = cut_wire_number(&wire);
    bool is_list_of_shard = kind & LIST_HAS_SHARD;
    kind &= ~(uint64_t)LIST_HAS_SHARD;
    cut_type type = kind == 2 ? CUT_TIMESTAMP : kind ? CUT_STRING : CUT_INT;
    cut_slice *slice = millionths > 0     ? read_percent(&wire, millionths)
                       : is_list_of_shard ? read_list_of_shard(&wire, type)
                                          : read_list(&wire, type);
    if (!wire.damaged) return slice;
    cut_slice_free(slice);
    return NULL;
}
