#include "graph/secrets.h"

#include "graph/source_spec.h"
#include "graph/variables.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <strings.h>

bool cut_is_written_out(cut_bytes value) {
    const char *end = value.bytes + value.size;
    for (const char *at = value.bytes; at < end; at++) {
        if (end - at < 2 || at[0] != '$' || at[1] != '{') return true;
        at += 2;
        while (at < end && (isalnum((unsigned char)*at) || strchr("_.-", *at))) at++;
        if (end - at > 2 && at[0] == ':' && at[1] == '-') at += 2; /* An empty default. */
        if (at == end || *at != '}') return true;
    }
    return false;
}

static bool starts_in_any_case(const char *text, const char *start) {
    return strncasecmp(text, start, strlen(start)) == 0;
}

bool cut_names_secret(cut_bytes name) {
    char text[128] = "";
    memcpy(text, name.bytes, CUT_MIN(name.size, sizeof text - 1));
    int flags = FNM_CASEFOLD | FNM_EXTMATCH;
    return fnmatch(
               "*@(password|passphrase|secret|token|credential|@(access|private|api)?([-_.])key)*",
               text, flags) == 0 &&
           fnmatch("*[-_.]@(file|path|url|uri)", text, flags) != 0;
}

/* Past the scheme of a database, whose user's name is no secret; or NULL. */
static const char *skip_database_scheme(const char *address) {
    static const char *const schemes[] = {"postgresql://", "postgres://", "redshift://",
                                          "snowflake://"};
    for (size_t i = 0; i < CUT_COUNT_OF(schemes); i++) {
        if (starts_in_any_case(address, schemes[i])) return address + strlen(schemes[i]);
    }
    return NULL;
}

/* Even a password with marks that should have been escaped. */
static bool has_database_password(const char *login) {
    const char *options = cut_find_options(login);
    size_t size = options ? (size_t)(options - login) : strlen(login);
    const char *end = memrchr(login, '@', CUT_MAX(size, strcspn(login, "/")));
    const char *colon = end ? memchr(login, ':', (size_t)(end - login)) : NULL;
    return colon && cut_is_written_out((cut_bytes){colon + 1, (size_t)(end - colon - 1)});
}

static bool is_secret_option(const char *option) {
    size_t size = strcspn(option, "=&?");
    const char *value = option + size + 1;
    return option[size] == '=' && cut_names_secret((cut_bytes){option, size}) &&
           cut_is_written_out((cut_bytes){value, strcspn(value, "&")});
}

/* An address that is another's option may have its marks escaped. */
static bool has_password(const char *authority) {
    const char *password = NULL;
    for (const char *at = authority; *at && !strchr("/?&", *at); at++) {
        if (!password && *at == ':') password = at + 1;
        if (!password && starts_in_any_case(at, "%3A")) password = at + strlen("%3A");
        if (*at != '@' && !starts_in_any_case(at, "%40")) continue;
        const char *secret = password ? password : authority; /* A name alone may be a token. */
        if (cut_is_written_out((cut_bytes){secret, (size_t)(at - secret)})) return true;
    }
    return false;
}

static bool holds_secret(const char *address) {
    static const char *const before_hosts[] = {"://", "%2F%2F", "registry="};
    static const char *const before_secrets[] = {"password=", "secret="};
    const char *login = skip_database_scheme(address);
    if (login && has_database_password(login)) return true;
    for (const char *at = login ? login : address; *at; at++) {
        if (strchr("?&", *at) && is_secret_option(at + 1)) return true;
        for (size_t i = 0; i < sizeof before_hosts / sizeof *before_hosts; i++) {
            if (!starts_in_any_case(at, before_hosts[i])) continue;
            const char *host = at + strlen(before_hosts[i]);
            bool is_scheme =
                starts_in_any_case(host, "http%3A%2F") || starts_in_any_case(host, "https%3A%2F");
            if (!is_scheme && has_password(host)) return true;
        }
        for (size_t i = 0; i < sizeof before_secrets / sizeof *before_secrets; i++) {
            if (!starts_in_any_case(at, before_secrets[i])) continue;
            const char *value = at + strlen(before_secrets[i]);
            if (cut_is_written_out((cut_bytes){value, strcspn(value, "&")})) return true;
        }
    }
    return false;
}

static bool always(const cut_variable *variable) {
    (void)variable;
    return true;
}

static bool never(const cut_variable *variable) { return !always(variable); }

/* A default may be the secret, or may give the marks that make one of the text beside it. */
bool cut_address_holds_secret(const char *address) {
    cut_buffer with_defaults = {0};
    cut_buffer with_names = {0};
    cut_add_without_defaults(&with_defaults, address, always);
    cut_add_without_defaults(&with_names, address, never);
    bool holds =
        holds_secret(cut_buffer_text(&with_defaults)) || holds_secret(cut_buffer_text(&with_names));
    cut_buffer_free(&with_defaults);
    cut_buffer_free(&with_names);
    return holds;
}

const char *cut_shown_address(const char *address, cut_arena *arena) {
    if (!cut_address_holds_secret(address)) return address;
    char *shown = cut_arena_copy(arena, address, strcspn(address, "?"));
    const char *login = skip_database_scheme(address);
    bool may_be_ahead_of_options =
        strstr(shown, ":-") || holds_secret(shown) || (login && has_database_password(login));
    return may_be_ahead_of_options ? "(an address with a password)"
                                   : cut_arena_printf(arena, "%s?...", shown);
}
