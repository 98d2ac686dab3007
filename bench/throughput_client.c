/* throughput_client http|redis PORT ENTITIES SECONDS CONNECTIONS: keeps a request for a random
 * entity under way on each connection, from one thread, and prints the answers a second. */
#include "client.h"

#include <sys/epoll.h>

enum { MOST_CONNECTIONS = 1024 };

typedef struct {
    int socket;
    long key;
    size_t size;
    char answer[ANSWER_BYTES];
} connection;

static void ask(connection *asking, bool is_http, long key) {
    char request[128];
    int size = write_lookup(is_http, key, request, sizeof request);
    asking->key = key;
    asking->size = 0;
    require(write(asking->socket, request, (size_t)size) == size, "a server hung up");
}

/* Returns whether the answer is whole. */
static bool receive(connection *asking, bool is_http) {
    ssize_t more =
        read(asking->socket, asking->answer + asking->size, ANSWER_BYTES - 1 - asking->size);
    require(more > 0, "a server hung up");
    asking->answer[asking->size += (size_t)more] = '\0';
    if (!strstr(asking->answer, lookup_ending(is_http))) return false;
    require_entity(asking->answer, asking->key);
    return true;
}

int main(int count, char **arguments) {
    require(count == 6,
            "give the protocol, the port, the entities, the seconds and the connections");
    static connection connections[MOST_CONNECTIONS];
    bool is_http = strcmp(arguments[1], "http") == 0;
    long entities = number(arguments[3]);
    long seconds = number(arguments[4]);
    require(number(arguments[5]) <= MOST_CONNECTIONS, "that is too many connections");
    uint64_t random = 7;
    int waiting = epoll_create1(0);
    for (connection *each = connections; each < connections + number(arguments[5]); each++) {
        each->socket = connect_to(arguments[2]);
        epoll_ctl(waiting, EPOLL_CTL_ADD, each->socket, &(struct epoll_event){EPOLLIN, {each}});
        ask(each, is_http, draw_below(&random, entities));
    }
    long answers = 0;
    for (int64_t end_us = cut_steady_us() + seconds * CUT_SECOND_US; cut_steady_us() < end_us;) {
        struct epoll_event ready[64];
        for (int i = epoll_wait(waiting, ready, sizeof ready / sizeof *ready, 100); i-- > 0;) {
            if (!receive(ready[i].data.ptr, is_http)) continue;
            answers++;
            ask(ready[i].data.ptr, is_http, draw_below(&random, entities));
        }
    }
    printf("%ld\n", answers / seconds);
    return 0;
}
