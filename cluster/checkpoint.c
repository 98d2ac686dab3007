#include "cluster/checkpoint.h"

#include "base/timestamp.h"
#include "cluster/report.h"
#include "state/sharing.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>
#include <xxhash.h>

/* In the store: the manifest that it was last saved as, or restored from. */
#define RECORD "checkpoint.json"
#define MARKER "CUTLINE"

enum { READ_BYTES = 1 << 20 };

typedef struct {
    const cut_checkpoint_places *places;
    json_t *record; /* Or NULL. */
    json_t *listed; /* What the archive had before. */
    json_t *manifest;
    cut_arena arena;
} checkpointing;

static const char *within(checkpointing *at, const char *folder, const char *path) {
    return cut_arena_printf(&at->arena, "%s/%s", folder, path);
}

static checkpointing begin(const cut_checkpoint_places *places) {
    checkpointing at = {.places = places};
    at.record = json_load_file(within(&at, places->store, RECORD), 0, NULL);
    return at;
}

static void end(checkpointing *at) {
    json_decref(at->record);
    json_decref(at->listed);
    json_decref(at->manifest);
    cut_arena_free(&at->arena);
}

static cut_status hash_file(checkpointing *at, const char *path, const char **out, cut_error *err) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return cut_fail_with_errno(err, "read", path);
    char *bytes = cut_resize(NULL, READ_BYTES, 1);
    XXH3_state_t *state = XXH3_createState();
    XXH3_64bits_reset(state);
    ssize_t size = 0;
    while ((size = read(file, bytes, READ_BYTES)) > 0)
        XXH3_64bits_update(state, bytes, (size_t)size);
    cut_status status = size < 0 ? cut_fail_with_errno(err, "read", path) : CUT_OK;
    *out = cut_arena_printf(&at->arena, "%016lx", (unsigned long)XXH3_64bits_digest(state));
    XXH3_freeState(state);
    free(bytes);
    close(file);
    return status;
}

static json_t *entry_of(const json_t *manifest, const char *path) {
    return json_object_get(json_object_get(manifest, "files"), path);
}

/* A table file of the store's that the published checkpoint has too; or NULL. */
static json_t *shared_entry(const checkpointing *at, const char *path) {
    json_t *entry = entry_of(at->places->published, path);
    return fnmatch("*.sst", path, 0) == 0 && json_equal(entry, entry_of(at->record, path)) ? entry
                                                                                           : NULL;
}

static cut_status save_file(checkpointing *at, const char *folder, const char *path,
                            cut_error *err) {
    json_t *files = json_object_get(at->manifest, "files");
    json_t *shared = shared_entry(at, path);
    if (shared && json_object_get(at->listed, cut_report_text(shared, "name"))) {
        json_object_set(files, path, shared);
        return CUT_OK;
    }
    const char *name =
        cut_arena_printf(&at->arena, "%s-%s", cut_report_text(at->manifest, "id"), basename(path));
    const char *hash = "";
    cut_status status = hash_file(at, within(at, folder, path), &hash, err);
    if (status == CUT_OK)
        status = cut_archive_put(&at->places->archive, name, within(at, folder, path), err);
    json_object_set_new(files, path, json_pack("{s:s,s:s}", "name", name, "hash", hash));
    return status;
}

static cut_status save_files(checkpointing *at, cut_error *err) {
    cut_read_lease lease;
    cut_status status = cut_read_lease_take(at->places->store, &lease, err);
    if (status != CUT_OK) return status;
    DIR *entries = opendir(within(at, lease.folder, "db"));
    status = entries ? save_file(at, at->places->store, MARKER, err)
                     : cut_fail_with_errno(err, "read", lease.folder);
    for (const struct dirent *entry = NULL;
         status == CUT_OK && entries && (entry = readdir(entries));) {
        if (entry->d_name[0] != '.')
            status = save_file(at, lease.folder, within(at, "db", entry->d_name), err);
    }
    if (entries) closedir(entries);
    cut_read_lease_return(&lease);
    return status;
}

/* One that a crash cuts short reads as none. */
static cut_status save_record(checkpointing *at, const char *store, const json_t *manifest,
                              cut_error *err) {
    char *text = json_dumps(manifest, JSON_COMPACT);
    cut_status status = cut_file_save(within(at, store, RECORD), cut_bytes_of_text(text), err);
    free(text);
    return status;
}

/* The list was made while this worker still had the shard, so it has no file of a later owner's.
 * The checkpoint before stays, for whoever is restoring it. */
static cut_status remove_old_files(checkpointing *at, cut_error *err) {
    const json_t *kept[] = {at->manifest, at->places->drops_earlier ? NULL : at->places->published};
    const char *key = NULL;
    json_t *entry = NULL;
    for (size_t i = 0; i < CUT_COUNT_OF(kept); i++) {
        json_object_foreach(json_object_get(kept[i], "files"), key, entry)
            json_object_del(at->listed, cut_report_text(entry, "name"));
    }
    json_t *names = json_array();
    json_object_foreach(at->listed, key, entry) json_array_append_new(names, json_string(key));
    cut_status status = cut_archive_remove(&at->places->archive, names, err);
    json_decref(names);
    return status;
}

