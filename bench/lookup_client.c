/* lookup_client HTTP_PORT REDIS_PORT ENTITIES SECONDS: asks each server in turn for a random
 * entity, over one connection each on loopback, and prints a line with the two times in
 * microseconds. */
#include "base/timestamp.h"
#include "require.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PAUSE_US = 1000 };

static long number(const char *text) { return strtol(text, NULL, 10); }

static int connect_to(const char *port) {
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)number(port)),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int server = socket(AF_INET, SOCK_STREAM, 0);
    require(connect(server, (struct sockaddr *)&address, sizeof address) == 0,
            "a server is not there");
    setsockopt(server, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return server;
}

static long time_request(int server, const char *request, const char *ending, long key) {
    char answer[8192];
    size_t size = 0;
    usleep(PAUSE_US);
    int64_t start_us = cut_steady_us();
    require(write(server, request, strlen(request)) > 0, "a server hung up");
    while (size < strlen(ending) || strcmp(answer + size - strlen(ending), ending) != 0) {
        ssize_t more = read(server, answer + size, sizeof answer - 1 - size);
        require(more > 0, "a server hung up");
        size += (size_t)more;
        answer[size] = '\0';
    }
    long taken_us = cut_steady_us() - start_us;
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
        random = random * 6364136223846793005U + 1442695040888963407U;
        long key = (long)(random >> 24) % number(arguments[3]);
        (void)snprintf(request, sizeof request,
                       "GET /v1/features?key=%ld HTTP/1.1\r\nHost: localhost\r\n\r\n", key);
        long ours_us = time_request(http, request, "}\n", key);
        (void)snprintf(request, sizeof request, "*2\r\n$3\r\nGET\r\n$10\r\n%010ld\r\n", key);
        printf("%ld %ld\n", ours_us, time_request(redis, request, "}\r\n", key));
    }
    return 0;
}
