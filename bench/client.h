/* bench/client.h: times requests to a server on loopback, one at a time. */
#ifndef CUT_BENCH_CLIENT_H
#define CUT_BENCH_CLIENT_H

#include "base/timestamp.h"
#include "require.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PAUSE_US = 1000, ANSWER_BYTES = 8192 };

static inline int connect_to(const char *port) {
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)number(port)),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int server = socket(AF_INET, SOCK_STREAM, 0);
    require(connect(server, (struct sockaddr *)&address, sizeof address) == 0,
            "a server is not there");
    setsockopt(server, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return server;
}

/* A request for an entity of the events, to Cutline or else to Redis. Returns its size. */
static inline int write_lookup(bool is_http, long key, char *out, size_t room) {
    return snprintf(out, room,
                    is_http ? "GET /v1/features?key=%ld HTTP/1.1\r\nHost: localhost\r\n\r\n"
                            : "*2\r\n$3\r\nGET\r\n$10\r\n%010ld\r\n",
                    key);
}

static inline const char *lookup_ending(bool is_http) { return is_http ? "}\n" : "}\r\n"; }

static inline void require_entity(const char *answer, long key) {
    const char *id = strstr(answer, "\"user_id\":");
    require(id && number(id + strlen("\"user_id\":")) == key, answer);
}

static inline int count_endings(const char *text, const char *ending) {
    int count = 0;
    for (; (text = strstr(text, ending)); text++) count++;
    return count;
}

/* The answer is whole once it has `ending` so many times. Returns the microseconds until then. */
static inline long time_request(int server, const char *request, const char *ending, int count,
                                char answer[ANSWER_BYTES]) {
    answer[0] = '\0';
    usleep(PAUSE_US);
    int64_t start_us = cut_steady_us();
    require(write(server, request, strlen(request)) > 0, "a server hung up");
    for (size_t size = 0; count_endings(answer, ending) < count; answer[size] = '\0') {
        ssize_t more = read(server, answer + size, ANSWER_BYTES - 1 - size);
        require(more > 0, "a server hung up");
        size += (size_t)more;
    }
    return cut_steady_us() - start_us;
}

#endif
