/* cluster/journal.h: the one topic of a group that carries what no source does: recorded rows, and
 * orders to erase or to retry.
 *
 * Kafka puts its entries in one order, and every store of every worker applies them in that order,
 * so all copies agree with no leader among them. A checkpoint notes how far its store had got, and
 * entries are deleted once every checkpoint is past them. This module is for any thread. */
#ifndef CUT_CLUSTER_JOURNAL_H
#define CUT_CLUSTER_JOURNAL_H

#include "cluster/group.h"

#include <stdatomic.h>

/* The first number of an entry. These are stored. */
typedef enum {
    CUT_ENTRY_RECORDED_ROWS, /* See recorded_entry.h. */
    CUT_ENTRY_ERASURE,       /* See erasure_entry.h. */
    CUT_ENTRY_RETRY,         /* This and the next: see retries.h. */
    CUT_ENTRY_RETRIED_ROWS,
} cut_entry_kind;

typedef struct cut_journal cut_journal;

/* Borrows the group, and reaches nothing outside. */
cut_journal *cut_journal_new(const cut_group *group);
void cut_journal_free(cut_journal *journal);

/* Returns within seconds, once the brokers have the entry. After a failure they may have it too. */
cut_status cut_journal_append(cut_journal *journal, cut_bytes entry, int64_t *offset,
                              cut_error *err);
/* Deletes the entries before that offset, through any client. */
cut_status cut_journal_trim(const cut_journal *journal, rd_kafka_t *client, int64_t offset,
                            cut_error *err);

typedef struct {
    int64_t first, end;
    int64_t asked_us; /* A cut_steady_us from before the brokers said so; or 0. */
    uint64_t changes; /* For cut_journal_wait. */
} cut_journal_extent;

/* Asks the brokers for its extent, through any client. */
cut_status cut_journal_probe(cut_journal *journal, rd_kafka_t *client, cut_error *err);
cut_journal_extent cut_journal_last_extent(cut_journal *journal);
/* Returns once anything has changed since that extent was given, or after a tenth of a second. */
void cut_journal_wait(cut_journal *journal, cut_journal_extent seen);

/* How far one of this worker's stores has got. */
typedef struct {
    _Atomic int64_t next; /* Its readers see the entries before this offset. */
    atomic_bool has_caught_up;
} cut_journal_position;

/* The journal borrows the position between these two. */
void cut_journal_add_position(cut_journal *journal, const cut_journal_position *position);
void cut_journal_remove_position(cut_journal *journal, const cut_journal_position *position);
void cut_journal_move_position(cut_journal *journal, cut_journal_position *position, int64_t next);
/* The least of the positions; or the journal's end. */
int64_t cut_journal_applied(cut_journal *journal);
/* Tells the stores of the entry at that offset, and waits for those that have caught up to apply
 * it. False if they have not by that cut_steady_us. */
bool cut_journal_await(cut_journal *journal, int64_t offset, int64_t deadline_us);

#endif
