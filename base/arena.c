#include "base/arena.h"

#include "base/memory.h"

#include <sanitizer/asan_interface.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { SMALLEST_BLOCK_BYTES = 2048, LARGEST_GROWTH_BYTES = 1 << 20 };

struct cut_arena_block {
    cut_arena_block *next;
    size_t size_bytes;
    char bytes[];
};

/* Spares that are too small are dropped, so what an arena keeps stays near its largest use. */
static cut_arena_block *take_spare(cut_arena *arena, size_t bytes) {
    while (arena->spare) {
        cut_arena_block *block = arena->spare;
        arena->spare = block->next;
        if (block->size_bytes >= bytes) return block;
        free(block);
    }
    return NULL;
}

static void add_block(cut_arena *arena, size_t bytes) {
    cut_arena_block *block = take_spare(arena, bytes);
    if (!block) {
        size_t growth = CUT_MIN(arena->used_bytes + SMALLEST_BLOCK_BYTES, LARGEST_GROWTH_BYTES);
        size_t size_bytes = CUT_MAX(bytes, growth);
        block = cut_resize(NULL, 1, sizeof *block + size_bytes);
        block->size_bytes = size_bytes;
        ASAN_POISON_MEMORY_REGION(block->bytes, size_bytes);
    }
    block->next = arena->full;
    arena->full = block;
    arena->next = block->bytes;
    arena->room_bytes = block->size_bytes;
}

void *cut_arena_alloc(cut_arena *arena, size_t bytes) {
    size_t padded = (bytes + 7) & ~(size_t)7;
    if (padded > arena->room_bytes || !arena->next) add_block(arena, padded);
    char *memory = arena->next;
    arena->next += padded;
    arena->room_bytes -= padded;
    arena->used_bytes += padded;
    ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
    return memory;
}

void *cut_arena_zeroed(cut_arena *arena, size_t bytes) {
    return memset(cut_arena_alloc(arena, bytes), 0, bytes);
}

char *cut_arena_copy(cut_arena *arena, const void *bytes, size_t size) {
    char *copy = cut_arena_alloc(arena, size + 1);
    if (size > 0) memcpy(copy, bytes, size);
    copy[size] = '\0';
    return copy;
}

char *cut_arena_printf(cut_arena *arena, const char *format, ...) {
    char usual[256];
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(usual, sizeof usual, format, arguments) + 1;
    va_end(arguments);
    char *text = cut_arena_alloc(arena, size);
    if (size <= sizeof usual) return memcpy(text, usual, size);
    va_start(arguments, format);
    (void)vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void cut_arena_reset(cut_arena *arena) {
    while (arena->full) {
        cut_arena_block *block = arena->full;
        ASAN_POISON_MEMORY_REGION(block->bytes, block->size_bytes);
        arena->full = block->next;
        block->next = arena->spare;
        arena->spare = block;
    }
    *arena = (cut_arena){.spare = arena->spare};
}

void cut_arena_free(cut_arena *arena) {
    cut_arena_reset(arena);
    while (arena->spare) free(take_spare(arena, 0));
}

void *cut_arena_grow(cut_arena *arena, void *items, size_t count, size_t *capacity, size_t size) {
    if (items && count < *capacity) return items;
    *capacity = 2 * count + 4;
    void *grown = cut_arena_alloc(arena, *capacity * size);
    return items ? memcpy(grown, items, count * size) : grown;
}
