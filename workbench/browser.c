#include "workbench/browser.h"

#include "base/file.h"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

/* In a session of its own, so that Ctrl-C in the terminal does not close the browser. */
static void start_apart(char *const *arguments) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    for (int file = STDIN_FILENO; file <= STDERR_FILENO; file++)
        posix_spawn_file_actions_addopen(&actions, file, "/dev/null", O_RDWR, 0);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    (void)posix_spawnp(NULL, arguments[0], &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
}

void cut_open_browser(const char *link, const char *private_folder) {
    if (!getenv("DISPLAY") && !getenv("WAYLAND_DISPLAY")) return;
    cut_arena arena = {0};
    char *path = cut_arena_printf(&arena, "%s/open.html", private_folder);
    const char *page = cut_arena_printf(
        &arena, "<!doctype html><meta http-equiv=\"refresh\" content=\"0; url=%s\">\n", link);
    if (cut_file_save(path, cut_bytes_of_text(page), &(cut_error){0}) == CUT_OK)
        start_apart((char *const[]){"xdg-open", path, NULL});
    cut_arena_free(&arena);
}
