/* cli/main.c: the program, which is cutline_main and a checked allocator. */
#include "api/cutline.h"
#include "base/memory.h"

#include <dlfcn.h>

/* Several of the libraries crash when they are refused memory, or blame their input. So the
 * program stands in front of the allocator, and ends with its own message whoever was refused.
 * A sanitizer needs that place for itself. */
#ifndef CUTLINE_SANITIZED
#define STAND_IN(name, ...)                                                                        \
    CUTLINE_API void *checked_##name(__VA_ARGS__) __asm__(#name);                                  \
    static void *(*next_##name)(__VA_ARGS__);                                                      \
    void *checked_##name(__VA_ARGS__)

/* The first allocation comes before any thread. */
static void find_allocator(void);

static void *checked(void *memory, size_t size) {
    if (!memory && size > 0) cut_out_of_memory();
    return memory;
}

STAND_IN(malloc, size_t size) {
    if (!next_malloc) find_allocator();
    return checked(next_malloc(size), size);
}

STAND_IN(calloc, size_t count, size_t size) {
    if (!next_calloc) find_allocator();
    return checked(next_calloc(count, size), size);
}

STAND_IN(realloc, void *memory, size_t size) {
    if (!next_realloc) find_allocator();
    return checked(next_realloc(memory, size), size);
}

static void find_allocator(void) {
    next_malloc = dlsym(RTLD_NEXT, "malloc");
    next_calloc = dlsym(RTLD_NEXT, "calloc");
    next_realloc = dlsym(RTLD_NEXT, "realloc");
}
#endif

int main(int count, char **arguments) { return cutline_main(count, arguments); }
