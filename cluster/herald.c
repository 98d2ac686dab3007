#include "cluster/herald.h"

#include "base/timestamp.h"

#define PATIENCE_US (8 * CUT_SECOND_US)
/* A transaction that ends just as the group changes is refused, though its shard stays. */
enum { TRIES = 3 };

static bool has_time(void *context, const char *activity, int64_t rows, double fraction) {
    (void)activity, (void)rows, (void)fraction;
    const cut_herald *herald = context;
    return !herald->fence->is_lost && cut_steady_us() < herald->deadline_us;
}

static cut_status open_outlet(cut_herald *herald, cut_error *err) {
    static const cut_setting usual[] = {
        {"transaction.timeout.ms", "20000", 0}, {"compression.type", "lz4", 0}, {0}};
    herald->observer = (cut_observer){herald, NULL, has_time};
    cut_outlet_setup setup = {cut_group_connection(herald->group, &herald->observer),
                              herald->group->topic, usual, herald->fence, "directory"};
    return cut_outlet_open(&setup, &herald->outlet, err);
}

static cut_status send_all(cut_herald *herald, json_t *messages, cut_error *err) {
    cut_status status = herald->outlet ? CUT_OK : open_outlet(herald, err);
    int64_t start_us = cut_steady_us();
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(messages, key, value) {
        char *text = json_dumps(value, JSON_COMPACT);
        if (status == CUT_OK)
            status = cut_outlet_send(herald->outlet, herald->fence->shard, cut_bytes_of_text(key),
                                     cut_bytes_of_text(text), err);
        free(text);
    }
    if (status == CUT_OK) status = cut_outlet_flush(herald->outlet, err);
    if (status == CUT_OK) herald->confirmed_us = start_us;
    if (status != CUT_OK) cut_herald_close(herald);
    return status;
}

cut_status cut_herald_publish(cut_herald *herald, json_t *messages, cut_error *err) {
    pthread_mutex_lock(&herald->lock);
    herald->deadline_us = cut_steady_us() + PATIENCE_US;
    cut_status status = send_all(herald, messages, err);
    for (int tries = 1; status == CUT_IO && tries < TRIES && has_time(herald, "", 0, 0); tries++)
        status = send_all(herald, messages, err);
    pthread_mutex_unlock(&herald->lock);
    json_decref(messages);
    if (status != CUT_CANCELLED) return status;
    return herald->fence->is_lost
               ? CUT_FAIL(err, CUT_CANCELLED, "this worker has lost the shard")
               : CUT_FAIL(err, CUT_IO, "cannot write to the topic %s: no broker answers in time",
                          herald->group->topic);
}

void cut_herald_close(cut_herald *herald) {
    cut_outlet_free(herald->outlet);
    herald->outlet = NULL;
}
