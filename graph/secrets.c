#include "graph/secrets.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

bool cut_is_written_out(cut_bytes value) {
    const char *end = value.bytes + value.size;
    for (const char *at = value.bytes; at < end; at++) {
        if (end - at < 2 || at[0] != '$' || at[1] != '{') return true;
        at += 2;
        while (at < end && (isalnum((unsigned char)*at) || strchr("_.-", *at))) at++;
        if (at == end || *at != '}') return true;
    }
    return false;
}

static bool starts_with(const char *text, const char *start) {
    return strncasecmp(text, start, strlen(start)) == 0;
}

/* An address that is another's option may have its marks escaped. */
static bool has_password(const char *authority) {
    const char *password = NULL;
    for (const char *at = authority; *at && !strchr("/?&", *at); at++) {
        if (!password && *at == ':') password = at + 1;
        if (!password && starts_with(at, "%3A")) password = at + strlen("%3A");
        if (*at != '@' && !starts_with(at, "%40")) continue;
        const char *secret = password ? password : authority; /* A name alone may be a token. */
        if (cut_is_written_out((cut_bytes){secret, (size_t)(at - secret)})) return true;
    }
    return false;
}

bool cut_address_holds_secret(const char *address) {
    static const char *const before_hosts[] = {"://", "%2F%2F", "registry="};
    static const char *const before_secrets[] = {"password=", "secret="};
    for (const char *at = address; *at; at++) {
        for (size_t i = 0; i < sizeof before_hosts / sizeof *before_hosts; i++) {
            if (!starts_with(at, before_hosts[i])) continue;
            const char *host = at + strlen(before_hosts[i]);
            bool is_scheme = starts_with(host, "http%3A%2F") || starts_with(host, "https%3A%2F");
            if (!is_scheme && has_password(host)) return true;
        }
        for (size_t i = 0; i < sizeof before_secrets / sizeof *before_secrets; i++) {
            if (!starts_with(at, before_secrets[i])) continue;
            const char *value = at + strlen(before_secrets[i]);
            if (cut_is_written_out((cut_bytes){value, strcspn(value, "&")})) return true;
        }
    }
    return false;
}

const char *cut_shown_address(const char *address, cut_arena *arena) {
    if (!cut_address_holds_secret(address)) return address;
    char *shown = cut_arena_copy(arena, address, strcspn(address, "?"));
    return cut_address_holds_secret(shown) ? "(an address with a password)"
                                           : cut_arena_printf(arena, "%s?...", shown);
}
