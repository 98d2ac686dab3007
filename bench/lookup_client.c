/* lookup_client HTTP_PORT REDIS_PORT ENTITIES SECONDS: asks each server in turn for a random
 * entity, over one connection each on loopback, and prints a line with the two times in
 * microseconds. */
#include "client.h"

static long time_lookup(int server, const char *request, const char *ending, long key) {
    char answer[ANSWER_BYTES];
    long taken_us = time_request(server, request, ending, 1, answer);
    const char *id = strstr(answer, "\"user_id\":");
    require(id && number(id + strlen("\"user_id\":")) == key, answer);
    return taken_us;
}

int main(int count, char **arguments) {
    require(count == 5, "give two ports, the entities and the seconds");
    int http = connect_to(arguments[1]);
    int redis = connect_to(arguments[2]);
    uint64_t random = 7;
    char request[128];
    for (int64_t end_us = cut_steady_us() + number(arguments[4]) * CUT_SECOND_US;
         cut_steady_us() < end_us;) {
        long key = draw_below(&random, number(arguments[3]));
        (void)snprintf(request, sizeof request,
                       "GET /v1/features?key=%ld HTTP/1.1\r\nHost: localhost\r\n\r\n", key);
        long ours_us = time_lookup(http, request, "}\n", key);
        (void)snprintf(request, sizeof request, "*2\r\n$3\r\nGET\r\n$10\r\n%010ld\r\n", key);
        printf("%ld %ld\n", ours_us, time_lookup(redis, request, "}\r\n", key));
    }
    return 0;
}
