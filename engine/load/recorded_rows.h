/* engine/load/recorded_rows.h: rows that a service is given over HTTP. They are one more stream of
 * their node, and the store has their only copy. */
#ifndef CUT_ENGINE_LOAD_RECORDED_ROWS_H
#define CUT_ENGINE_LOAD_RECORDED_ROWS_H

#include "ingest/requests/json.h"
#include "ingest/source_options.h"
#include "state/writer.h"

/* Refuses a node whose rows could not be recorded and stay right. */
cut_status cut_check_can_record(const cut_node *node, cut_error *err);
/* Whether its source's copy of a row counts once only if that is equal in every column. */
static inline bool cut_recording_needs_all(const cut_node *node) {
    return cut_node_drops_repeats(node) && !cut_node_is_pushed(node);
}

/* As cut_requests_admit. A row with no date gets now_us, and a microsecond more for each before it.
 */
cut_status cut_admit_to_record(const cut_request_rows *rows, int64_t now_us, cut_arena *arena,
                               cut_admitted *out, cut_error *err);
/* Gives each undated row that repeats one of the store's the date which that has. Else a retry
 * would move the row, and with it the histories of those that were answered meanwhile. */
cut_status cut_keep_stored_dates(const cut_store *store, const cut_request_rows *rows,
                                 int64_t now_us, cut_arena *arena, cut_admitted *admitted,
                                 cut_error *err);
/* Adds them after all that were recorded before. */
cut_status cut_store_recorded(cut_writer *writer, const cut_node *node, cut_admitted *admitted,
                              cut_arena *arena, cut_error *err);
/* Gives a node that is being rebuilt the rows that were recorded in what it replaces. */
cut_status cut_carry_recorded_over(cut_writer *writer, const char *folder, const cut_node *node,
                                   cut_error *err);

/* How far the watermark stays behind a node's newest recorded row. */
int64_t cut_lateness_of_recorded(const cut_node *node);
/* The same for some recorded rows, as `earlier` stores them. It does not commit. */
cut_status cut_carry_recorded_rows(cut_writer *writer, const cut_node *earlier,
                                   const cut_node *node, const cut_batch *rows, cut_error *err);
/* What cut_store_recorded has stored of these. */
cut_source_batch cut_batch_of_recorded(const cut_node *node, cut_admitted *admitted,
                                       cut_arena *arena);

#endif
