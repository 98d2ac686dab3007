#include "state/holds.h"

#include "base/timestamp.h"
#include "base/wire.h"
#include "state/snapshot_progress.h"

/* The sink's note starts with whether its progress is known, and then its cut. A sink of
 * events that has sent none needs them all. */
cut_status cut_sink_oldest_cut(const cut_writer *writer, int64_t *cut_us, cut_error *err) {
    cut_arena arena = {0};
    cut_notes notes;
    cut_status status = cut_writer_read_notes(writer, CUT_NOTE_SINK, &arena, &notes, err);
    const cut_plan *plan = cut_writer_plan(writer);
    int64_t first_us = cut_clock_now(cut_writer_clock(writer)) - plan->sink.every_us;
    *cut_us = cut_plan_has_events(plan) ? CUT_EARLIEST_US : first_us;
    CUT_EACH(note, notes) {
        cut_wire wire = {.rest = note->bytes};
        bool is_known = cut_wire_number(&wire) != 0;
        int64_t saved_us = (int64_t)cut_wire_number(&wire);
        if (is_known) *cut_us = CUT_MIN(first_us, saved_us);
    }
    cut_arena_free(&arena);
    return status;
}

cut_status cut_writer_place_holds(cut_writer *writer, cut_error *err) {
    const cut_plan *plan = cut_writer_plan(writer);
    cut_status status = CUT_OK;
    if (plan->snapshots.folder) {
        cut_snapshot_progress progress;
        status = cut_snapshot_progress_read(writer, &progress, err);
        cut_writer_keep_cuts_from(writer, CUT_NOTE_SNAPSHOTS,
                                  cut_snapshot_progress_oldest_cut(plan, &progress));
    }
    if (status == CUT_OK && plan->sink.uri) {
        int64_t cut_us = 0;
        status = cut_sink_oldest_cut(writer, &cut_us, err);
        cut_writer_keep_cuts_from(writer, CUT_NOTE_SINK, cut_us);
    }
    return status;
}
