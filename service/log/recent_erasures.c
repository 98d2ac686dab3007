#include "service/log/recent_erasures.h"

#include "engine/served/erasure.h"

void cut_recent_erasures_add(cut_recent_erasures *recent, const cut_erasure *what, int64_t offset) {
    size_t i = recent->added++ % CUT_RECENT_ERASURES;
    recent->unknown_end = CUT_MAX(recent->unknown_end, recent->items[i].end);
    cut_erasure_free(&recent->items[i].what);
    recent->items[i].what = (cut_erasure){.entities = cut_slice_copy(what->entities),
                                          .node = what->node,
                                          .column = what->column,
                                          .parent_keys = cut_slice_copy(what->parent_keys)};
    recent->items[i].end = offset + 1;
}

int64_t cut_recent_erasures_apply(cut_recent_erasures *recent, const cut_plan *plan,
                                  int64_t least_journal, cut_buffer *lines) {
    for (size_t i = 0; i < CUT_RECENT_ERASURES; i++) {
        if (least_journal < recent->items[i].end)
            cut_erase_from_group_lines(
                (cut_group_erasure){plan, &recent->items[i].what, recent->items[i].end - 1}, lines);
    }
    return least_journal < recent->unknown_end
               ? cut_erase_from_group_lines(
                     (cut_group_erasure){plan, NULL, recent->unknown_end - 1}, lines)
               : 0;
}

void cut_recent_erasures_clear(cut_recent_erasures *recent) {
    for (size_t i = 0; i < CUT_RECENT_ERASURES; i++) cut_erasure_free(&recent->items[i].what);
}
