#include "engine/output/arrow_memory.h"

enum { MOST_SPARES = 32, LARGEST_SPARE_BYTES = 2 << 20 };

struct cut_arrow_pool {
    _Atomic(cut_arrow_memory *) spares[MOST_SPARES];
    atomic_size_t holders;
    atomic_bool is_closed;
};

cut_arrow_pool *cut_arrow_pool_new(void) {
    cut_arrow_pool *pool = cut_alloc(1, sizeof *pool);
    pool->holders = 1;
    return pool;
}

static cut_arrow_memory *take_spare(cut_arrow_pool *pool) {
    cut_arrow_memory *spare = NULL;
    for (size_t i = 0; !spare && i < MOST_SPARES; i++) {
        if (pool->spares[i]) spare = atomic_exchange(&pool->spares[i], NULL);
    }
    return spare;
}

static bool keep_spare(cut_arrow_pool *pool, cut_arrow_memory *memory) {
    if (pool->is_closed || memory->pieces.capacity > LARGEST_SPARE_BYTES) return false;
    for (size_t i = 0; i < MOST_SPARES; i++) {
        cut_arrow_memory *none = NULL;
        if (atomic_compare_exchange_strong(&pool->spares[i], &none, memory)) return true;
    }
    return false;
}

static void free_memory(cut_arrow_memory *memory) {
    cut_buffer_free(&memory->pieces);
    cut_arena_free(&memory->arrays);
    free(memory);
}

static void free_spares(cut_arrow_pool *pool) {
    for (cut_arrow_memory *spare = NULL; (spare = take_spare(pool));) free_memory(spare);
}

static void release_pool(cut_arrow_pool *pool) {
    if (--pool->holders > 0) return;
    free_spares(pool);
    free(pool);
}

cut_arrow_memory *cut_arrow_pool_take(cut_arrow_pool *pool, cut_buffer *pieces) {
    cut_arrow_memory *memory = take_spare(pool);
    if (!memory) memory = cut_alloc(1, sizeof *memory);
    cut_buffer emptied = memory->pieces;
    emptied.size = 0;
    memory->pieces = *pieces;
    *pieces = emptied;
    cut_arena_reset(&memory->arrays);
    memory->holders = 1;
    memory->pool = pool;
    pool->holders++;
    return memory;
}

void cut_arrow_pool_close(cut_arrow_pool *pool) {
    pool->is_closed = true;
    free_spares(pool);
    release_pool(pool);
}

void cut_arrow_memory_release(cut_arrow_memory *memory) {
    if (--memory->holders > 0) return;
    cut_arrow_pool *pool = memory->pool;
    if (!keep_spare(pool, memory)) free_memory(memory);
    release_pool(pool);
}
