#include "cluster/orders.h"

#include "cluster/erasure.h"
#include "state/sharing.h"

enum { LOOK_EVERY_US = 100000 };

static void take_order(void *context, cut_bytes order, int connection) {
    cut_orders *self = context;
    cut_waiting_order waiting = {.connection = connection};
    cut_buffer_add(&waiting.bytes, order.bytes, order.size);
    pthread_mutex_lock(&self->lock);
    CUT_PUSH(self->waiting, waiting);
    pthread_mutex_unlock(&self->lock);
}

static bool goes_on(void *context, const char *activity, int64_t rows, double fraction) {
    (void)activity, (void)rows, (void)fraction;
    return !((const cut_orders *)context)->thread.must_stop;
}

static bool take_next(cut_orders *self, cut_waiting_order *out) {
    pthread_mutex_lock(&self->lock);
    bool has_one = self->waiting.count > 0;
    if (has_one) *out = self->waiting.items[--self->waiting.count];
    pthread_mutex_unlock(&self->lock);
    return has_one;
}

static void carry_out(cut_orders *self, cut_waiting_order *order) {
    cut_buffer report = {0};
    cut_error err;
    cut_status status = cut_erase_from_group(self->worker, cut_bytes_of(&order->bytes),
                                             &(cut_observer){self, NULL, goes_on}, &report, &err);
    cut_sharing_answer(order->connection, status,
                       status == CUT_OK ? cut_buffer_text(&report) : err.message);
    cut_buffer_free(&report);
    cut_buffer_free(&order->bytes);
}

static void *work(void *context) {
    cut_orders *self = context;
    while (cut_thread_nap(&self->thread, LOOK_EVERY_US)) {
        cut_waiting_order order;
        if (take_next(self, &order)) carry_out(self, &order);
    }
    return NULL;
}

cut_status cut_orders_start(cut_orders *orders, cut_worker *worker, cut_error *err) {
    *orders = (cut_orders){.worker = worker, .lock = PTHREAD_MUTEX_INITIALIZER};
    worker->take_order = take_order;
    worker->order_context = orders;
    return cut_thread_start(&orders->thread, "orders", work, orders, err);
}

void cut_orders_stop(cut_orders *orders) {
    cut_thread_stop(&orders->thread);
    CUT_EACH(order, orders->waiting) {
        cut_sharing_answer(order->connection, CUT_IO,
                           "the worker is stopping, so nothing was erased; ask another");
        cut_buffer_free(&order->bytes);
    }
    free(orders->waiting.items);
}
