#include "ingest/uri.h"

#include "base/suggest.h"
#include "graph/variables.h"

#include <curl/curl.h>

static bool is_unset(const cut_variable *variable) { return !cut_variable_value(variable); }

/* A default that applies is read as if it were written in the variable's place. */
static char *apply_defaults(const char *text, cut_arena *arena) {
    cut_buffer applied = {0};
    cut_add_without_defaults(&applied, text, is_unset);
    char *copy = cut_arena_printf(arena, "%s", cut_buffer_text(&applied));
    cut_buffer_free(&applied);
    return copy;
}

cut_status cut_expand_variables(const char *text, cut_arena *arena, const char **out,
                                cut_error *err) {
    text = apply_defaults(text, arena);
    const char *done = "";
    for (const char *start = NULL; (start = strstr(text, "${"));) {
        const char *end = strchr(start, '}');
        if (!end) return CUT_FAIL(err, CUT_BAD_REQUEST, "a \"${\" has no \"}\"; write ${NAME}");
        const char *name = cut_arena_copy(arena, start + 2, (size_t)(end - start - 2));
        const char *value = getenv(name);
        if (!value)
            return CUT_FAIL(err, CUT_BAD_REQUEST,
                            "the environment variable %s is not set; set it and run again", name);
        done = cut_arena_printf(arena, "%s%.*s%s", done, (int)(start - text), text, value);
        text = end + 1;
    }
    *out = cut_arena_printf(arena, "%s%s", done, text);
    return CUT_OK;
}

/* A variable that holds only the user or the password may hold any character. */
static cut_status expand_login(const char *text, cut_arena *arena, const char **out,
                               cut_error *err) {
    const char *separator = strstr(text, "://");
    const char *end = separator ? memrchr(separator, '@', 3 + strcspn(separator + 3, "/")) : NULL;
    const char *done = "";
    for (const char *start = NULL;
         end && (start = strstr(CUT_MAX(text, separator), "${")) && start < end;) {
        size_t size = CUT_MIN(strcspn(start, "}") + 1, (size_t)(end - start));
        const char *value = NULL;
        cut_status status =
            cut_expand_variables(cut_arena_copy(arena, start, size), arena, &value, err);
        if (status != CUT_OK) return status;
        char *escaped = curl_easy_escape(NULL, value, 0);
        done = cut_arena_printf(arena, "%s%.*s%s", done, (int)(start - text), text, escaped);
        curl_free(escaped);
        text = start + size;
    }
    return cut_expand_variables(cut_arena_printf(arena, "%s%s", done, text), arena, out, err);
}

/* Variables come after splitting and unescaping, so that their values may hold any character. */
static cut_status add_option(char *pair, cut_arena *arena, cut_uri *uri, cut_error *err) {
    cut_setting option = {.name = strsep(&pair, "=")};
    if (pair && strstr(pair, "%00"))
        return CUT_FAIL(err, CUT_BAD_REQUEST, "the option %s holds %%00, a NUL byte; remove it",
                        option.name);
    char *plain = curl_easy_unescape(NULL, pair ? pair : "", 0, NULL);
    cut_status status = cut_expand_variables(plain, arena, &option.value, err);
    curl_free(plain);
    CUT_ARENA_PUSH(arena, uri->options, option);
    return status;
}

static char *cut_off_options(char *text) {
    char *mark = (char *)cut_find_options(text);
    if (mark) *mark = '\0';
    return mark ? mark + 1 : NULL;
}

cut_status cut_uri_parse(const char *text, cut_arena *arena, cut_uri *out, cut_error *err) {
    *out = (cut_uri){.scheme = "", .host = ""};
    char *written = apply_defaults(text, arena);
    char *options = cut_off_options(written);
    cut_status status = expand_login(written, arena, &out->path, err);
    if (status != CUT_OK) return status;
    char *path = (char *)out->path;
    /* One variable may hold the whole source. */
    if (!options) options = cut_off_options(path);
    while (status == CUT_OK && options) status = add_option(strsep(&options, "&"), arena, out, err);
    char *separator = strstr(path, "://");
    if (!separator) return status;
    *separator = '\0';
    out->scheme = path;
    char *rest = separator + strlen("://");
    if (strcmp(out->scheme, "file") != 0) out->host = strsep(&rest, "/");
    out->path = rest ? rest : "";
    return status;
}

cut_status cut_uri_allow(const cut_uri *uri, const char *const *names, cut_error *err) {
    CUT_EACH(option, uri->options) {
        if (cut_choose("option", option->name, names, err) < 0) return CUT_BAD_REQUEST;
    }
    return CUT_OK;
}

const char *cut_settings_find(const cut_settings *settings, const char *name) {
    CUT_EACH(setting, *settings) {
        if (strcmp(setting->name, name) == 0) return setting->value;
    }
    return NULL;
}

const char *cut_source_option(const cut_source_address *address, const char *name,
                              cut_arena *arena) {
    cut_error ignored;
    cut_uri uri = {0};
    char *options = cut_off_options(apply_defaults(address->uri, arena));
    if (!options && cut_uri_parse(address->uri, arena, &uri, &ignored) != CUT_OK) return "";
    while (options) {
        if (add_option(strsep(&options, "&"), arena, &uri, &ignored) != CUT_OK) continue;
    }
    const char *value = cut_settings_find(&uri.options, name);
    return value ? value : "";
}

cut_status cut_uri_choose(const cut_uri *uri, const char *name, const char *const *choices,
                          int *out, cut_error *err) {
    const char *value = cut_settings_find(&uri->options, name);
    if (value) *out = cut_choose(name, value, choices, err);
    return value && *out < 0 ? CUT_BAD_REQUEST : CUT_OK;
}
