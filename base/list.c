#include "base/list.h"

#include <string.h>

static size_t item_bytes(cut_type type, cut_cell item) {
    return type == CUT_STRING ? sizeof(cut_string) + item.string->size : sizeof item;
}

const cut_string *cut_list_new(cut_arena *arena, cut_type item_type, const cut_cell *items,
                               size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++) size += item_bytes(item_type, items[i]);
    CUT_ASSERT(size <= UINT32_MAX);
    cut_string *list = cut_arena_alloc(arena, sizeof *list + size);
    list->size = (uint32_t)size;
    char *next = list->bytes;
    for (size_t i = 0; i < count; i++) {
        const void *item = item_type == CUT_STRING ? (const void *)items[i].string : &items[i];
        next = mempcpy(next, item, item_bytes(item_type, items[i]));
    }
    return list;
}

bool cut_list_next(const cut_string *list, cut_type item_type, size_t *offset, cut_cell *item) {
    if (*offset >= list->size) return false;
    if (item_type == CUT_STRING) {
        item->string = (const cut_string *)(list->bytes + *offset);
    } else {
        memcpy(item, list->bytes + *offset, sizeof *item);
    }
    *offset += item_bytes(item_type, *item);
    return true;
}
