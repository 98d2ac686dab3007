/* service/sink/timers.h: the keys whose rows will enter or leave a window at each of the
 * sink's next cuts. What does not fit in memory is spilled. Zeroed, it reaches no cut. */
#ifndef CUT_SERVICE_SINK_TIMERS_H
#define CUT_SERVICE_SINK_TIMERS_H

#include "state/tables/key_bag.h"

typedef struct {
    cut_buffer open; /* Entries: a node's index, and then a key. */
    cut_spilled_list spilled;
} cut_timers_slot;

typedef struct {
    int64_t start_us, every_us; /* Slot i is for the cut start_us + (i + 1) * every_us. */
    CUT_LIST(cut_timers_slot) slots;
    size_t next_slot;
    cut_spill *spill;
} cut_timers;

/* Empties it, and has it reach some way past start_us. */
void cut_timers_restart(cut_timers *timers, int64_t start_us, int64_t every_us,
                        const cut_limits *limits);

static inline bool cut_timers_reaches(const cut_timers *timers, int64_t time_us) {
    return timers->slots.count > 0 &&
           time_us <= timers->start_us + (int64_t)timers->slots.count * timers->every_us;
}

/* Notes a key for the first cut at or after moment_us, which it reaches, and has not handed over.
 */
cut_status cut_timers_add(cut_timers *timers, int64_t moment_us, size_t node, cut_type type,
                          cut_cell key, cut_error *err);
/* Moves the keys of the cuts up to cut_us into their nodes' bags. */
cut_status cut_timers_fire(cut_timers *timers, int64_t cut_us, cut_key_bag *bags, cut_error *err);
void cut_timers_free(cut_timers *timers);

#endif
