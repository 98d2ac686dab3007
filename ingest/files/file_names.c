#include "ingest/files/file_names.h"

#include "base/memory.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

static bool is_one_of(const char *extension, const char *const *choices, size_t count) {
    for (size_t i = 0; extension && i < count; i++) {
        if (strcasecmp(extension + 1, choices[i]) == 0) return true;
    }
    return false;
}

size_t cut_without_packing(const char *name) {
    static const char *const packings[] = {"gz", "zst", "bz2", "xz", "zip"};
    const char *extension = strrchr(name, '.');
    return is_one_of(extension, packings, CUT_COUNT_OF(packings)) ? (size_t)(extension - name)
                                                                  : strlen(name);
}

bool cut_name_has_extension(const char *name, const char *extension) {
    size_t end = cut_without_packing(name);
    while (end > 0 && strchr("0123456789.-_", name[end - 1])) end--;
    size_t size = strlen(extension);
    return end > size && name[end - size - 1] == '.' &&
           strncasecmp(name + end - size, extension, size) == 0;
}

bool cut_path_is_hidden(const char *path) {
    for (const char *step = path; *step; step += strspn(step, "/")) {
        size_t size = strcspn(step, "/");
        bool is_same_folder = size == 1 && step[0] == '.';
        if ((step[0] == '.' && !is_same_folder) || (step[0] == '_' && !memchr(step, '=', size)))
            return true;
        step += size;
    }
    return false;
}

bool cut_name_shows_no_data(const char *name) {
    static const char *const extensions[] = {
        "md",     "rst",  "pdf", "html", "png",     "jpg",        "yaml",      "yml", "toml",
        "ini",    "py",   "sql", "sh",   "ipynb",   "avsc",       "crc",       "md5", "sha1",
        "sha256", "lock", "tmp", "part", "partial", "crdownload", "inprogress"};
    const char *slash = strrchr(name, '/');
    if (slash) name = slash + 1;
    return is_one_of(strrchr(name, '.'), extensions, CUT_COUNT_OF(extensions)) ||
           fnmatch("@(@(readme|licen[sc]e)?(.txt)|thumbs.db|*~)", name,
                   FNM_CASEFOLD | FNM_EXTMATCH) == 0;
}

const char *cut_columnar_format_of(const char *name) {
    static const char *const extensions[][2] = {
        {".parquet", "parquet"}, {".parq", "parquet"},  {".pq", "parquet"}, {".arrow", "arrow"},
        {".arrows", "arrow"},    {".feather", "arrow"}, {".ipc", "arrow"}};
    const char *extension = strrchr(name, '.');
    for (size_t i = 0; extension && i < CUT_COUNT_OF(extensions); i++) {
        if (strcasecmp(extension, extensions[i][0]) == 0) return extensions[i][1];
    }
    return NULL;
}
