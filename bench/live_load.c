/* live_load ADDRESS TOPIC RATE SECONDS ENTITIES DRIFT: produces events that are dated now, in bare
 * Avro, at a steady rate, and prints how many. Their keys are drawn from ENTITIES in a row, of
 * which the first moves on by DRIFT a second. */
#include "load.h"

static int64_t write_event(char **arguments, long serial, uint64_t *random, cut_buffer *value) {
    static const char *const kinds[] = {"view", "cart", "paid", "refund"};
    int64_t key = draw_below(random, number(arguments[5])) +
                  serial * number(arguments[6]) / number(arguments[3]);
    add_id_time_and_amount(key, random, value);
    cut_avro_add_bytes(value, cut_bytes_of_text(kinds[draw_below(random, 4)]));
    return key;
}

int main(int count, char **arguments) {
    require(count == 7, "give an address, a topic, a rate, seconds, entities and a drift");
    produce_steadily(arguments, write_event);
    return 0;
}
