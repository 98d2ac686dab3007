/* engine/served/lines.h: the lines of the log of served rows, each a JSON object. docs/replay.md
 * shows them. A line has a commit, or what was served for one key or request from the commit before
 * it, or a count of rows that could not be logged. In a group, a row is from the last commit of its
 * own shard, and `forget` leaves a line in the place of each that it erases. */
#ifndef CUT_ENGINE_SERVED_LINES_H
#define CUT_ENGINE_SERVED_LINES_H

#include "engine/query/request.h"
#include "engine/served/members.h"
#include "state/past/commit.h"

/* It borrows all that it points to. */
typedef struct {
    int64_t served_us, cut_us;
    cut_bytes key;     /* As users write it. Its bytes are NULL for a request that has none. */
    const char *role;  /* Or NULL. */
    cut_names columns; /* That were asked for; none stands for all. */
    cut_bytes request; /* An object with the parent's fields; or no bytes. */
    cut_bytes rows;    /* Objects with commas between them, as they were sent. */
    /* In a group: its shard, and the offset of the first entry in the group's journal that the
     * stores which answered may not have had. */
    bool is_of_group;
    int64_t shard, journal;
} cut_served_row;

/* What a group's commit says beside its stores' own state. */
typedef struct {
    int64_t caught_up_us; /* As in cut_commit. */
    /* For each node, the topic of its repartitioned rows, in which no row has its place; or NULL.
     */
    const char *const *own_topics;
} cut_group_commit;

/* Each appends one line. */
void cut_write_commit_line(const cut_store *store, cut_buffer *out);
void cut_write_group_commit_line(const cut_store *joined, cut_group_commit commit, cut_buffer *out);
void cut_write_served_line(const cut_served_row *row, cut_buffer *out);
void cut_write_dropped_line(int64_t count, cut_buffer *out);
/* Appends what cut_served_row has as a request. requests has the parent's stored columns. */
void cut_write_request(const cut_plan *plan, const cut_batch *requests, size_t row,
                       cut_buffer *out);

typedef struct {
    enum { CUT_COMMIT_LINE, CUT_SERVED_LINE, CUT_DROPPED_LINE, CUT_ERASED_LINE } kind;
    cut_commit commit;
    cut_served_row served;
    CUT_LIST(cut_members) rows; /* Those that were served. */
    cut_members request;
    int64_t dropped;
    int64_t erasure; /* The offset of the order, in the group's journal. */
} cut_log_line;

/* False if it is none of those. *out lives in arena, or in text. A commit is all in arena. */
bool cut_read_log_line(cut_bytes text, cut_arena *arena, cut_log_line *out);
/* The request again, as one row with the parent's stored columns. False if a value does not fit. */
bool cut_read_request(const cut_plan *plan, const cut_log_line *line, cut_arena *arena,
                      cut_batch *out);

#endif
