/* engine/output/arrow_memory.h: the memory that Arrow arrays point into. When a consumer releases
 * them, it is used again for later rows, since fresh pages cost more than filling them does.
 * Arrays may be released on any thread, also after their stream, or in a forked process, so this
 * takes no lock. */
#ifndef CUT_ENGINE_OUTPUT_ARROW_MEMORY_H
#define CUT_ENGINE_OUTPUT_ARROW_MEMORY_H

#include "base/arena.h"
#include "base/buffer.h"

#include <stdatomic.h>

typedef struct cut_arrow_pool cut_arrow_pool;

typedef struct {
    cut_buffer pieces; /* See arrow_batch.h. */
    cut_arena arrays;
    atomic_size_t holders;
    cut_arrow_pool *pool;
} cut_arrow_memory;

cut_arrow_pool *cut_arrow_pool_new(void);
/* Takes the buffer, and leaves an empty one in its place. The caller is the one holder. */
cut_arrow_memory *cut_arrow_pool_take(cut_arrow_pool *pool, cut_buffer *pieces);
void cut_arrow_pool_close(cut_arrow_pool *pool); /* It is freed once none of its memory is held. */

void cut_arrow_memory_release(cut_arrow_memory *memory);

#endif
