/* state/tables/summary.h: the stored incremental aggregates. A key with many rows in a run keeps
 * them as a history: chunks in order, under a tree of summaries. Each entry of a summary stands for
 * a chunk or for a lower summary, and has its span of time and its state of each aggregate.
 *
 *     level | entry count | aggregate count | extents | entries | states | definitions | strings
 *
 * The high half of the aggregate count is the size of the definitions, and an aggregate's extent is
 * the start and the size of its own. Format 1 wrote none, so none of its states is ever used.
 * Partials go by aggregate and then by entry. One that holds a string has its offset instead. */
#ifndef CUT_STATE_TABLES_SUMMARY_H
#define CUT_STATE_TABLES_SUMMARY_H

#include "graph/aggregates/state.h"
#include "state/tables/run.h"

/* As a state's count: the rows themselves must decide, because its argument failed on one of
 * them, or because its value is a long string. */
enum { CUT_UNKNOWN_COUNT = -1 };
enum { CUT_MOST_SUMMARY_LEVELS = 40 };

typedef struct {
    uint64_t blob;
    int64_t first_us, last_us; /* Both 0 in a table with no time. */
} cut_summary_entry;

typedef struct {
    cut_blob blob;
    uint64_t level; /* At 0, the entries are chunks. */
    size_t entry_count, aggregate_count;
    const char *extents, *entries, *states;
    cut_bytes definitions, strings;
} cut_summary;

/* states goes by entry and then by the layout's summarized aggregates. */
void cut_summary_encode(const cut_layout *layout, uint64_t level, const cut_summary_entry *entries,
                        const cut_aggregate_state *states, size_t entry_count, cut_buffer *out);

/* Its level must be below `above`, so that damage cannot make a walk endless. On success the
 * caller releases out->blob. */
cut_status cut_summary_open(const cut_bucket *bucket, const cut_run *run, uint64_t blob,
                            uint64_t above, cut_summary *out, cut_error *err);
cut_summary_entry cut_summary_entry_at(const cut_summary *summary, size_t entry);
/* Which of its aggregates has this definition; aggregate_count if none has. */
size_t cut_summary_find(const cut_summary *summary, cut_bytes definition);
/* False if it is not known. A string stays in the summary. */
bool cut_summary_state(const cut_summary *summary, size_t aggregate, size_t entry, bool has_bytes,
                       cut_aggregate_state *out);

#endif
