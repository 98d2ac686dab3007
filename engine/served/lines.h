/* engine/served/lines.h: the lines of the log of served rows, each a JSON object. docs/replay.md
 * shows them. A line has a commit, or what was served for one key or request from the commit before
 * it, or a count of rows that could not be logged. */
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
} cut_served_row;

/* Each appends one line. */
void cut_write_commit_line(const cut_store *store, cut_buffer *out);
void cut_write_served_line(const cut_served_row *row, cut_buffer *out);
void cut_write_dropped_line(int64_t count, cut_buffer *out);
/* Appends what cut_served_row has as a request. requests has the parent's stored columns. */
void cut_write_request(const cut_plan *plan, const cut_batch *requests, size_t row,
                       cut_buffer *out);

typedef struct {
    enum { CUT_COMMIT_LINE, CUT_SERVED_LINE, CUT_DROPPED_LINE } kind;
    cut_commit commit;
    cut_served_row served;
    CUT_LIST(cut_members) rows; /* Those that were served. */
    cut_members request;
    int64_t dropped;
} cut_log_line;

/* False if it is none of the three. *out lives in arena, or in text. A commit is all in arena. */
bool cut_read_log_line(cut_bytes text, cut_arena *arena, cut_log_line *out);
/* The request again, as one row with the parent's stored columns. False if a value does not fit. */
bool cut_read_request(const cut_plan *plan, const cut_log_line *line, cut_arena *arena,
                      cut_batch *out);

#endif
