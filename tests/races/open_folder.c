/* tests/races/open_folder.c: opendir by way of open, in a ThreadSanitizer build. The sanitizer
 * sees closedir give a descriptor up, but not opendir take it. It would then blame closedir for
 * racing with the last user of that number, if a library that it does not watch had closed it. */
#include <dirent.h>
#include <fcntl.h>
#include <stddef.h>

__attribute__((visibility("default"))) DIR *open_folder(const char *path) __asm__("opendir");

DIR *open_folder(const char *path) {
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return folder < 0 ? NULL : fdopendir(folder);
}
