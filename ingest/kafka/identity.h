/* ingest/kafka/identity.h: finds the streams that a topic goes on with. Under another name, or on
 * another cluster, it goes on only if it has the last messages that were read, at their offsets. */
#ifndef CUT_INGEST_KAFKA_IDENTITY_H
#define CUT_INGEST_KAFKA_IDENTITY_H

#include "ingest/kafka/client.h"

typedef struct {
    char *stream_name; /* The caller frees it. */
    uint64_t cluster;
} cut_topic_identity;

/* Refuses a topic of other records than those that were read, unless both are to be kept. No
 * partition may be fetching yet. */
cut_status cut_topic_identify(const cut_feed_setup *setup, cut_kafka_client *client,
                              cut_topic_identity *out, cut_error *err);

/* Fails for a partition that is not the one that its stream read. sign says what shows that. */
cut_status cut_refuse_replaced_topic(const cut_feed_setup *setup, const cut_stream *stream,
                                     const char *sign, cut_error *err);

#endif
