#include "slices/place.h"

#include "base/number_text.h"
#include "base/value_text.h"

#include <librdkafka/rdkafka.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t cut_key_hash(cut_type type, cut_cell key) {
    if (type == CUT_STRING) return XXH3_64bits(key.string->bytes, key.string->size);
    char text[CUT_VALUE_TEXT_BYTES];
    size_t size =
        type == CUT_INT ? cut_int_format(key.integer, text) : cut_value_format(type, key, text);
    CUT_ASSERT(size <= sizeof text);
    return XXH3_64bits(text, size);
}

cut_column cut_key_places(const cut_column *keys, size_t rows, cut_column_id id, cut_arena *arena) {
    cut_column places = cut_column_new(arena, id, CUT_INT, rows);
    for (size_t row = 0; row < rows; row++) {
        bool is_null = cut_is_null(keys, row);
        places.cells[row].integer = is_null ? 0 : cut_key_place(keys->type, keys->cells[row]);
    }
    return places;
}

uint32_t cut_key_partition(cut_partitioner partitioner, uint32_t count, cut_type type,
                           cut_cell key) {
    char room[CUT_VALUE_TEXT_BYTES];
    cut_bytes text = cut_value_text(type, key, room);
    return (uint32_t)(partitioner == CUT_MURMUR2 ? rd_kafka_msg_partitioner_murmur2
                                                 : rd_kafka_msg_partitioner_consistent)(
        NULL, text.bytes, text.size, (int32_t)count, NULL, NULL);
}
