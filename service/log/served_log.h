/* service/log/served_log.h: a service's log of served rows. A lookup only adds lines to a queue in
 * memory, which a thread writes out. If the queue is full, the lines are dropped and counted. */
#ifndef CUT_SERVICE_LOG_SERVED_LOG_H
#define CUT_SERVICE_LOG_SERVED_LOG_H

#include "engine/query/lookup.h"
#include "state/writer.h"

typedef struct cut_served_log cut_served_log;

typedef struct {
    _Atomic int64_t rows, dropped_rows, faults;
} cut_log_counts;

/* NULL if the graph has no log. It borrows plan and counts, and takes lines at once. */
cut_served_log *cut_served_log_new(const cut_plan *plan, size_t budget_bytes,
                                   cut_log_counts *counts);
/* Once the store is there. It refuses a folder that is in a source or a store, or cannot be made.
 */
cut_status cut_served_log_start(cut_served_log *log, cut_error *err);
/* Fails where that would. It may make the folder. */
cut_status cut_served_log_check(const cut_plan *plan, cut_error *err);
/* Writes what is queued. No lookup may be running. */
void cut_served_log_free(cut_served_log *log);

/* What was sent for one of a lookup's keys or requests. */
typedef struct {
    size_t first, end;           /* In the answer. Each of its rows is followed by one byte. */
    int64_t cut_us;              /* Of those rows, if it has any. */
    cut_answering_commit commit; /* In a group. */
} cut_answer_part;

/* For any thread. The lookup has been answered from the store. */
void cut_served_log_add(cut_served_log *log, const cut_store *store, const cut_lookup *lookup,
                        const char *answer, const cut_answer_part *parts);

/* For when `what` is erased from the store, and `store` is the first view without it. Lookups that
 * are still reading an earlier view will not be logged. */
cut_status cut_served_log_erase(cut_served_log *log, const cut_store *store, cut_erasure *what,
                                cut_buffer *report, cut_error *err);

/* These make it the log of one of a group's workers, which all write in one folder. */

/* Before it is started. It shows the folder that this worker writes there. The others wait no
 * longer than timeout_us for a worker that is silent. */
cut_status cut_served_log_join(cut_served_log *log, const char *url, int64_t timeout_us,
                               cut_error *err);
/* Erases for the order at that offset of the group's journal: from the folder, from the queue, and
 * from what is yet to come from stores that have not applied it. A failure is logged and counted.
 */
void cut_served_log_erase_in_group(cut_served_log *log, cut_erasure *what, int64_t offset);
/* For an order whose keys it no longer has: any row from a store that lacks it is dropped. */
void cut_served_log_require_erasure(cut_served_log *log, int64_t offset);

#endif
