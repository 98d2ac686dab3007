/* service/sink/outbox.h: sends rows and tombstones in batches, and keeps the store's list of
 * what the topic has in step with them. It belongs to one thread. */
#ifndef CUT_SERVICE_SINK_OUTBOX_H
#define CUT_SERVICE_SINK_OUTBOX_H

#include "service/sink/producer.h"
#include "state/sent_rows.h"

/* Set the first six, and zero the rest. */
typedef struct {
    cut_writer *writer;
    cut_sink_producer *producer;
    size_t most_bytes;
    bool is_list_stale;    /* The topic may not hold what the store lists, so all are sent. */
    bool reports_again;    /* An entity that was withdrawn before is logged and counted again. */
    bool keeps_no_list;    /* As for events, which are sent once. */
    int64_t sent, skipped; /* Counts of messages, and of rows that could not be sent. */
    CUT_LIST(cut_sink_message) messages;
    CUT_LIST(cut_sent_row) before, after; /* For each message. */
    cut_arena arena;
} cut_outbox;

/* Copies a message for a key that `listed` describes now. A tombstone has NULL bytes as its
 * value, and a zeroed digest. */
cut_status cut_outbox_add(cut_outbox *outbox, cut_sent_row listed, cut_bytes value,
                          cut_row_digest digest, cut_error *err);
/* Logs and counts a row that cannot be sent. Its key gets a tombstone, since its last row would be
 * taken for the present one. */
cut_status cut_outbox_withdraw(cut_outbox *outbox, cut_sent_row listed, const char *reason,
                               cut_error *err);
/* Returns once the brokers have all that was added, and the store says so. */
cut_status cut_outbox_flush(cut_outbox *outbox, cut_error *err);
void cut_outbox_free(cut_outbox *outbox);

#endif
