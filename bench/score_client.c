/* score_client HTTP_PORT REDIS_PORT SECONDS SIZE...: has a payment with five random keys scored,
 * then gets their five rows from Redis in one pipeline, and prints the two times in microseconds.
 * Each SIZE is how many values a key has. */
#include "client.h"

enum { KEYS = 5 };

static long time_scoring(int server, const long keys[KEYS]) {
    char body[256];
    char request[512];
    char answer[ANSWER_BYTES];
    int size = snprintf(body, sizeof body,
                        "{\"rows\":[{\"id\":%ld,\"amount\":9.5,\"card\":%ld,\"merchant\":%ld,"
                        "\"device\":%ld,\"address\":%ld,\"region\":%ld}]}",
                        -1 - keys[2], keys[0], keys[1], keys[2], keys[3], keys[4]);
    (void)snprintf(request, sizeof request,
                   "POST /v1/features HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s",
                   size, body);
    long taken_us = time_request(server, request, "}\n", 1, answer);
    require(strstr(answer, "\"region_mean_30d\":") != NULL, answer);
    return taken_us;
}

static long time_gets(int server, const long keys[KEYS]) {
    char request[256];
    char answer[ANSWER_BYTES];
    size_t size = 0;
    for (int i = 0; i < KEYS; i++)
        size += (size_t)snprintf(request + size, sizeof request - size,
                                 "*2\r\n$3\r\nGET\r\n$10\r\n%d:%08ld\r\n", i, keys[i]);
    return time_request(server, request, "}\r\n", KEYS, answer);
}

int main(int count, char **arguments) {
    require(count == 4 + KEYS, "give two ports, the seconds and five sizes");
    int http = connect_to(arguments[1]);
    int redis = connect_to(arguments[2]);
    uint64_t random = (uint64_t)cut_steady_us();
    for (int64_t end_us = cut_steady_us() + number(arguments[3]) * CUT_SECOND_US;
         cut_steady_us() < end_us;) {
        long keys[KEYS];
        for (int i = 0; i < KEYS; i++) keys[i] = draw_below(&random, number(arguments[4 + i]));
        long ours_us = time_scoring(http, keys);
        printf("%ld %ld\n", ours_us, time_gets(redis, keys));
    }
    return 0;
}
