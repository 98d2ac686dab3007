/* state/writing/parts.h: what the files of the writer share.
 *
 *     writer.c   opening, and its small calls
 *     graph.c    matches the graph's nodes to the store's, and rebuilds
 *     conversion.c  a changed node's rows, from those that it had
 *     tail.c     new rows: saved as they are, and then flushed into pages
 *     sharers.c  the rows of nodes with `rows`, from those of their base
 *     events.c   one row for each event, however many records it has had
 *     latest.c   the latest version of each row, for versioned nodes with busy keys
 *     merges.c   pages: merged, swept of old rows, and dropped
 *     retired.c  the rejects and rows of streams that were replaced
 *     live.c     the tail in memory, and views of it
 *     journal_entries.c  what is kept so that an earlier commit can be read
 *     scan_rows.c  reading its own tables
 *     sent_rows.c  what the sink's topic has
 *     succession.c  giving way to a writer with another graph
 *     forget.c   erasing entities
 *     erased_rows.c  which rows an erasure takes */
#ifndef CUT_STATE_WRITING_PARTS_H
#define CUT_STATE_WRITING_PARTS_H

#include "state/journal.h"
#include "state/sent_rows.h"
#include "state/table_version.h"
#include "state/tables/key_bag.h"
#include "state/writer.h"
#include "state/writing/job.h"
#include "state/writing/key_filter.h"
#include "state/writing/packer.h"

/* A table's rows that are not yet in pages. */
typedef struct {
    const cut_node *node;
    cut_table_name name;
    cut_layout layout;
    cut_feeder feeder;
    cut_unsorted_buffer unsorted;
    cut_segment_numbers saved; /* The tail in the store. */
    size_t saved_segments;     /* The unsorted buffer's first so many are in that. */

    /* In a service, instead of the unsorted buffer. */
    cut_builder fresh;          /* Loose rows, since the last publication. */
    cut_generations memtables;  /* The rest of the tail. */
    size_t flushing_memtables;  /* The first so many are being flushed. */
    cut_table_version *version; /* The last that was published; NULL once the table changes. */
} cut_open_table;

typedef struct {
    cut_node_record *record;
    cut_node_record *replaced; /* While it is being rebuilt; else NULL. */
    bool is_converted;         /* From the rows of that, with no source. */
    bool has_same_sources;     /* As that had. */
    bool is_of_format_1;       /* No ingest or service has committed since that format's. */
    cut_ranks stream_ranks;    /* In a service; from malloc. */
    size_t retired_streams;    /* As of the last commit. */
    bool has_busy_key;         /* In its index. */
    bool was_opened_with_tail;
    /* While its latest rows are behind: the store as they have it, and the keys changed since. */
    cut_store *settled;
    cut_key_bag changed;
    int64_t retired_us; /* When that count last changed. */
} cut_open_node;

/* Which events may have had a second record since they were last settled. */
typedef struct {
    cut_builder keys;
    bool are_all;          /* Too many to list, or not known: any may have. */
    cut_key_filter stored; /* In a service: the keys of all of the parent's rows. */
    int64_t recorded;      /* How many rows had been recorded then. */
} cut_unsettled_events;

struct cut_writer {
    const cut_plan *plan;
    cut_plan *stored_plan; /* The one that the store had; or NULL. */
    cut_limits limits, view_limits;
    const cut_clock *clock;
    const char *folder;
    int lock;
    bool is_marked, is_widening, is_live;
    bool has_successor; /* The sharing is then that one's. */
    bool was_finished;  /* The writer before this one. */
    cut_database *database;
    cut_sharing *sharing;
    cut_catalog catalog;
    cut_open_node *nodes;            /* As in the plan. */
    CUT_LIST(cut_open_table) tables; /* By node and then kind. */
    cut_unsettled_events unsettled;
    cut_spill *spill;
    uint64_t next_generation;
    size_t live_flush_bytes; /* It may change, unlike the limits, which other threads read. */
    uint64_t sequence;       /* Counts publications. */
    int64_t commit_due_us, flush_due_us;
    int64_t kept_cuts_us[CUT_NOTE_KINDS];
    uint32_t journal_serial;
    int64_t opened_us, journal_expiry_due_us;
    cut_changes *pending;
    cut_changes *flushing; /* What is to be committed with the flush's generations. */
    cut_packer packer;
    cut_job flush, merge;
    cut_generations retired; /* No manifest names them, but a view may still read their pages. */
    cut_arena arena, scratch;
};

static inline cut_open_table *cut_writer_table(const cut_writer *writer, const cut_node *node,
                                               cut_table_kind kind) {
    return &writer->tables.items[node->index * CUT_TABLE_KINDS + kind];
}

/* The state that has a node's streams and watermark. */
static inline cut_node_state *cut_writer_base_state(const cut_writer *writer,
                                                    const cut_node *node) {
    return &writer->nodes[cut_node_base(node)->index].record->state;
}

static inline cut_generations *cut_writer_generations(const cut_writer *writer,
                                                      const cut_open_table *table) {
    return &writer->nodes[table->node->index].record->generations[table->name.kind];
}

static inline void cut_open_table_changed(cut_open_table *table) {
    cut_table_version_release(table->version);
    table->version = NULL;
}

/* graph.c */
cut_status cut_writer_match_nodes(cut_writer *writer, const cut_writer_request *request,
                                  cut_error *err);
