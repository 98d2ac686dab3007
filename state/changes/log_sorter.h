/* state/changes/log_sorter.h: brings one key's changes into the log's order (log_order.h), within a
 * bound on memory. */
#ifndef CUT_STATE_CHANGES_LOG_SORTER_H
#define CUT_STATE_CHANGES_LOG_SORTER_H

#include "state/tables/key_stream.h"

typedef struct cut_log_sorter cut_log_sorter;

/* Reads all of `stored`, whose rows have the log's columns. It borrows the change stream's layout,
 * and limits. The caller frees *out even after a failure. */
cut_status cut_log_sorter_open(const cut_layout *layout, const cut_limits *limits,
                               cut_key_stream *stored, cut_log_sorter **out, cut_error *err);
/* Lends the next rows, with at least the columns that they had; none at the end. */
cut_status cut_log_sorter_next(cut_log_sorter *sorter, cut_batch *out, cut_error *err);
void cut_log_sorter_free(cut_log_sorter *sorter);

#endif
