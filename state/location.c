#include "state/location.h"

#include "base/arena.h"
#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#define POINTER "DATABASE"
#define COPY_PREFIX "reload."
enum { LARGEST_POINTER_BYTES = 64 };

static bool names_copy(const char *name) {
    if (strncmp(name, COPY_PREFIX, strlen(COPY_PREFIX)) != 0) return false;
    const char *number = name + strlen(COPY_PREFIX);
    return *number && !number[strspn(number, "0123456789")];
}

static const char *join(cut_arena *arena, const char *folder, const char *name) {
    return cut_arena_printf(arena, "%s/%s", folder, name);
}

/* A file that cannot be looked at must not pass for one that is absent. */
static cut_status look_for(const char *path, bool *is_there, cut_error *err) {
    *is_there = access(path, F_OK) == 0;
    return *is_there || errno == ENOENT ? CUT_OK : cut_fail_with_errno(err, "read", path);
}

/* *name is NULL if the database is in `db`. That includes one that has been moved back by a writer
 * which was killed before it could delete the pointer. */
static cut_status read_pointer(const char *store, cut_arena *arena, const char **name,
                               cut_error *err) {
    const char *path = join(arena, store, POINTER);
    bool is_there = false;
    *name = NULL;
    cut_status status = look_for(path, &is_there, err);
    if (!is_there) return status;
    cut_buffer text = {0};
    status = cut_file_read(path, LARGEST_POINTER_BYTES, &text, err);
    const char *named = cut_arena_printf(arena, "%s", cut_buffer_text(&text));
    cut_buffer_free(&text);
    if (status == CUT_IO) return status;
    if (status != CUT_OK || !names_copy(named))
        return CUT_FAIL(err, CUT_CORRUPT, "%s is damaged; restore a backup", path);
    status = look_for(join(arena, join(arena, store, named), "db"), &is_there, err);
    if (is_there) *name = named;
    if (is_there || status != CUT_OK) return status;
    status = look_for(join(arena, store, "db"), &is_there, err);
    if (is_there || status != CUT_OK) return status;
    return CUT_FAIL(err, CUT_CORRUPT, "%s/%s/db is missing; restore a backup", store, named);
}

cut_status cut_location_find(const char *store, char **out, cut_error *err) {
    cut_arena arena = {0};
    const char *name = NULL;
    cut_status status = read_pointer(store, &arena, &name, err);
    *out = status == CUT_OK ? cut_copy_text(name ? join(&arena, store, name) : store) : NULL;
    cut_arena_free(&arena);
    return status;
}

char *cut_location_for_copy(const char *store) {
    cut_buffer path = {0};
    for (long number = 1; path.size == 0 || access(cut_buffer_text(&path), F_OK) == 0; number++) {
        path.size = 0;
        cut_buffer_printf(&path, "%s/" COPY_PREFIX "%ld", store, number);
    }
    return cut_buffer_text(&path);
}

cut_status cut_location_switch(const char *store, const char *copy, cut_error *err) {
    cut_arena arena = {0};
    const char *partial = join(&arena, store, POINTER ".partial");
    cut_status status = cut_sync_path(copy, err);
    if (status == CUT_OK) status = cut_sync_path(store, err);
    if (status == CUT_OK)
        status = cut_file_save(partial, cut_bytes_of_text(strrchr(copy, '/') + 1), err);
    if (status == CUT_OK && rename(partial, join(&arena, store, POINTER)) != 0)
        status = cut_fail_with_errno(err, "write to", store);
    cut_arena_free(&arena);
    return status == CUT_OK ? cut_sync_path(store, err) : status;
}

/* kept may be NULL. With no database in use, a copy may be all that there is. */
static cut_status remove_copies(const char *store, const char *kept, cut_arena *arena,
                                cut_error *err) {
    bool has_database = kept != NULL;
    cut_status status = kept ? CUT_OK : look_for(join(arena, store, "db"), &has_database, err);
    if (status != CUT_OK) return status;
    DIR *entries = opendir(store);
    if (!entries) return cut_fail_with_errno(err, "read", store);
    for (const struct dirent *entry = NULL; status == CUT_OK && (entry = readdir(entries));) {
        if (!names_copy(entry->d_name) || (kept && strcmp(entry->d_name, kept) == 0)) continue;
        if (has_database) {
            cut_remove_tree(join(arena, store, entry->d_name));
        } else {
            status =
                CUT_FAIL(err, CUT_CORRUPT, "%s/" POINTER " is missing; restore a backup", store);
        }
    }
    closedir(entries);
    return status;
}

static cut_status remove_others(const char *store, cut_arena *arena, const char **kept,
                                cut_error *err) {
    cut_status status = read_pointer(store, arena, kept, err);
    /* A writer that was killed may have left the pointer's name unsynced. */
    if (status == CUT_OK && *kept) status = cut_sync_path(store, err);
    if (status == CUT_OK && *kept) cut_remove_tree(join(arena, store, "db"));
    return status == CUT_OK ? remove_copies(store, *kept, arena, err) : status;
}

cut_status cut_location_remove_others(const char *store, cut_error *err) {
    cut_arena arena = {0};
    cut_status status = remove_others(store, &arena, &(const char *){NULL}, err);
    cut_arena_free(&arena);
    return status;
}

cut_status cut_location_reset(const char *store, cut_error *err) {
    cut_arena arena = {0};
    const char *kept = NULL;
    cut_status status = remove_others(store, &arena, &kept, err);
    const char *copy = kept ? join(&arena, store, kept) : NULL;
    if (status == CUT_OK && copy)
        status = cut_publish_folder(join(&arena, copy, "db"), join(&arena, store, "db"), err);
    if (status == CUT_OK && copy) cut_remove_tree(copy);
    /* It must be gone for good before another copy takes the name that it has. */
    const char *pointer = join(&arena, store, POINTER);
    if (status == CUT_OK && access(pointer, F_OK) == 0)
        status = unlink(pointer) == 0 ? cut_sync_path(store, err)
                                      : cut_fail_with_errno(err, "delete", pointer);
    cut_arena_free(&arena);
    return status;
}
