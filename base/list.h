/* base/list.h: a list value is a string of its items, back to back: 8 bytes each or, for strings,
 * a cut_string each. So it is copied and spilled as any string is. No item is NULL. */
#ifndef CUT_BASE_LIST_H
#define CUT_BASE_LIST_H

#include "base/value.h"

const cut_string *cut_list_new(cut_arena *arena, cut_type item_type, const cut_cell *items,
                               size_t count);
/* Reads the item at *offset, which starts at 0, and moves past it. False at the end. */
bool cut_list_next(const cut_string *list, cut_type item_type, size_t *offset, cut_cell *item);

#endif
