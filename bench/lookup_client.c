/* lookup_client HTTP_PORT PEER_PORT ENTITIES SECONDS [http]: asks each server in turn for a random
 * entity, over one connection each on loopback, and prints a line with the two times in
 * microseconds. With `http`, the second server is Cutline too. */
#include "client.h"

static long time_lookup(int server, bool is_http, long key) {
    char request[128];
    char answer[ANSWER_BYTES];
    write_lookup(is_http, key, request, sizeof request);
    long taken_us = time_request(server, request, lookup_ending(is_http), 1, answer);
    require_entity(answer, key);
    return taken_us;
}

int main(int count, char **arguments) {
    require(count == 5 || count == 6, "give two ports, the entities and the seconds");
    int http = connect_to(arguments[1]);
    int peer = connect_to(arguments[2]);
    uint64_t random = 7;
    for (int64_t end_us = cut_steady_us() + number(arguments[4]) * CUT_SECOND_US;
         cut_steady_us() < end_us;) {
        long key = draw_below(&random, number(arguments[3]));
        long ours_us = time_lookup(http, true, key);
        printf("%ld %ld\n", ours_us, time_lookup(peer, count == 6, key));
    }
    return 0;
}
