/* state/tables/summarize.h: aggregates a window of a long key in a stored table. It merges the
 * stored states that the window covers and scans only the chunks at its two edges, so the cost
 * grows with the logarithm of the key's rows. What has no stored state is scanned. */
#ifndef CUT_STATE_TABLES_SUMMARIZE_H
#define CUT_STATE_TABLES_SUMMARIZE_H

#include "graph/aggregates/state.h"
#include "state/tables/reader.h"

/* An aggregate that merges and does not read the cut. */
typedef struct {
    cut_bytes definition;      /* From cut_aggregate_state_define. */
    cut_aggregate_state state; /* So far. The caller clears it. */
} cut_running_aggregate;

/* The rows whose time is from first_us to last_us. */
typedef struct {
    int64_t first_us, last_us;
    /* Only those that are known by known_us. The definitions are then of states that skip the rows
     * which never are. */
    bool heeds_known;
    int64_t known_us;
} cut_summarized_rows;

/* Adds some rows to each state. */
cut_status cut_summarize(const cut_long_key *key, cut_summarized_rows rows,
                         cut_running_aggregate *running, size_t count, cut_error *err);

#endif
