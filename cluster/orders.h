/* cluster/orders.h: a thread for the orders that other processes give to a worker's stores. Each is
 * for the whole group, and waits for those very stores, so their own threads cannot carry it out.
 */
#ifndef CUT_CLUSTER_ORDERS_H
#define CUT_CLUSTER_ORDERS_H

#include "base/thread.h"
#include "cluster/worker.h"

typedef struct {
    cut_buffer bytes;
    int connection;
} cut_waiting_order;

/* It must not move once it has started. */
typedef struct {
    const cut_worker *worker;
    cut_thread thread;
    pthread_mutex_t lock; /* For the rest. */
    CUT_LIST(cut_waiting_order) waiting;
} cut_orders;

/* It sets the worker's take_order. Stop it even after a failure, once no store runs. */
cut_status cut_orders_start(cut_orders *orders, cut_worker *worker, cut_error *err);
void cut_orders_stop(cut_orders *orders);

#endif
