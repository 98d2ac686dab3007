/* base/arena.h: many allocations with one lifetime. An arena belongs to one thread.
 * A reset keeps its memory for reuse, so a loop that resets stops calling malloc. */
#ifndef CUT_BASE_ARENA_H
#define CUT_BASE_ARENA_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct cut_arena_block cut_arena_block;

/* Zeroed, it is empty. */
typedef struct {
    cut_arena_block *full, *spare;
    char *next;
    size_t room_bytes;
    size_t used_bytes; /* Handed out since the last reset. */
    size_t most_bytes; /* Or 0. Only those who ask cut_arena_has_room heed it. */
} cut_arena;

static inline bool cut_arena_has_room(const cut_arena *arena, size_t bytes) {
    return arena->most_bytes == 0 || arena->used_bytes + bytes <= arena->most_bytes;
}

/* Aligned to 8 bytes, and not cleared. */
void *cut_arena_alloc(cut_arena *arena, size_t bytes) __attribute__((returns_nonnull));
void *cut_arena_zeroed(cut_arena *arena, size_t bytes) __attribute__((returns_nonnull));
#define CUT_ARRAY(arena, type, count) ((type *)cut_arena_alloc(arena, sizeof(type) * (count)))
#define CUT_ZEROED(arena, type, count) ((type *)cut_arena_zeroed(arena, sizeof(type) * (count)))

/* A copy of size bytes, with a NUL after them. */
char *cut_arena_copy(cut_arena *arena, const void *bytes, size_t size);
char *cut_arena_printf(cut_arena *arena, const char *format, ...) CUT_PRINTF(2, 3);

/* Adds to a CUT_LIST whose items live in arena. It doubles as it fills, and is never freed alone.
 */
void *cut_arena_grow(cut_arena *arena, void *items, size_t count, size_t *capacity, size_t size)
    __attribute__((returns_nonnull));
#define CUT_ARENA_PUSH(arena, list, ...)                                                           \
    do {                                                                                           \
        (list).items = cut_arena_grow(arena, (void *)(list).items, (list).count, &(list).capacity, \
                                      sizeof(__typeof__(*(list).items)));                          \
        (list).items[(list).count] = (__VA_ARGS__);                                                \
        (list).count++;                                                                            \
    } while (0)

void cut_arena_reset(cut_arena *arena);
void cut_arena_free(cut_arena *arena);

#endif
