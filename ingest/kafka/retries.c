/* ingest/kafka/retries.c: the feed of a topic's quarantined messages. They were kept whole, so it
 * needs no broker, and retention does not matter. */
#include "ingest/kafka/message.h"

typedef struct {
    cut_feed feed;
    const cut_feed_setup *setup;
    cut_message_decoder *decoder;
    size_t next;
} retry_feed;

static cut_status read_batch(cut_feed *feed, cut_error *err) {
    retry_feed *self = (retry_feed *)feed;
    const cut_rejects *rejects = self->setup->options.retries;
    cut_status status = CUT_OK;
    while (status == CUT_OK && self->next < rejects->count &&
           !cut_records_are_full(self->setup->records)) {
        const cut_reject *reject = &rejects->items[self->next++];
        cut_message message = {.raw = {{reject->record, reject->record_size},
                                       {reject->key, reject->key_size},
                                       reject->timestamp_ms},
                               .stream = (size_t)reject->stream,
                               .partition = self->setup->streams->items[reject->stream].number,
                               .offset = reject->position};
        status = cut_message_decode(self->decoder, &message, err);
    }
    feed->at_end = self->next == rejects->count;
    return status;
}

static void free_feed(cut_feed *feed) {
    cut_message_decoder_free(((retry_feed *)feed)->decoder);
    free(feed);
}

cut_status cut_kafka_open_retries(const cut_feed_setup *setup, cut_feed **out, cut_error *err) {
    retry_feed *self = cut_alloc(1, sizeof *self);
    *self = (retry_feed){.feed = {.read = read_batch, .free = free_feed, .fraction = -1},
                         .setup = setup};
    *out = &self->feed;
    return cut_message_decoder_open(setup, &self->decoder, err);
}
