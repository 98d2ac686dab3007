/* payment_load ADDRESS TOPIC RATE SECONDS FIRST_ID SIZE...: produces payments that are dated now,
 * in bare Avro, at a steady rate, and prints how many. Each SIZE is how many values a key has. */
#include "load.h"

enum { KEYS = 5 };

static int64_t write_payment(char **arguments, long serial, uint64_t *random, cut_buffer *value) {
    int64_t id = number(arguments[5]) + serial;
    add_id_time_and_amount(id, random, value);
    for (int i = 0; i < KEYS; i++)
        cut_avro_add_long(value, draw_below(random, number(arguments[6 + i])));
    return id;
}

int main(int count, char **arguments) {
    require(count == 6 + KEYS, "give an address, a topic, a rate, seconds, an id and five sizes");
    produce_steadily(arguments, write_payment);
    return 0;
}
