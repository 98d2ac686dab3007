/* service/sink/agenda.h: the keys whose rows will enter or leave a window at each of the
 * sink's next cuts. What does not fit in memory is spilled. Zeroed, it reaches no cut. */
#ifndef CUT_SERVICE_SINK_AGENDA_H
#define CUT_SERVICE_SINK_AGENDA_H

#include "state/tables/key_bag.h"

typedef struct {
    cut_buffer open; /* Entries: a node's index, and then a key. */
    cut_spilled_list spilled;
} cut_agenda_slot;

typedef struct {
    int64_t start_us, every_us; /* Slot i is for the cut start_us + (i + 1) * every_us. */
    CUT_LIST(cut_agenda_slot) slots;
    size_t next_slot;
    cut_spill *spill;
} cut_agenda;

/* Empties it, and has it reach some way past start_us. */
void cut_agenda_restart(cut_agenda *agenda, int64_t start_us, int64_t every_us,
                        const cut_limits *limits);

static inline bool cut_agenda_reaches(const cut_agenda *agenda, int64_t time_us) {
    return agenda->slots.count > 0 &&
           time_us <= agenda->start_us + (int64_t)agenda->slots.count * agenda->every_us;
}

/* Notes a key for the first cut at or after moment_us, which it reaches, and has not handed over.
 */
cut_status cut_agenda_add(cut_agenda *agenda, int64_t moment_us, size_t node, cut_type type,
                          cut_cell key, cut_error *err);
/* Moves the keys of the cuts up to cut_us into their nodes' bags. */
cut_status cut_agenda_hand_over(cut_agenda *agenda, int64_t cut_us, cut_key_bag *bags,
                                cut_error *err);
void cut_agenda_free(cut_agenda *agenda);

#endif
