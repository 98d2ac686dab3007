/* service/log/recent_erasures.h: a group's latest orders to erase. A worker may be answered by a
 * store that has yet to apply one, so it checks such lines before it writes them. It belongs to one
 * thread at a time. */
#ifndef CUT_SERVICE_LOG_RECENT_ERASURES_H
#define CUT_SERVICE_LOG_RECENT_ERASURES_H

#include "state/writer.h"

enum { CUT_RECENT_ERASURES = 16 };

/* Zeroed, it has none. Each `end` is the offset in the group's journal after an order. */
typedef struct {
    struct {
        cut_erasure what;
        int64_t end;
    } items[CUT_RECENT_ERASURES];
    size_t added;
    int64_t unknown_end; /* Of the last order that it does not have. */
} cut_recent_erasures;

/* It copies what it needs. */
void cut_recent_erasures_add(cut_recent_erasures *recent, const cut_erasure *what, int64_t offset);
/* least_journal is the least `journal` of the lines. Returns how many went for want of an order. */
int64_t cut_recent_erasures_apply(cut_recent_erasures *recent, const cut_plan *plan,
                                  int64_t least_journal, cut_buffer *lines);
void cut_recent_erasures_clear(cut_recent_erasures *recent);

#endif
