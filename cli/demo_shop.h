/* cli/demo_shop.h: a generated shop's events, as Avro, in a broker inside this process. */
#ifndef CUT_CLI_DEMO_SHOP_H
#define CUT_CLI_DEMO_SHOP_H

#include "base/error.h"

#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

typedef struct {
    rd_kafka_t *producer;
    const char *address;
    long customers, orders;
} cut_demo_shop;

extern const char cut_demo_customer_schema[], cut_demo_order_schema[];

/* Fills the topics `customers` and `orders` with the year 2025. Close it whether this fails or not.
 */
cut_status cut_demo_shop_open(cut_demo_shop *shop, cut_error *err);
void cut_demo_shop_close(cut_demo_shop *shop);

#endif
