#include "base/string_pool.h"

#include "base/value_text.h"

/* Long enough for a UUID, since a few keys often have most of the rows. */
enum { LONGEST_REMEMBERED = 40, BYTES_IN_ENDS = 2 * sizeof(uint64_t) };

static inline struct cut_pooled_string read_ends(cut_bytes text) {
    struct cut_pooled_string ends = {0};
    if (text.size >= sizeof(uint64_t)) {
        memcpy(&ends.start, text.bytes, sizeof(uint64_t));
        memcpy(&ends.ending, text.bytes + text.size - sizeof(uint64_t), sizeof(uint64_t));
    } else if (text.size >= sizeof(uint32_t)) {
        uint32_t start = 0;
        uint32_t ending = 0;
        memcpy(&start, text.bytes, sizeof start);
        memcpy(&ending, text.bytes + text.size - sizeof ending, sizeof ending);
        ends = (struct cut_pooled_string){start, ending, NULL};
    } else if (text.size > 0) {
        ends.start = (uint8_t)text.bytes[0] | (unsigned)(uint8_t)text.bytes[text.size / 2] << 8;
        ends.ending = (uint8_t)text.bytes[text.size - 1];
    }
    return ends;
}

static inline bool holds(const struct cut_pooled_string *slot, struct cut_pooled_string ends,
                         cut_bytes text) {
    return slot->start == ends.start && slot->ending == ends.ending && slot->string &&
           slot->string->size == text.size &&
           (text.size <= BYTES_IN_ENDS || memcmp(slot->string->bytes, text.bytes, text.size) == 0);
}

static inline const cut_string *add(cut_string_pool *pool, cut_bytes text, bool must_be_utf8) {
    struct cut_pooled_string ends = read_ends(text);
    cut_cell mixed = {
        .integer = (int64_t)(ends.start + ends.ending * UINT64_C(0xC2B2AE3D27D4EB4F) + text.size)};
    struct cut_pooled_string *slot = &pool->recent[cut_cell_slot(mixed, CUT_STRING_POOL_SLOT_BITS)];
    if (holds(slot, ends, text)) return slot->string;
    if (must_be_utf8 && !cut_bytes_are_utf8(text)) return NULL;
    ends.string = cut_string_new(pool->arena, text.bytes, text.size);
    if (text.size <= LONGEST_REMEMBERED) *slot = ends;
    return ends.string;
}

const cut_string *cut_string_pool_add(cut_string_pool *pool, cut_bytes text) {
    return add(pool, text, false);
}

const cut_string *cut_string_pool_add_utf8(cut_string_pool *pool, cut_bytes text) {
    return add(pool, text, true);
}
