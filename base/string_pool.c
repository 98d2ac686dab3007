#include "base/string_pool.h"

#include "base/value_text.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { LONGEST_REMEMBERED = 32 };

static inline const cut_string *add(cut_string_pool *pool, cut_bytes text, bool must_be_utf8) {
    const cut_string *unkept = NULL;
    const cut_string **slot =
        text.size == 0 || text.size > LONGEST_REMEMBERED
            ? &unkept
            : &pool->recent[XXH3_64bits(text.bytes, text.size) % CUT_STRING_POOL_SLOTS];
    if (*slot && (*slot)->size == text.size && memcmp((*slot)->bytes, text.bytes, text.size) == 0)
        return *slot;
    if (must_be_utf8 && !cut_bytes_are_utf8(text)) return NULL;
    return *slot = cut_string_new(pool->arena, text.bytes, text.size);
}

const cut_string *cut_string_pool_add(cut_string_pool *pool, cut_bytes text) {
    return add(pool, text, false);
}

const cut_string *cut_string_pool_add_utf8(cut_string_pool *pool, cut_bytes text) {
    return add(pool, text, true);
}
