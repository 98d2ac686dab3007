/* state/tables/summarize.h: aggregates a window of a long key in a stored table. It merges the
 * stored partials that the window covers and scans only the chunks at its two edges, so the cost
 * grows with the logarithm of the key's rows. What has no stored partial is scanned. */
#ifndef CUT_STATE_TABLES_SUMMARIZE_H
#define CUT_STATE_TABLES_SUMMARIZE_H

#include "graph/aggregates/partial.h"
#include "state/tables/reader.h"

/* An aggregate that merges and does not read the cut, and its partial so far. */
typedef struct {
    const cut_aggregate *aggregate;
    cut_bytes definition; /* From cut_partial_define. */
    cut_partial partial;
    cut_buffer kept; /* The partial's string; the caller frees it. */
} cut_running;

/* Adds the rows whose time is from first_us to last_us to each partial. */
cut_status cut_summarize(const cut_long_key *key, int64_t first_us, int64_t last_us,
                         cut_running *running, size_t count, cut_error *err);

#endif
