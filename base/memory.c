#include "base/memory.h"

#include "base/error.h"

#include <stdio.h>
#include <string.h>

void cut_out_of_memory(void) {
    cut_error err;
    cut_error_set(&err, "cutline: out of memory; lower --memory, or give the process more\n");
    (void)fputs(err.message, stderr);
    _Exit(1);
}

static void *or_exit(void *memory) {
    if (!memory) cut_out_of_memory();
    return memory;
}

void *cut_alloc(size_t count, size_t size) { return or_exit(calloc(CUT_MAX(count, 1), size)); }

void *cut_resize(void *memory, size_t count, size_t size) {
    return or_exit(reallocarray(memory, CUT_MAX(count, 1), size));
}

char *cut_copy_text(const char *text) { return or_exit(strdup(text)); }

void *cut_grow(void *items, size_t *capacity, size_t needed, size_t size) {
    *capacity = CUT_MAX(CUT_MAX(needed, 8), *capacity * 2);
    return cut_resize(items, *capacity, size);
}