/* Else the tries that fail on a full disk would keep it full, since only a success clears up. */
static void remove_new_files(const checkpointing *at) {
    const char *id = cut_report_text(at->manifest, "id");
    json_t *names = json_array();
    const char *path = NULL;
    json_t *entry = NULL;
    json_object_foreach(json_object_get(at->manifest, "files"), path, entry) {
        if (strncmp(cut_report_text(entry, "name"), id, strlen(id)) == 0)
            json_array_append(names, json_object_get(entry, "name"));
    }
    cut_error ignored;
    cut_archive_remove(&at->places->archive, names, &ignored);
    json_decref(names);
}

cut_status cut_checkpoint_save(const cut_checkpoint_places *places, cut_manifest_publisher publish,
                               void *context, cut_error *err) {
    checkpointing at = begin(places);
    uint64_t id = 0;
    CUT_ASSERT(getrandom(&id, sizeof id, 0) == sizeof id);
    at.manifest = json_pack("{s:o,s:I,s:{}}", "id", json_sprintf("%016lx", (unsigned long)id),
                            "time", (json_int_t)cut_now_us(), "files");
    cut_status status = cut_archive_list(&places->archive, &at.listed, err);
    if (status == CUT_OK) status = save_files(&at, err);
    /* Not after publishing, which may have worked though it seems to fail. */
    if (status != CUT_OK) remove_new_files(&at);
    if (status == CUT_OK) status = publish(context, at.manifest, err);
    if (status == CUT_OK) status = save_record(&at, places->store, at.manifest, err);
    if (status == CUT_OK) status = remove_old_files(&at, err);
    end(&at);
    return status;
}

static cut_status fetch_file(checkpointing *at, const json_t *entry, const char *target,
                             cut_error *err) {
    const cut_archive *archive = &at->places->archive;
    const char *name = cut_report_text(entry, "name");
    const char *hash = "";
    cut_status status = cut_archive_get(archive, name, target, err);
    if (status == CUT_OK) status = hash_file(at, target, &hash, err);
    if (status == CUT_OK && strcmp(hash, cut_report_text(entry, "hash")) != 0)
        return CUT_FAIL(err, CUT_IO, "%s is damaged",
                        cut_address_within(&archive->folder, name, &at->arena).shown);
    return status;
}

static cut_status restore_files(checkpointing *at, const char *partial, cut_restored *out,
                                cut_error *err) {
    const char *path = NULL;
    json_t *entry = NULL;
    json_object_foreach(json_object_get(at->places->published, "files"), path, entry) {
        if ((strcmp(path, MARKER) != 0 && fnmatch("db/*", path, FNM_PATHNAME) != 0) ||
            strchr(cut_report_text(entry, "name"), '/'))
            return CUT_FAIL(err, CUT_IO, "its manifest names a file outside the store");
        const char *target = within(at, partial, path);
        bool is_reused =
            shared_entry(at, path) && link(within(at, at->places->store, path), target) == 0;
        (*(is_reused ? &out->reused : &out->fetched))++;
        cut_status status = is_reused ? CUT_OK : fetch_file(at, entry, target, err);
        if (status != CUT_OK) return status;
    }
    return cut_sync_path(within(at, partial, "db"), err);
}

static cut_status replace_store(checkpointing *at, cut_restored *out, cut_error *err) {
    const char *store = at->places->store;
    const char *partial = cut_arena_printf(&at->arena, "%s.partial", store);
    cut_remove_tree(partial);
    cut_status status = cut_make_folders(within(at, partial, "db"), err);
    if (status == CUT_OK) status = restore_files(at, partial, out, err);
    if (status == CUT_OK) status = save_record(at, partial, at->places->published, err);
    if (status == CUT_OK) {
        cut_store_discard(store);
        status = cut_publish_folder(partial, store, err);
    }
    cut_remove_tree(partial);
    return status;
}

cut_status cut_checkpoint_restore(const cut_checkpoint_places *places, cut_restored *out,
                                  cut_error *err) {
    *out = (cut_restored){0};
    if (!places->published) return CUT_OK;
    checkpointing at = begin(places);
    bool is_current =
        json_equal(json_object_get(at.record, "id"), json_object_get(places->published, "id"));
    cut_status status = is_current ? CUT_OK : replace_store(&at, out, err);
    end(&at);
    if (status == CUT_OK || status == CUT_CANCELLED) return status;
    cut_error reason = *err;
    return CUT_FAIL(
        err, CUT_IO,
        "cannot restore the last checkpoint: %s. Every worker must reach the same `checkpoints`; "
        "if its files are lost, give the group a new name",
        reason.message);
}

int64_t cut_checkpoint_journal_offset(const char *store) {
    checkpointing at = begin(&(cut_checkpoint_places){.store = store});
    int64_t offset = json_integer_value(json_object_get(at.record, "journal"));
    end(&at);
    return offset;
}

/* It is renamed first, so that a crash leaves no half of a store under its name. */
void cut_store_discard(const char *store) {
    cut_buffer aside = {0};
    cut_buffer_printf(&aside, "%s.old", store);
    cut_remove_tree(cut_buffer_text(&aside));
    if (rename(store, aside.bytes) == 0) cut_remove_tree(aside.bytes);
    cut_buffer_free(&aside);
}
