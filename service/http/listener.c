#include "service/http/listener.h"

#include "base/file.h"
#include "base/number_text.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <unistd.h>

/* Cuts text after its host, which it returns without any brackets. *port is NULL if there is none.
 */
static const char *split_address(char *text, const char **port) {
    char *colon = strrchr(text, ':');
    *port = colon && !strchr(colon, ']') ? colon + 1 : NULL;
    if (*port) *colon = '\0';
    if (text[0] != '[') return text;
    text[strcspn(text, "]")] = '\0';
    return text + 1;
}

static bool is_loopback_number(const char *host) {
    struct in_addr four;
    struct in6_addr six;
    if (inet_pton(AF_INET, host, &four) == 1) return ntohl(four.s_addr) >> 24 == IN_LOOPBACKNET;
    return inet_pton(AF_INET6, host, &six) == 1 && IN6_IS_ADDR_LOOPBACK(&six);
}

bool cut_host_is_loopback(const char *host) {
    char *copy = cut_copy_text(host);
    const char *port = NULL;
    const char *name = split_address(copy, &port);
    bool is_loopback = strcasecmp(name, "localhost") == 0 || is_loopback_number(name);
    free(copy);
    return is_loopback;
}

static void describe(const struct sockaddr *address, socklen_t size, cut_listener *out) {
    char host[INET6_ADDRSTRLEN + 16] = "";
    char port[8] = "";
    getnameinfo(address, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    (void)snprintf(out->address, sizeof out->address,
                   address->sa_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}

static cut_status bind_to(const struct addrinfo *found, bool may_be_public, cut_listener *out,
                          cut_error *err) {
    describe(found->ai_addr, found->ai_addrlen, out);
    if (!may_be_public && !cut_host_is_loopback(out->address))
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "other machines could reach %s, so it needs a token; add --token-file "
                        "FILE, or listen on 127.0.0.1",
                        out->address);
    struct sockaddr_storage bound = {0};
    socklen_t size = sizeof bound;
    out->socket = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (out->socket < 0 ||
        setsockopt(out->socket, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(out->socket, found->ai_addr, found->ai_addrlen) != 0 ||
        listen(out->socket, SOMAXCONN) != 0 ||
        getsockname(out->socket, (struct sockaddr *)&bound, &size) != 0) {
        cut_status status =
            CUT_FAIL(err, CUT_IO, "cannot listen on %s: %s; give another address with --listen",
                     out->address, strerror(errno));
        if (out->socket >= 0) close(out->socket);
        out->socket = -1;
        return status;
    }
    describe((const struct sockaddr *)&bound, size, out);
    return CUT_OK;
}

cut_status cut_listener_open(const char *address, bool may_be_public, cut_listener *out,
                             cut_error *err) {
    char *copy = cut_copy_text(address);
    const char *port = NULL;
    const char *host = split_address(copy, &port);
    struct addrinfo *found = NULL;
    int64_t number = -1;
    bool is_sound =
        port && cut_int_parse(port, strlen(port), &number) && number >= 0 && number <= UINT16_MAX &&
        getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found) == 0;
    cut_status status =
        is_sound ? bind_to(found, may_be_public, out, err)
                 : CUT_FAIL(err, CUT_BAD_REQUEST,
                            "--listen: %s is not an address; write one such as 127.0.0.1:7070",
                            cut_quote(cut_bytes_of_text(address)).text);
    if (found) freeaddrinfo(found);
    free(copy);
    return status;
}
