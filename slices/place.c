#include "slices/place.h"

#include "base/number_text.h"
#include "base/number_text_digits.h"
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

/* As cut_int_format, but inline for the keys of up to eight digits, which are most. */
static inline size_t write_key(int64_t key, char *out) {
    if ((uint64_t)key >= CUT_EIGHT_DIGITS) return cut_int_format(key, out);
    return (size_t)(cut_put_leading_digits((uint32_t)key, out) - out);
}

/* Hashing a text at once would wait for its bytes to be stored, so several are written first. */
static void place_ints(const cut_cell *keys, size_t rows, cut_cell *restrict out) {
    enum { AT_ONCE = 64 };
    char texts[AT_ONCE][CUT_VALUE_TEXT_BYTES];
    size_t sizes[AT_ONCE];
    for (size_t first = 0; first < rows; first += AT_ONCE) {
        size_t count = CUT_MIN(AT_ONCE, rows - first);
        for (size_t i = 0; i < count; i++) sizes[i] = write_key(keys[first + i].integer, texts[i]);
        for (size_t i = 0; i < count; i++) {
            CUT_ASSERT(sizes[i] <= sizeof texts[i]);
            out[first + i].integer = (int64_t)(XXH3_64bits(texts[i], sizes[i]) >> 32);
        }
    }
}

cut_column cut_key_places(const cut_column *keys, size_t rows, cut_column_id id, cut_arena *arena) {
    cut_column places = cut_column_new(arena, id, CUT_INT, rows);
    bool are_ints = keys->type == CUT_INT;
    if (are_ints) place_ints(keys->cells, rows, places.cells);
    for (size_t row = 0; (!are_ints || keys->nulls) && row < rows; row++) {
        if (cut_is_null(keys, row)) {
            places.cells[row].integer = 0;
        } else if (!are_ints) {
            places.cells[row].integer = cut_key_place(keys->type, keys->cells[row]);
        }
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
