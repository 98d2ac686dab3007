/* cluster/herald.h: puts a shard's messages in the directory, for any of its owner's threads.
 */
#ifndef CUT_CLUSTER_HERALD_H
#define CUT_CLUSTER_HERALD_H

#include "cluster/group.h"
#include "service/outlet.h"

#include <jansson.h>
#include <pthread.h>

/* It must not move once it is used. */
typedef struct {
    const cut_group *group;
    const cut_fence *fence;
    /* The group still counted this worker as the owner at this cut_steady_us; or 0. */
    _Atomic int64_t confirmed_us;

    pthread_mutex_t lock; /* For the rest. */
    cut_outlet *outlet;
    cut_observer observer;
    int64_t deadline_us;
} cut_herald;

/* Takes an object of messages by key, and publishes all of them or none. It takes seconds at most.
 */
cut_status cut_herald_publish(cut_herald *herald, json_t *messages, cut_error *err);
void cut_herald_close(cut_herald *herald);

#endif
