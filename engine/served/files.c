#include "engine/served/files.h"

#include "base/file.h"
#include "base/timestamp.h"
#include "engine/output/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <xxhash.h>

cut_status cut_log_folder(const cut_plan *plan, cut_arena *arena, const char **out,
                          cut_error *err) {
    cut_address address;
    cut_status status = cut_folder_address(plan->log.folder, plan->folder, arena, &address, err);
    if (status == CUT_OK && *address.uri.scheme)
        status = CUT_FAIL(err, CUT_BAD_REQUEST, "%s is no folder on this machine; give `to` a path",
                          address.shown);
    cut_uri group = {0};
    if (status == CUT_OK && plan->group.uri)
        status = cut_uri_parse(plan->group.uri, arena, &group, err);
    if (status != CUT_OK) cut_error_prefix(err, "%s:%d: log", plan->path, plan->log.line);
    *out = status == CUT_OK ? address.uri.path : NULL;
    if (*out && group.path) *out = cut_arena_printf(arena, "%s/%s", *out, group.path);
    return status;
}

const char *cut_log_mark_of_worker(const char *folder, const char *url, cut_arena *arena) {
    return cut_arena_printf(arena, "%s/.worker-%016lx", folder,
                            (unsigned long)XXH3_64bits(url, strlen(url)));
}

cut_log_file_name cut_log_file_name_at(int64_t time_us) {
    cut_log_file_name name;
    struct tm parts;
    gmtime_r(&(time_t){time_us / CUT_SECOND_US}, &parts);
    size_t size = strftime(name.text, sizeof name.text, "served-%Y%m%dT%H%M%S", &parts);
    (void)snprintf(name.text + size, sizeof name.text - size, ".%06dZ.jsonl",
                   (int)(time_us % CUT_SECOND_US));
    return name;
}

static int is_log_file(const struct dirent *entry) {
    return fnmatch("served-*.jsonl", entry->d_name, 0) == 0;
}

static int by_name(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

static void add_file(const char *path, const struct stat *about, cut_arena *arena,
                     cut_log_files *out) {
    const char *slash = strrchr(path, '/');
    int64_t changed_us = about->st_mtim.tv_sec * CUT_SECOND_US + about->st_mtim.tv_nsec / 1000;
    CUT_ARENA_PUSH(arena, *out,
                   (cut_log_file){path, slash ? slash + 1 : path, about->st_size, changed_us});
}

cut_status cut_list_log_files(const char *path, cut_arena *arena, cut_log_files *out,
                              cut_error *err) {
    *out = (cut_log_files){0};
    struct stat about;
    if (stat(path, &about) != 0)
        return errno == ENOENT ? CUT_OK : cut_fail_with_errno(err, "read", path);
    if (!S_ISDIR(about.st_mode)) {
        add_file(path, &about, arena, out);
        return CUT_OK;
    }
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_log_file, by_name);
    if (count < 0) return cut_fail_with_errno(err, "list", path);
    for (int i = 0; i < count; i++) {
        const char *file = cut_arena_printf(arena, "%s/%s", path, entries[i]->d_name);
        if (stat(file, &about) == 0) add_file(file, &about, arena, out);
        free(entries[i]);
    }
    free((void *)entries);
    return CUT_OK;
}

cut_status cut_visit_lines(const cut_log_file *file, cut_line_visitor visit, void *context,
                           cut_error *err) {
    FILE *stream = fopen(file->path, "re");
    if (!stream) return errno == ENOENT ? CUT_OK : cut_fail_with_errno(err, "read", file->path);
    char *text = NULL;
    size_t capacity = 0;
    cut_file_line line = {0};
    cut_status status = CUT_OK;
    for (ssize_t size = 0;
         status == CUT_OK && !line.is_torn && (size = getline(&text, &capacity, stream)) > 0;) {
        line.is_torn = text[size - 1] != '\n';
        line.text = (cut_bytes){text, (size_t)size - !line.is_torn};
        line.number++;
        status = visit(context, &line, err);
        line.offset += size;
    }
    if (status == CUT_OK && !feof(stream)) status = cut_fail_with_errno(err, "read", file->path);
    free(text);
    (void)fclose(stream);
    return status;
}
