/* base/string_pool.h: copies strings into an arena. A short one that came lately is not copied
 * again, which also lets later steps tell by its pointer that it is the same. */
#ifndef CUT_BASE_STRING_POOL_H
#define CUT_BASE_STRING_POOL_H

#include "base/buffer.h"
#include "base/value.h"

enum { CUT_STRING_POOL_SLOT_BITS = 8 };

/* Start with only the arena filled in, and start again when that is reset. */
typedef struct {
    cut_arena *arena;
    struct cut_pooled_string {
        uint64_t start, ending; /* Its first and last bytes, which are all of a short one's. */
        const cut_string *string;
    } recent[1 << CUT_STRING_POOL_SLOT_BITS];
} cut_string_pool;

const cut_string *cut_string_pool_add(cut_string_pool *pool, cut_bytes text);
/* NULL if the text is not UTF-8. For a pool that takes only such text. */
const cut_string *cut_string_pool_add_utf8(cut_string_pool *pool, cut_bytes text);

#endif
