/* The log has a file for each batch, named by its number. One that ends in .compact stands for all
 * up to it. Each has a line with its version, and then a line of JSON for each data file. */
#include "ingest/files/spark_sink.h"

#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>

#define COMPACT ".compact"

static const char *last_step(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Spark writes a path as a URI. */
static void add_name(json_t *names, const char *uri) {
    cut_buffer name = {0};
    for (const char *at = last_step(uri); *at; at++) {
        char letter = *at;
        if (letter == '%' && at[1] && at[2]) {
            letter = (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        }
        cut_buffer_add(&name, &letter, 1);
    }
    json_object_set_new_nocheck(names, cut_buffer_text(&name), json_true());
    cut_buffer_free(&name);
}

static cut_status read_batch(const char *path, json_t *names, cut_error *err) {
    FILE *file = fopen(path, "re");
    if (!file) return cut_fail_with_errno(err, "open", path);
    char *line = NULL;
    size_t room = 0;
    bool is_sound = getline(&line, &room, file) > 0 && strcspn(line, "\r\n") == 2 &&
                    strncmp(line, "v1", 2) == 0;
    while (is_sound && getline(&line, &room, file) > 0) {
        json_t *entry = json_loads(line, 0, NULL);
        const char *uri = json_string_value(json_object_get(entry, "path"));
        if (uri) add_name(names, uri);
        is_sound = uri != NULL;
        json_decref(entry);
    }
    is_sound &= !ferror(file);
    free(line);
    (void)fclose(file);
    if (is_sound) return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_DATA,
                    "%s is not a log of Spark's version 1; copy the data elsewhere", path);
}

/* Or -1, for a file that is no batch. */
static int64_t batch_number(const char *name) {
    const char *rest = name + strspn(name, "0123456789");
    return rest > name && (!*rest || strcmp(rest, COMPACT) == 0) ? strtoll(name, NULL, 10) : -1;
}

static cut_status read_log(cut_spark_log *log, cut_arena *arena, cut_error *err) {
    const char *folder = cut_arena_printf(arena, "%s_spark_metadata", log->folder);
    DIR *entries = opendir(folder);
    if (!entries)
        return errno == ENOENT || errno == ENOTDIR ? CUT_OK
                                                   : cut_fail_with_errno(err, "open", folder);
    int64_t first = 0;
    CUT_LIST(const char *) batches = {0};
    for (const struct dirent *entry = NULL; (entry = readdir(entries));) {
        if (strstr(entry->d_name, COMPACT)) first = CUT_MAX(first, batch_number(entry->d_name));
        CUT_ARENA_PUSH(arena, batches, cut_arena_printf(arena, "%s", entry->d_name));
    }
    closedir(entries);
    log->names = json_object();
    cut_status status = CUT_OK;
    CUT_EACH(name, batches) {
        if (status == CUT_OK && batch_number(*name) >= first)
            status = read_batch(cut_path_within(folder, *name, arena), log->names, err);
    }
    return status;
}

/* The folder above the file's partitions, with its last slash. */
static char *sink_folder_of(const char *path) {
    char *folder = cut_copy_text(path);
    for (char *step = folder + (last_step(folder) - folder);;) {
        *step = '\0';
        if (step == folder) return folder;
        for (step--; step > folder && step[-1] != '/';) step--;
        if (!strchr(step, '=')) return folder;
    }
}

cut_status cut_spark_log_allows(cut_spark_log *log, const char *path, bool *out, cut_error *err) {
    char *folder = sink_folder_of(path);
    cut_status status = CUT_OK;
    if (log->folder && strcmp(folder, log->folder) == 0) {
        free(folder);
    } else {
        cut_spark_log_free(log);
        log->folder = folder;
        cut_arena arena = {0};
        status = read_log(log, &arena, err);
        cut_arena_free(&arena);
    }
    *out = !log->names || json_object_get(log->names, last_step(path));
    return status;
}

void cut_spark_log_free(cut_spark_log *log) {
    free(log->folder);
    json_decref(log->names);
    *log = (cut_spark_log){0};
}
