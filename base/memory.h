/* base/memory.h: the heap and growable arrays.
 * Sizes that come from input are checked before they get here, and all work is sized from the
 * memory budget, so exhaustion ends the process with a message. A store survives that. */
#ifndef CUT_BASE_MEMORY_H
#define CUT_BASE_MEMORY_H

#include "base/macros.h"

#include <stddef.h>
#include <stdlib.h>

/* For a library that was refused memory. */
__attribute__((noreturn)) void cut_out_of_memory(void);

/* None returns NULL; release with free(). */
void *cut_alloc(size_t count, size_t size) __attribute__((returns_nonnull)); /* Zeroed. */
void *cut_resize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
char *cut_copy_text(const char *text) __attribute__((returns_nonnull));
/* Returns items with room for at least `needed`, doubling *capacity as it goes. */
void *cut_grow(void *items, size_t *capacity, size_t needed, size_t size)
    __attribute__((returns_nonnull));

/* A growable array. Zeroed, it is empty; release it with free(list.items). */
#define CUT_LIST(type)                                                                             \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }
/* Loops over a list with `item` pointing to each in turn. */
#define CUT_EACH(item, list)                                                                       \
    for (__typeof__(*(list).items) *(item) = (list).items;                                         \
         (item) && (item) < (list).items + (list).count; (item)++)
#define CUT_RESERVE(list, needed)                                                                  \
    ((needed) > (list).capacity || !(list).items                                                   \
         ? (void)((list).items = (__typeof__((list).items))cut_grow(                               \
                      (list).items, &(list).capacity, needed, sizeof(__typeof__(*(list).items))))  \
         : (void)0)
#define CUT_PUSH(list, ...)                                                                        \
    do {                                                                                           \
        CUT_RESERVE(list, (list).count + 1);                                                       \
        (list).items[(list).count] = (__VA_ARGS__);                                                \
        (list).count++;                                                                            \
    } while (0)

#endif
