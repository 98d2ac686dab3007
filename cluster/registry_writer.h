/* cluster/registry_writer.h: puts a shard's messages in the shard registry, for any of its owner's
 * threads.
 */
#ifndef CUT_CLUSTER_REGISTRY_WRITER_H
#define CUT_CLUSTER_REGISTRY_WRITER_H

#include "cluster/group.h"
#include "service/kafka_producer.h"

#include <jansson.h>
#include <pthread.h>

/* It must not move once it is used. */
typedef struct {
    const cut_group *group;
    const cut_fence *fence;
    /* The group still counted this worker as the owner at this cut_steady_us; or 0. */
    _Atomic int64_t confirmed_us;

    pthread_mutex_t lock; /* For the rest. */
    cut_kafka_producer *kafka_producer;
    cut_observer observer;
    int64_t deadline_us;
} cut_registry_writer;

/* Takes an object of messages by key, and publishes all of them or none. It takes seconds at most.
 */
cut_status cut_registry_writer_publish(cut_registry_writer *registry_writer, json_t *messages,
                                       cut_error *err);
void cut_registry_writer_close(cut_registry_writer *registry_writer);

#endif