/* Notes which entities' rows each of the plan's nodes has, under the store's slice. */
void cut_writer_note_holdings(cut_writer *writer, const cut_plan *plan);
/* Deletes a record's entries with the next commit, and its pages after that. */
void cut_writer_clear_record(cut_writer *writer, cut_node_record *record);

/* tail.c */
cut_status cut_writer_feed(cut_writer *writer, cut_open_table *table, cut_batch rows,
                           cut_error *err);
/* To the node's own tables, and no sharer's. */
cut_status cut_writer_add_own(cut_writer *writer, const cut_node *node, const cut_batch *rows,
                              cut_error *err);
cut_job_part *cut_writer_add_part(cut_writer *writer, cut_job *job, const cut_open_table *table);
/* Lets a flush, whose input is set, leave out those that busy keys have already. */
void cut_writer_check_against_stored(const cut_writer *writer, cut_job_part *flush);
cut_open_table *cut_writer_table_of_part(const cut_writer *writer, const cut_job_part *part);
/* Takes a part's generation into its table, and counts the rows that it left out. */
void cut_writer_adopt(cut_writer *writer, cut_job_part *part, cut_changes *changes);
void cut_writer_delete_tail(cut_open_table *table, cut_changes *changes);
cut_status cut_writer_save_tail(cut_writer *writer, cut_error *err);

cut_status cut_writer_finish_flush(cut_writer *writer, cut_error *err);
/* Commits, and leaves no tail. Not in a service. */
cut_status cut_writer_flush_all(cut_writer *writer, cut_error *err);

/* sharers.c */
/* To a node's tables and its sharers'. They are all rows, or all retractions. */
cut_status cut_writer_add_shared(cut_writer *writer, const cut_node *node, const cut_batch *rows,
                                 bool are_retractions, cut_error *err);

/* events.c */
void cut_writer_note_events(cut_writer *writer, const cut_batch *rows);
/* Leaves each event one row. In a service, all rows that were added must be in memtables. */
cut_status cut_writer_settle_events(cut_writer *writer, cut_error *err);
/* For a writer that goes live with no tail. */
cut_status cut_writer_filter_events(cut_writer *writer, cut_error *err);

/* latest.c */
void cut_writer_open_latest(cut_writer *writer, const cut_node *node);
void cut_writer_close_latest(cut_writer *writer, const cut_node *node);
/* Before rows are added to the node's own tables. */
cut_status cut_writer_note_versions(cut_writer *writer, const cut_node *node, const cut_batch *rows,
                                    cut_error *err);
/* Readers stop using them with the next commit, and they are made again later. */
void cut_writer_distrust_latest(cut_writer *writer, const cut_node *node);
/* Also deletes them. It must be followed by a commit before any merge is tended. */
cut_status cut_writer_drop_latest(cut_writer *writer, const cut_node *node, cut_error *err);
/* Brings them up to date. In a service, all rows that were added must be in memtables, and one
 * call makes only a part of a new table. */
cut_status cut_writer_settle_latest(cut_writer *writer, cut_error *err);
bool cut_writer_is_making_latest(const cut_writer *writer);

/* merges.c */
uint64_t cut_summary_signature(const cut_layout *layout);
void cut_writer_abandon_merge(cut_writer *writer);
/* Notes, at opening, that a table with no histories has none that lack an aggregate. */
void cut_writer_check_summaries(cut_writer *writer, const cut_open_table *table);
bool cut_writer_lacks_summaries(const cut_writer *writer, const cut_open_table *table);
/* Makes a part merge all of a table's generations. */
cut_job_part *cut_writer_add_rewrite(cut_writer *writer, cut_job *job, const cut_open_table *table);
/* Puts a finished merge's generation in the place of those that it was made from. */
void cut_writer_replace_merged(cut_writer *writer, cut_job_part *part, cut_changes *changes);
cut_status cut_writer_tend_merges(cut_writer *writer, cut_error *err);
cut_status cut_writer_settle_merges(cut_writer *writer, cut_error *err);

cut_status cut_writer_drop_orphans(cut_writer *writer, cut_error *err);

/* retired.c */
/* Before each commit. */
cut_status cut_writer_note_retired(cut_writer *writer, cut_error *err);
bool cut_writer_may_sweep_retired(const cut_writer *writer, const cut_node *node);

/* journal_entries.c. These do nothing unless the graph has a log. */
/* Once the tables are open. It deletes the journal of a graph that no longer has a log. */
/* ends_pause says that the store has had no commit since its last. */
void cut_writer_open_journal(cut_writer *writer, bool ends_pause);
void cut_writer_close_journal(cut_open_table *table);
/* With each commit, and with each generation. */
void cut_writer_tend_journal(cut_writer *writer, cut_changes *changes);
/* rows has, for each event, the rows that it had and then the retraction of the one that it has
 * now. `retractions` is the count that the parent had before. */
void cut_writer_journal_revisions(cut_writer *writer, int64_t retractions, const cut_batch *rows);
void cut_writer_journal_erasure(cut_writer *writer, const cut_node *node,
                                const cut_place_ranges *ranges);

/* sent_rows.c */
void cut_sent_rows_change(cut_writer *writer, const cut_sent_row *row, cut_changes *changes);

/* live.c */
/* Leaves no tail. All that was added has been published. */
cut_status cut_writer_flush_memtables(cut_writer *writer, cut_error *err);
/* The store as it is. Unless the writer is live, it must have no tail. */
cut_store *cut_writer_view(cut_writer *writer);

#endif
