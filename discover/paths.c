#include "discover/paths.h"

#include "base/buffer.h"

#include <limits.h>
#include <unistd.h>

static const char *made_absolute(cut_arena *arena, const char *path) {
    char here[PATH_MAX];
    if (!getcwd(here, sizeof here)) return path;
    if (strcmp(here, "/") == 0) *here = '\0';
    for (;;) {
        size_t size = strcspn(path, "/");
        if (size == 0 || size > 2 || strspn(path, ".") != size) break;
        if (size == 2 && *here) *strrchr(here, '/') = '\0';
        path += size + strspn(path + size, "/");
    }
    return cut_arena_printf(arena, "%s/%s%s", here, path, *path ? "/" : "");
}

const char *cut_path_from(cut_arena *arena, const char *folder, const char *path) {
    if (!folder || *path == '/') return path;
    const char *target = made_absolute(arena, path);
    const char *start = cut_arena_printf(arena, "%s/", strcmp(folder, "/") == 0 ? "" : folder);
    size_t shared = 0;
    for (size_t i = 0; start[i] && start[i] == target[i]; i++) {
        if (start[i] == '/') shared = i + 1;
    }
    const char *way = target + shared;
    for (const char *at = start + shared; *at; at++) {
        if (*at == '/') way = cut_arena_printf(arena, "../%s", way);
    }
    return *way ? cut_arena_copy(arena, way, strlen(way) - 1) : ".";
}

const char *cut_glob_escape(cut_arena *arena, cut_bytes text) {
    char *escaped = CUT_ZEROED(arena, char, 3 * text.size + 1);
    char *end = escaped;
    for (const char *at = text.bytes; at < text.bytes + text.size; at++) {
        if (strchr("*[{},\\", *at)) *end++ = '\\';
        /* After a backslash it could still be taken for the start of options. */
        end = *at == '?' ? stpcpy(end, "[?]") : mempcpy(end, at, 1);
    }
    return escaped;
}

static void add_options(cut_buffer *out, cut_arena *arena, const char *folder,
                        const cut_settings *options) {
    CUT_EACH(option, *options) {
        cut_buffer_printf(out, "%c%s=", option == options->items ? '?' : '&', option->name);
        bool is_path = strcmp(option->name, "schema") == 0;
        for (const char *at = is_path ? cut_path_from(arena, folder, option->value) : option->value;
             *at; at++)
            cut_buffer_printf(out, *at == '%' || *at == '&' ? "%%%02X" : "%c", *at);
    }
}

const char *cut_file_set_source(cut_arena *arena, const char *folder, const cut_file_set *files) {
    const char *path = cut_path_from(arena, folder, files->path);
    bool is_glob = files->pattern || strstr(path, "${") || strchr(path, '?');
    cut_buffer text = {0};
    if (!files->pattern || strcmp(path, ".") != 0)
        cut_buffer_printf(&text, "%s%s",
                          is_glob ? cut_glob_escape(arena, cut_bytes_of_text(path)) : path,
                          files->pattern ? "/" : "");
    if (files->pattern) cut_buffer_add_text(&text, files->pattern);
    add_options(&text, arena, folder, &files->options);
    const char *source = cut_arena_printf(arena, "%s", cut_buffer_text(&text));
    cut_buffer_free(&text);
    return source;
}

const char *cut_topic_source(cut_arena *arena, const char *folder, const char *address) {
    const char *option = strstr(address, "?schema=");
    if (!option) option = strstr(address, "&schema=");
    const char *value = option ? option + strlen("?schema=") : NULL;
    if (!value || *value == '$') return address;
    size_t size = strcspn(value, "&");
    return cut_arena_printf(arena, "%.*s%s%s", (int)(value - address), address,
                            cut_path_from(arena, folder, cut_arena_copy(arena, value, size)),
                            value + size);
}
