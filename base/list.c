#include "base/list.h"

size_t cut_list_bytes(cut_type item_type, const cut_cell *items, size_t count) {
    size_t size = sizeof(cut_string);
    for (size_t i = 0; i < count; i++) size += cut_item_bytes(item_type, items[i]);
    CUT_ASSERT(size <= UINT32_MAX);
    return size;
}

void cut_list_write(cut_type item_type, const cut_cell *items, size_t count, cut_string *out) {
    char *next = out->bytes;
    for (size_t i = 0; i < count; i++) next = cut_item_write(item_type, items[i], next);
    out->size = (uint32_t)(next - out->bytes);
}

const cut_string *cut_list_new(cut_arena *arena, cut_type item_type, const cut_cell *items,
                               size_t count) {
    cut_string *list = cut_arena_alloc(arena, cut_list_bytes(item_type, items, count));
    cut_list_write(item_type, items, count, list);
    return list;
}

bool cut_list_next(const cut_string *list, cut_type item_type, size_t *offset, cut_cell *item) {
    if (*offset >= list->size) return false;
    if (cut_type_has_bytes(item_type)) {
        item->string = (const cut_string *)(list->bytes + *offset);
    } else {
        memcpy(item, list->bytes + *offset, sizeof *item);
    }
    *offset += cut_item_bytes(item_type, *item);
    return true;
}

bool cut_list_is_sound(const cut_string *list, cut_type item_type, size_t count) {
    size_t least_bytes = item_type == CUT_STRING ? sizeof(cut_string) : sizeof(cut_cell);
    size_t offset = 0;
    for (cut_cell item; count > 0 && offset + least_bytes <= list->size; count--)
        cut_list_next(list, item_type, &offset, &item);
    return count == 0 && offset == list->size;
}
