#include "cli/demo_shop.h"

#include "base/avro_number.h"
#include "base/timestamp.h"

#include <math.h>

enum { CUSTOMERS = 2000, DAYS = 365 };
#define YEAR_START_US (INT64_C(1735689600) * CUT_SECOND_US)

const char cut_demo_customer_schema[] =
    "{\"type\": \"record\", \"name\": \"customer\", \"fields\": [\n"
    "  {\"name\": \"id\", \"type\": \"long\"},\n"
    "  {\"name\": \"country\", \"type\": \"string\"},\n"
    "  {\"name\": \"joined\", \"type\": {\"type\": \"long\", \"logicalType\": "
    "\"timestamp-millis\"}}]}\n";

const char cut_demo_order_schema[] = "{\"type\": \"record\", \"name\": \"order\", \"fields\": [\n"
                                     "  {\"name\": \"customer_id\", \"type\": \"long\"},\n"
                                     "  {\"name\": \"amount\", \"type\": \"double\"},\n"
                                     "  {\"name\": \"status\", \"type\": \"string\"},\n"
                                     "  {\"name\": \"ts\", \"type\": {\"type\": \"long\", "
                                     "\"logicalType\": \"timestamp-millis\"}}]}\n";

static void add_day(cut_buffer *event, double day) {
    cut_avro_add_long(event, YEAR_START_US / 1000 + (int64_t)(day * 86400) * 1000);
}

static bool send_event(cut_demo_shop *shop, const char *topic, int64_t key, cut_buffer *event) {
    rd_kafka_resp_err_t code =
        rd_kafka_producev(shop->producer, RD_KAFKA_V_TOPIC(topic), RD_KAFKA_V_KEY(&key, sizeof key),
                          RD_KAFKA_V_VALUE(event->bytes, event->size),
                          RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY), RD_KAFKA_V_END);
    event->size = 0;
    return code == RD_KAFKA_RESP_ERR_NO_ERROR;
}

/* Each customer joins, orders at a pace of their own, and one day stops. */
static bool send_customer(cut_demo_shop *shop, int64_t id, unsigned short seed[3],
                          cut_buffer *event) {
    static const char *const countries[] = {"BR", "DE", "IN", "JP", "US"};
    double day = 200 * erand48(seed);
    double last_day = day - 300 * log(1 - erand48(seed));
    double days_apart = 4 + 30 * erand48(seed);
    cut_avro_add_long(event, id);
    cut_avro_add_bytes(event,
                       cut_bytes_of_text(countries[nrand48(seed) % (long)CUT_COUNT_OF(countries)]));
    add_day(event, day);
    bool is_sent = send_event(shop, "customers", id, event);
    while (is_sent && day < fmin(last_day, DAYS)) {
        double amount = round(500 - 4000 * log(1 - erand48(seed))) / 100;
        cut_avro_add_long(event, id);
        cut_buffer_add(event, &amount, sizeof amount);
        cut_avro_add_bytes(event, cut_bytes_of_text(erand48(seed) < 0.9 ? "paid" : "refunded"));
        add_day(event, day);
        is_sent = send_event(shop, "orders", id, event);
        shop->orders++;
        day -= days_apart * log(1 - erand48(seed));
    }
    return is_sent;
}

cut_status cut_demo_shop_open(cut_demo_shop *shop, cut_error *err) {
    *shop = (cut_demo_shop){0};
    char problem[512] = "";
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set(conf, "test.mock.num.brokers", "1", NULL, 0);
    rd_kafka_conf_set_log_cb(conf, NULL);
    shop->producer = rd_kafka_new(RD_KAFKA_PRODUCER, conf, problem, sizeof problem);
    if (!shop->producer)
        return CUT_FAIL(err, CUT_IO, "cannot start the demo's broker: %s", problem);
    rd_kafka_mock_cluster_t *cluster = rd_kafka_handle_mock_cluster(shop->producer);
    rd_kafka_mock_topic_create(cluster, "customers", 1, 1);
    rd_kafka_mock_topic_create(cluster, "orders", 4, 1);
    shop->address = rd_kafka_mock_cluster_bootstraps(cluster);
    unsigned short seed[3] = {20, 25, 1};
    cut_buffer event = {0};
    bool is_sent = true;
    while (is_sent && shop->customers < CUSTOMERS)
        is_sent = send_customer(shop, ++shop->customers, seed, &event);
    cut_buffer_free(&event);
    if (is_sent && rd_kafka_flush(shop->producer, 30000) == RD_KAFKA_RESP_ERR_NO_ERROR)
        return CUT_OK;
    return CUT_FAIL(
        err, CUT_IO,
        "the demo's broker did not take the events; check that loopback connections are allowed");
}

void cut_demo_shop_close(cut_demo_shop *shop) {
    if (shop->producer) rd_kafka_destroy(shop->producer);
}
