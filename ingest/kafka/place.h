/* ingest/kafka/place.h: what a partition's stream remembers, as its resume text. */
#ifndef CUT_INGEST_KAFKA_PLACE_H
#define CUT_INGEST_KAFKA_PLACE_H

#include "base/stream.h"

#include <librdkafka/rdkafka.h>

enum { CUT_TOPIC_NAME_BYTES = 256, CUT_MESSAGE_DIGEST_BYTES = 40 };

/* The text is these fields in order, with spaces. The first release wrote only four. */
typedef struct {
    int64_t first;       /* The offset that was first read. */
    int64_t count;       /* Of the messages read since. */
    int64_t last_offset; /* Or -1. */
    char last_digest[CUT_MESSAGE_DIGEST_BYTES];
    uint64_t cluster;                 /* A hash of its id, or 0 if that is not known. */
    char topic[CUT_TOPIC_NAME_BYTES]; /* Not the stream's name if the records have moved. */
    /* It has read all that the partition had at this time since 1970; or 0. */
    int64_t caught_up_ms;
} cut_partition_place;

cut_partition_place cut_partition_place_of(const cut_stream *stream);
void cut_partition_place_save(const cut_partition_place *place, int64_t next, cut_stream *stream);

void cut_partition_place_set_last(cut_partition_place *place, const rd_kafka_message_t *message);
/* Whether this is the last message that was read, at the same offset. */
bool cut_partition_place_has_last(const cut_partition_place *place,
                                  const rd_kafka_message_t *message);

#endif
