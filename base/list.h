/* base/list.h: a list value is a string of its items, back to back: 8 bytes each or, for strings,
 * a cut_string each. So it is copied and spilled as any string is. No item is NULL. */
#ifndef CUT_BASE_LIST_H
#define CUT_BASE_LIST_H

#include "base/value.h"

#include <string.h>

static inline size_t cut_item_bytes(cut_type type, cut_cell item) {
    return cut_type_has_bytes(type) ? sizeof(cut_string) + item.string->size : sizeof item;
}

/* Returns where it ends. */
static inline char *cut_item_write(cut_type type, cut_cell item, char *out) {
    const void *bytes = cut_type_has_bytes(type) ? (const void *)item.string : &item;
    return mempcpy(out, bytes, cut_item_bytes(type, item));
}

const cut_string *cut_list_new(cut_arena *arena, cut_type item_type, const cut_cell *items,
                               size_t count);
/* The same in two steps, for a caller with its own memory. */
size_t cut_list_bytes(cut_type item_type, const cut_cell *items, size_t count);
void cut_list_write(cut_type item_type, const cut_cell *items, size_t count, cut_string *out);
/* For one that was stored: whether its bytes are just so many items. */
bool cut_list_is_sound(const cut_string *list, cut_type item_type, size_t count);
/* Reads the item at *offset, which starts at 0, and moves past it. False at the end. */
bool cut_list_next(const cut_string *list, cut_type item_type, size_t *offset, cut_cell *item);

#endif
