/* cluster/fan_out.h: asks the shards' owners at once, and takes their rows shard after shard.
 * An answer waits for its turn in a temporary file, so a slow reader holds up no worker. */
#ifndef CUT_CLUSTER_FAN_OUT_H
#define CUT_CLUSTER_FAN_OUT_H

#include "cluster/part.h"
#include "cluster/shard_map.h"

#include <pthread.h>

typedef cut_status (*cut_rows_visitor)(void *context, const cut_batch *rows, cut_error *err);

typedef struct {
    const cut_shard_map *shard_map;
    const cut_buffer *questions; /* For each store; empty for one that is not needed. */
    cut_batch shape;             /* Of the rows. */
    cut_rows_visitor visit;      /* One call at a time, on any thread. */
    void *context;
    const cut_observer *observer;
    cut_freshness_need need;
    cut_answer_outcome *outcome; /* Where to note what the owners say; or NULL. */
    cut_piece_consumer pieces;   /* For an answer that is not rows. */
} cut_fan;

/* It asks nobody unless every shard that is needed is ready. */
cut_status cut_fan_out(const cut_fan *fan, cut_error *err);
/* One question that is answered with bytes, for `count` stores from the head's on. */
typedef struct {
    cut_part_head head;
    uint32_t count;
    cut_bytes body;
    cut_piece_consumer answers;
    const cut_observer *observer;
    cut_answer_outcome *outcome; /* Or NULL. */
} cut_common_question;

cut_status cut_ask_stores(const cut_shard_map *shard_map, const cut_common_question *question,
                          cut_error *err);
/* How many shards are worth asking at once. */
size_t cut_fan_threads(const cut_shard_map *shard_map);

/* Lets several threads use one observer. It gives each warning once, and once it has cancelled, or
 * is_stopped is set, it cancels all of them. It must not move. */
typedef struct {
    cut_observer observer;
    const cut_observer *inner;
    atomic_bool is_stopped;
    _Atomic int64_t rows;
    pthread_mutex_t lock;
    json_t *warned;
} cut_shared_observer;

void cut_shared_observer_open(cut_shared_observer *shared, const cut_observer *inner);
void cut_shared_observer_close(cut_shared_observer *shared);

#endif
