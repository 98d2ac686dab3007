/* state/tables/history_writer.h: writes one key's rows as chunks under summaries (summary.h).
 * It holds one chunk, and one open summary for each level, however long the history is. */
#ifndef CUT_STATE_TABLES_HISTORY_WRITER_H
#define CUT_STATE_TABLES_HISTORY_WRITER_H

#include "state/limits.h"
#include "state/tables/run.h"

/* The run that is being written, and where to. */
typedef struct {
    const cut_layout *layout;
    const cut_page_store *page_store;
    const cut_limits *limits;
    cut_run run;
} cut_run_target;

/* Puts the run's next blob, whose number is run.blobs before the call. */
cut_status cut_run_target_put(cut_run_target *target, const cut_buffer *blob, cut_error *err);

typedef struct cut_history_writer cut_history_writer;

typedef struct {
    int64_t rows, bytes;
    uint64_t blob;
} cut_key_history;

cut_history_writer *cut_history_writer_new(cut_run_target *target);
/* Borrows the key until the history is finished. */
void cut_history_writer_begin(cut_history_writer *writer, cut_cell key);
/* rows has the layout's shape, and follows those added before. */
cut_status cut_history_writer_add(cut_history_writer *writer, const cut_batch *rows,
                                  cut_error *err);
/* Ends a history of at least one row. The writer is then ready for another key. */
cut_status cut_history_writer_finish(cut_history_writer *writer, cut_key_history *out,
                                     cut_error *err);
void cut_history_writer_free(cut_history_writer *writer);

#endif
