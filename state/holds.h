/* state/holds.h: keeps retention away from the rows that a store's outputs have yet to use: those
 * of unwritten snapshots, and those that the sink has yet to see leave their windows. */
#ifndef CUT_STATE_HOLDS_H
#define CUT_STATE_HOLDS_H

#include "state/writer.h"

/* Call it on a writer that was just opened. A service then moves the holds as its outputs go on. */
cut_status cut_writer_place_holds(cut_writer *writer, cut_error *err);
/* The earliest cut that the sink would look back to, were it started now. For any thread. */
cut_status cut_sink_oldest_cut(const cut_writer *writer, int64_t *cut_us, cut_error *err);

#endif
