/* service/sink/timers.h: the keys whose rows will enter or leave a window at each of the sink's
 * next cuts. For the time beyond those, a key has only its first such moment, and is read again
 * when that comes near. What does not fit in memory is spilled. Zeroed, it reaches no cut. */
#ifndef CUT_SERVICE_SINK_TIMERS_H
#define CUT_SERVICE_SINK_TIMERS_H

#include "state/tables/key_bag.h"

typedef struct {
    cut_buffer open; /* Entries: a moment, a node's index, and then a key. */
    cut_spilled_list spilled;
} cut_timers_slot;

typedef struct {
    int64_t start_us, every_us; /* Slot i is for the cut start_us + (i + 1) * every_us. */
    CUT_LIST(cut_timers_slot) slots;
    size_t next_slot;
    /* Each later moment is under the highest bit in which it differs from the last cut reached. */
    cut_timers_slot later[64];
    size_t later_count;
    cut_spill *spill;
} cut_timers;

/* Empties it, and has it reach some way past start_us. */
void cut_timers_restart(cut_timers *timers, int64_t start_us, int64_t every_us,
                        const cut_limits *limits);

static inline bool cut_timers_reaches(const cut_timers *timers, int64_t time_us) {
    return timers->slots.count > 0 &&
           time_us <= timers->start_us + (int64_t)timers->slots.count * timers->every_us;
}

/* Has it reach past a later start, once all of its cuts are fired. The keys whose later moments it
 * now reaches go into their nodes' bags, to be read and added again. */
cut_status cut_timers_move_on(cut_timers *timers, int64_t start_us, cut_key_bag *bags,
                              cut_error *err);
/* Notes a key for the first cut at or after moment_us, which it has not handed over. */
cut_status cut_timers_add(cut_timers *timers, int64_t moment_us, size_t node, cut_type type,
                          cut_cell key, cut_error *err);
/* Moves the keys of the cuts up to cut_us into their nodes' bags. */
cut_status cut_timers_fire(cut_timers *timers, int64_t cut_us, cut_key_bag *bags, cut_error *err);
void cut_timers_free(cut_timers *timers);

#endif
