#include "base/value.h"

#include "base/memory.h"

#include <string.h>

const cut_string *cut_string_new(cut_arena *arena, const void *bytes, size_t size) {
    CUT_ASSERT(size <= UINT32_MAX);
    cut_string *string = cut_arena_alloc(arena, sizeof *string + size);
    string->size = (uint32_t)size;
    if (size > 0) memcpy(string->bytes, bytes, size);
    return string;
}

int cut_string_compare(const cut_string *a, const cut_string *b) {
    if (a == b) return 0;
    int order = memcmp(a->bytes, b->bytes, CUT_MIN(a->size, b->size));
    return order != 0 ? order : (a->size > b->size) - (a->size < b->size);
}

cut_cell cut_cell_copy(cut_type type, cut_cell cell, cut_arena *arena) {
    if (!cut_type_has_bytes(type) || !cell.string) return cell;
    return (cut_cell){.string = cut_string_new(arena, cell.string->bytes, cell.string->size)};
}
