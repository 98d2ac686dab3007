/* state/tables/summary.h: the stored states of aggregates. A key with many rows in a run keeps them
 * as a history: chunks in order, under a tree of summaries. Each entry of a summary stands for a
 * chunk or for a lower summary, and has its span of time and a state for each aggregate.
 *
 *     level | entry count | aggregate count | extents | entries | states | definitions | heap
 *
 * The high half of the aggregate count is the size of the definitions, and an extent is the start
 * and the size of one definition. Format 1 wrote none, so none of its states is ever used. States
 * go by aggregate and then by entry, and the heap holds their parts of varying length. A state is
 * stored as unknown if its argument failed on a row, or if it is too long. */
#ifndef CUT_STATE_TABLES_SUMMARY_H
#define CUT_STATE_TABLES_SUMMARY_H

#include "graph/aggregates/state.h"
#include "state/tables/run.h"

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
    cut_bytes definitions, heap;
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
/* Decodes a state into out, whose aggregate is set. It borrows from the summary. False if the state
 * is not known. */
bool cut_summary_state(const cut_summary *summary, size_t aggregate, size_t entry,
                       cut_aggregate_state *out);

/* Adds the blobs of the chunks, under a history's top summary, that hold its rows from first_us to
 * last_us and the last row before those. */
typedef CUT_LIST(uint32_t) cut_chunk_list;
cut_status cut_history_chunks(const cut_bucket *bucket, const cut_run *run, uint64_t blob,
                              int64_t first_us, int64_t last_us, cut_chunk_list *out,
                              cut_error *err);

#endif
