/* cluster/journal_reader.h: a thread that applies the journal's entries to one store.
 *
 * An order waits until the store has all that its sources had when the order was read, or a store
 * that is behind would read erased rows afterwards. A shard also waits for this worker's copied
 * nodes, so that its sink sees both changed. It opens no connection until the journal has an entry
 * for it. */
#ifndef CUT_CLUSTER_JOURNAL_READER_H
#define CUT_CLUSTER_JOURNAL_READER_H

#include "cluster/worker.h"
#include "service/store_runner.h"

/* What a store notes of the journal. */
typedef struct {
    int64_t next;
    int64_t next_date_us;    /* The earliest that a recorded row with no date may be given. */
    int64_t last_erasure;    /* The offset of its entry; or -1. */
    int64_t last_epoch_rise; /* The same, of an order that may have changed any entity's row. */
} cut_journal_note;

typedef struct cut_journal_reader cut_journal_reader;

/* Zeroed, it has not started. It must not move once it has. */
struct cut_journal_reader {
    cut_retrying_task task;
    const cut_worker *worker;
    cut_store_runner *runner;
    uint32_t store;
    bool is_standby;
    cut_health health;
    cut_journal_note own; /* For its thread alone. */
    cut_journal_position position;
    /* It needs entries that are gone, and the last checkpoint has them. Its thread has ended. */
    atomic_bool is_outdated;
    pthread_mutex_t lock; /* For the rest. */
    cut_journal_note saved;
    json_t *outcomes; /* Of its latest erasures, as cut_erasure_outcome gives them. */
};

/* The runner follows its sources. Stop it even after a failure. */
cut_status cut_journal_reader_start(cut_journal_reader *reader, const cut_worker *worker,
                                    cut_store_runner *runner, uint32_t store, bool is_standby,
                                    cut_error *err);
void cut_journal_reader_stop(cut_journal_reader *reader);

/* These are for any thread. A checkpoint that is begun afterwards has all that the note covers. */
cut_journal_note cut_journal_reader_saved(cut_journal_reader *reader);
json_t *cut_journal_reader_outcomes(cut_journal_reader *reader); /* The caller releases it. */

#endif
