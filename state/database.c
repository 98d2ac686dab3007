#include "state/database.h"

#include "state/blob_cache.h"
#include "state/commit_note.h"
#include "state/environment.h"

#include <endian.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum { ENTRIES, PAGES, SENT, FAMILIES };
static const char *const family_names[FAMILIES] = {"default", "pages", "sent"};

enum { ENTRY_CACHE_DIVISOR = 16 };

/* Each commit adds 1 to this entry, so it falls short whichever of them is lost. */
static const char commits_key = '#';

struct cut_database {
    rocksdb_t *handle;
    char *folder;
    cut_buffer note_path;
    uint64_t commits;
    _Atomic(rocksdb_column_family_handle_t *) families[FAMILIES]; /* SENT may be NULL. */
    rocksdb_options_t *options[FAMILIES];
    rocksdb_cache_t *cache; /* For entries, and a small part of the memory. */
    cut_blob_cache *blobs;
    rocksdb_readoptions_t *reading, *reading_once;
    rocksdb_writeoptions_t *synced;
    /* A checkpoint lists its files one by one, and no commit or drop may fall between them. */
    pthread_mutex_t changing;
};

/* Turns RocksDB's message, if there is one, into ours, and frees it. */
static cut_status check(const cut_database *database, const char *verb, char *message,
                        cut_error *err) {
    if (!message) return CUT_OK;
    bool is_corrupt = strncmp(message, "Corruption", strlen("Corruption")) == 0;
    cut_error_set(err, "cannot %s the store %s: %s; %s", verb, database->folder, message,
                  is_corrupt ? "it is damaged, so restore a backup or ingest into a new one"
                             : "fix that and run the command again");
    rocksdb_free(message);
    return is_corrupt ? CUT_CORRUPT : CUT_IO;
}

static rocksdb_options_t *make_options(int family, rocksdb_cache_t *cache) {
    rocksdb_options_t *options = rocksdb_options_create();
    rocksdb_options_set_create_if_missing(options, 1);
    rocksdb_options_set_create_missing_column_families(options, 1);
    cut_environment_apply(options);
    if (family == ENTRIES) rocksdb_options_set_uint64add_merge_operator(options);
    /* It grows with every flush, and each checkpoint copies it. */
    rocksdb_options_set_max_manifest_file_size(options, (size_t)1 << 20);
    rocksdb_options_set_stats_dump_period_sec(options, 0);
    rocksdb_options_set_stats_persist_period_sec(options, 0);
    /* A reader holds every file open from the start, so a later writer cannot take one away. */
    rocksdb_options_set_max_open_files(options, -1);
    rocksdb_options_set_max_file_opening_threads(options, 1);
    /* Else the last lookup to use a dropped file is the one that deletes it. */
    rocksdb_options_set_avoid_unnecessary_blocking_io(options, 1);
    /* A torn end of the log was never acknowledged; damage before it must not pass for one. */
    rocksdb_options_set_wal_recovery_mode(options,
                                          rocksdb_tolerate_corrupted_tail_records_recovery);
    /* Else a few changes to one family would keep the logs of all that follows them. */
    rocksdb_options_set_max_total_wal_size(options, (uint64_t)16 << 20);
    rocksdb_options_set_write_buffer_size(options, (size_t)4 << 20);
    rocksdb_options_set_compression(options, family == PAGES ? rocksdb_lz4_compression
                                                             : rocksdb_no_compression);
    rocksdb_options_set_disable_auto_compactions(options, family == PAGES);

    rocksdb_block_based_table_options_t *table = rocksdb_block_based_options_create();
    rocksdb_block_based_options_set_block_cache(table, cache);
    /* The default of RocksDB 9 is 6, which a machine with RocksDB 7 could not read. */
    rocksdb_block_based_options_set_format_version(table, 5);
    rocksdb_options_set_block_based_table_factory(options, table);
    rocksdb_block_based_options_destroy(table);
    return options;
}

static cut_status count_commits(cut_database *database, cut_error *err) {
    char *message = NULL;
    size_t size = 0;
    char *value =
        rocksdb_get(database->handle, database->reading, &commits_key, 1, &size, &message);
    if (size == sizeof database->commits) memcpy(&database->commits, value, size);
    rocksdb_free(value);
    uint64_t noted = 0;
    cut_buffer_printf(&database->note_path, "%s/db/COMMITS", database->folder);
    cut_status status = check(database, "read", message, err);
    if (status == CUT_OK)
        status = cut_commit_note_read(cut_buffer_text(&database->note_path), &noted, err);
    if (status != CUT_OK || database->commits >= noted) return status;
    return CUT_FAIL(err, CUT_CORRUPT,
                    "the store %s is damaged: only %lu of its %lu commits can be read; restore a "
                    "backup, or ingest into a new store",
                    database->folder, (unsigned long)database->commits, (unsigned long)noted);
}

static int count_families(const rocksdb_options_t *options, const char *path) {
    char *message = NULL; /* Opening meets the same fault, unless the database is new. */
    size_t count = 0;
    char **names = rocksdb_list_column_families(options, path, &count, &message);
    rocksdb_list_column_families_destroy(names, count);
    rocksdb_free(message);
    return count > SENT ? FAMILIES : SENT;
}

cut_status cut_database_open(const char *folder, bool to_write, size_t cache_bytes,
                             cut_database **out, cut_error *err) {
    cut_database *database = cut_alloc(1, sizeof *database);
    *database =
        (cut_database){.folder = cut_copy_text(folder), .changing = PTHREAD_MUTEX_INITIALIZER};
    database->cache = rocksdb_cache_create_lru(cache_bytes / ENTRY_CACHE_DIVISOR);
    database->blobs = cut_blob_cache_new(cache_bytes - cache_bytes / ENTRY_CACHE_DIVISOR);
    for (int family = 0; family < FAMILIES; family++)
        database->options[family] = make_options(family, database->cache);
    database->reading = rocksdb_readoptions_create();
    database->reading_once = rocksdb_readoptions_create();
    rocksdb_readoptions_set_fill_cache(database->reading_once, 0);
    database->synced = rocksdb_writeoptions_create();
    rocksdb_writeoptions_set_sync(database->synced, 1);

    const rocksdb_options_t *const *options = (const rocksdb_options_t *const *)database->options;
    cut_buffer path = {0};
    cut_buffer_printf(&path, "%s/db", folder);
    char *message = NULL;
    int count = count_families(options[ENTRIES], cut_buffer_text(&path));
    rocksdb_column_family_handle_t *families[FAMILIES] = {0};
    database->handle =
        to_write ? rocksdb_open_column_families(options[ENTRIES], path.bytes, count, family_names,
                                                options, families, &message)
                 : rocksdb_open_for_read_only_column_families(options[ENTRIES], path.bytes, count,
                                                              family_names, options, families, 0,
                                                              &message);
    for (int family = 0; database->handle && family < count; family++)
        database->families[family] = families[family];
    cut_buffer_free(&path);
    cut_status status = check(database, "open", message, err);
    if (status == CUT_OK) status = count_commits(database, err);
    if (status != CUT_OK) cut_database_free(database);
    *out = status == CUT_OK ? database : NULL;
    return status;
}

void cut_database_resize_cache(cut_database *database, size_t cache_bytes) {
    rocksdb_cache_set_capacity(database->cache, cache_bytes / ENTRY_CACHE_DIVISOR);
    cut_blob_cache_resize(database->blobs, cache_bytes - cache_bytes / ENTRY_CACHE_DIVISOR);
}

void cut_database_free(cut_database *database) {
    if (!database) return;
    cut_blob_cache_free(database->blobs);
    for (int family = 0; family < FAMILIES; family++) {
        if (database->families[family])
            rocksdb_column_family_handle_destroy(database->families[family]);
    }
    if (database->handle) rocksdb_close(database->handle);
    for (int family = 0; family < FAMILIES; family++)
        rocksdb_options_destroy(database->options[family]);
    rocksdb_cache_destroy(database->cache);
    rocksdb_readoptions_destroy(database->reading);
    rocksdb_readoptions_destroy(database->reading_once);
    rocksdb_writeoptions_destroy(database->synced);
    cut_buffer_free(&database->note_path);
    free(database->folder);
    free(database);
}

static cut_status close_iterator(const cut_database *database, rocksdb_iterator_t *iterator,
                                 cut_error *err) {
    char *message = NULL;
    rocksdb_iter_get_error(iterator, &message);
    rocksdb_iter_destroy(iterator);
    return check(database, "read", message, err);
}

static cut_status scan_family(const cut_database *database, int family, cut_bytes prefix,
                              cut_entry_visitor visit, void *context, cut_error *err) {
    if (!database->families[family]) return CUT_OK;
    rocksdb_iterator_t *iterator =
        rocksdb_create_iterator_cf(database->handle, database->reading, database->families[family]);
    cut_status status = CUT_OK;
    rocksdb_iter_seek(iterator, prefix.bytes, prefix.size);
    for (; status == CUT_OK && rocksdb_iter_valid(iterator); rocksdb_iter_next(iterator)) {
        cut_bytes key;
        cut_bytes value;
        key.bytes = rocksdb_iter_key(iterator, &key.size);
        if (key.size < prefix.size || memcmp(key.bytes, prefix.bytes, prefix.size) != 0) break;
        value.bytes = rocksdb_iter_value(iterator, &value.size);
        status = visit(context, (cut_bytes){key.bytes + prefix.size, key.size - prefix.size}, value,
                       err);
    }
    cut_status closed = close_iterator(database, iterator, err);
    return closed != CUT_OK ? closed : status;
}

cut_status cut_database_scan(const cut_database *database, cut_bytes prefix,
                             cut_entry_visitor visit, void *context, cut_error *err) {
    return scan_family(database, ENTRIES, prefix, visit, context, err);
}

static rocksdb_writebatch_t *batch_of(cut_changes *changes) {
    return (rocksdb_writebatch_t *)changes;
}

cut_changes *cut_changes_new(void) { return (cut_changes *)rocksdb_writebatch_create(); }

void cut_changes_put(cut_changes *changes, cut_bytes key, cut_bytes value) {
    rocksdb_writebatch_put(batch_of(changes), key.bytes, key.size, value.bytes, value.size);
}

void cut_changes_delete(cut_changes *changes, cut_bytes key) {
    rocksdb_writebatch_delete(batch_of(changes), key.bytes, key.size);
}

void cut_changes_delete_range(cut_changes *changes, cut_bytes first, cut_bytes end) {
    rocksdb_writebatch_delete_range(batch_of(changes), first.bytes, first.size, end.bytes,
                                    end.size);
}

size_t cut_changes_bytes(cut_changes *changes) {
    size_t size = 0;
    rocksdb_writebatch_data(batch_of(changes), &size);
    return size;
}

void cut_changes_free(cut_changes *changes) {
    if (changes) rocksdb_writebatch_destroy(batch_of(changes));
}

cut_status cut_database_write(cut_database *database, cut_changes *changes, cut_error *err) {
    char *message = NULL;
    const uint64_t one = 1;
    rocksdb_writebatch_merge(batch_of(changes), &commits_key, 1, (const char *)&one, sizeof one);
    pthread_mutex_lock(&database->changing);
    rocksdb_write(database->handle, database->synced, batch_of(changes), &message);
    cut_status status = check(database, "write to", message, err);
    if (status == CUT_OK)
        status = cut_commit_note_write(database->note_path.bytes, ++database->commits, err);
    pthread_mutex_unlock(&database->changing);
    rocksdb_writebatch_clear(batch_of(changes));
    return status;
}

cut_status cut_database_settle(cut_database *database, cut_error *err) {
    rocksdb_flushoptions_t *options = rocksdb_flushoptions_create();
    char *message = NULL;
    rocksdb_flush(database->handle, options, &message);
    if (!message && database->families[SENT])
        rocksdb_flush_cf(database->handle, options, database->families[SENT], &message);
    rocksdb_flushoptions_destroy(options);
    return check(database, "write to", message, err);
}

/* RocksDB's C API drops a compaction's status, so a failure shows only in a count. */
static cut_status check_compactions(const cut_database *database, cut_error *err) {
    uint64_t failures = 0;
    rocksdb_property_int(database->handle, "rocksdb.background-errors", &failures);
    return failures == 0 ? CUT_OK
                         : CUT_FAIL(err, CUT_IO,
                                    "cannot rewrite the files of the store %s, so deleted records "
                                    "are still in them; see that its disk works and has room, and "
                                    "run the command again",
                                    database->folder);
}

cut_status cut_database_purge(cut_database *database, cut_error *err) {
    cut_status status = cut_database_settle(database, err);
    rocksdb_compactoptions_t *options = rocksdb_compactoptions_create();
    rocksdb_compactoptions_set_bottommost_level_compaction(options, 2 /* always */);
    if (status == CUT_OK) rocksdb_compact_range_opt(database->handle, options, NULL, 0, NULL, 0);
    if (status == CUT_OK && database->families[SENT])
        rocksdb_compact_range_cf_opt(database->handle, database->families[SENT], options, NULL, 0,
                                     NULL, 0);
    rocksdb_compactoptions_destroy(options);
    return status == CUT_OK ? check_compactions(database, err) : status;
}

cut_status cut_database_checkpoint(cut_database *database, const char *folder, cut_error *err) {
    cut_buffer path = {0};
    cut_buffer_printf(&path, "%s/db", folder);
    char *message = NULL;
    rocksdb_checkpoint_t *checkpoint = rocksdb_checkpoint_object_create(database->handle, &message);
    if (checkpoint) {
        pthread_mutex_lock(&database->changing);
        rocksdb_checkpoint_create(checkpoint, cut_buffer_text(&path), 0, &message);
        pthread_mutex_unlock(&database->changing);
        rocksdb_checkpoint_object_destroy(checkpoint);
    }
    cut_buffer_free(&path);
    return check(database, "copy", message, err);
}

typedef struct __attribute__((packed)) {
    uint64_t run;
    uint32_t number;
} blob_key;

static blob_key key_of(uint64_t run, uint32_t number) {
    return (blob_key){htobe64(run), htobe32(number)};
}

static void release_pinned(void *handle) { rocksdb_pinnableslice_destroy(handle); }

static cut_blob blob_of(rocksdb_pinnableslice_t *value) {
    cut_blob blob = {.handle = value, .release = release_pinned};
    blob.bytes.bytes = rocksdb_pinnableslice_value(value, &blob.bytes.size);
    return blob;
}

cut_status cut_database_add_sent_family(cut_database *database, cut_error *err) {
    if (database->families[SENT]) return CUT_OK;
    char *message = NULL;
    pthread_mutex_lock(&database->changing);
    rocksdb_column_family_handle_t *family = rocksdb_create_column_family(
        database->handle, database->options[SENT], family_names[SENT], &message);
    pthread_mutex_unlock(&database->changing);
    if (message) rocksdb_column_family_handle_destroy(family);
    if (!message) database->families[SENT] = family;
    return check(database, "write to", message, err);
}

cut_status cut_database_get_sent(const cut_database *database, cut_bytes key, cut_blob *out,
                                 cut_error *err) {
    char *message = NULL;
    rocksdb_pinnableslice_t *value =
        database->families[SENT]
            ? rocksdb_get_pinned_cf(database->handle, database->reading, database->families[SENT],
                                    key.bytes, key.size, &message)
            : NULL;
    *out = value ? blob_of(value) : (cut_blob){0};
    return check(database, "read", message, err);
}

cut_status cut_database_scan_sent(const cut_database *database, cut_entry_visitor visit,
                                  void *context, cut_error *err) {
    return scan_family(database, SENT, (cut_bytes){"", 0}, visit, context, err);
}

void cut_changes_set_sent(cut_changes *changes, const cut_database *database, cut_bytes key,
                          cut_bytes value) {
    rocksdb_column_family_handle_t *family = database->families[SENT];
    if (family && value.size > 0)
        rocksdb_writebatch_put_cf(batch_of(changes), family, key.bytes, key.size, value.bytes,
                                  value.size);
    if (family && value.size == 0)
        rocksdb_writebatch_delete_cf(batch_of(changes), family, key.bytes, key.size);
}

cut_status cut_database_get_blob(const cut_database *database, uint64_t run, uint32_t number,
                                 bool caches, cut_blob *out, cut_error *err) {
    if (caches && cut_blob_cache_find(database->blobs, run, number, out)) return CUT_OK;
    blob_key key = key_of(run, number);
    char *message = NULL;
    rocksdb_pinnableslice_t *value =
        rocksdb_get_pinned_cf(database->handle, database->reading_once, database->families[PAGES],
                              (const char *)&key, sizeof key, &message);
    if (!value) return message ? check(database, "read", message, err) : CUT_DAMAGED(err, "a page");
    *out =
        caches ? cut_blob_cache_add(database->blobs, run, number, blob_of(value)) : blob_of(value);
    return CUT_OK;
}

static cut_status holds_between(const cut_database *database, const blob_key *first,
                                const blob_key *end, bool *out, cut_error *err) {
    rocksdb_iterator_t *iterator = rocksdb_create_iterator_cf(
        database->handle, database->reading_once, database->families[PAGES]);
    rocksdb_iter_seek(iterator, (const char *)first, sizeof *first);
    size_t size = 0;
    *out = rocksdb_iter_valid(iterator) &&
           memcmp(rocksdb_iter_key(iterator, &size), end, sizeof *end) <= 0;
    return close_iterator(database, iterator, err);
}

static cut_status drop_runs(cut_database *database, uint64_t first, uint64_t end, cut_error *err) {
    blob_key from = key_of(first, 0);
    blob_key to = key_of(end - 1, UINT32_MAX);
    rocksdb_column_family_handle_t *pages = database->families[PAGES];
    char *message = NULL;
    rocksdb_delete_file_in_range_cf(database->handle, pages, (const char *)&from, sizeof from,
                                    (const char *)&to, sizeof to, &message);
    cut_status status = check(database, "write to", message, err);
    bool remains = false;
    if (status == CUT_OK) status = holds_between(database, &from, &to, &remains, err);
    if (!remains) return status;
    /* That call passes over files in level 0, where RocksDB is free to have put one. */
    message = NULL;
    rocksdb_delete_range_cf(database->handle, database->synced, pages, (const char *)&from,
                            sizeof from, (const char *)&to, sizeof to, &message);
    rocksdb_compact_range_cf(database->handle, pages, (const char *)&from, sizeof from,
                             (const char *)&to, sizeof to);
    status = check(database, "write to", message, err);
    return status == CUT_OK ? check_compactions(database, err) : status;
}

cut_status cut_database_drop_runs(cut_database *database, uint64_t first, uint64_t end,
                                  cut_error *err) {
    pthread_mutex_lock(&database->changing);
    cut_status status = first < end ? drop_runs(database, first, end, err) : CUT_OK;
    pthread_mutex_unlock(&database->changing);
    return status;
}

struct cut_blob_file {
    cut_database *database;
    rocksdb_options_t *options;
    cut_buffer path;
    rocksdb_sstfilewriter_t *writer; /* From the first blob on: RocksDB refuses an empty file. */
};

cut_blob_file *cut_blob_file_new(cut_database *database, uint64_t first_run, bool compresses) {
    cut_blob_file *file = cut_alloc(1, sizeof *file);
    file->database = database;
    file->options =
        database->options[compresses ? PAGES
                                     : ENTRIES]; /* They differ in nothing else that a file has. */
    cut_buffer_printf(&file->path, "%s/%016lx.partial", database->folder, (unsigned long)first_run);
    return file;
}

static cut_status put_blob(void *context, uint64_t run, uint32_t number, cut_bytes bytes,
                           cut_error *err) {
    cut_blob_file *file = context;
    char *message = NULL;
    if (!file->writer) {
        file->writer = cut_environment_new_file_writer(file->options);
        rocksdb_sstfilewriter_open(file->writer, cut_buffer_text(&file->path), &message);
    }
    blob_key key = key_of(run, number);
    if (!message)
        rocksdb_sstfilewriter_put(file->writer, (const char *)&key, sizeof key, bytes.bytes,
                                  bytes.size, &message);
    return check(file->database, "write to", message, err);
}

cut_page_store cut_blob_file_page_store(cut_blob_file *file) {
    return (cut_page_store){.context = file, .put = put_blob};
}

cut_status cut_blob_file_finish(cut_blob_file *file, cut_error *err) {
    if (!file->writer) return CUT_OK;
    cut_database *database = file->database;
    char *message = NULL;
    uint64_t last_block = 0; /* It is yet to be written. */
    rocksdb_sstfilewriter_file_size(file->writer, &last_block);
    rocksdb_sstfilewriter_finish(file->writer, &message);
    if (message) return check(database, "write to", message, err);
    rocksdb_ingestexternalfileoptions_t *options = rocksdb_ingestexternalfileoptions_create();
    rocksdb_ingestexternalfileoptions_set_move_files(options, 1);
    const char *path = cut_buffer_text(&file->path);
    cut_environment_hand_over(path, last_block);
    rocksdb_ingest_external_file_cf(database->handle, database->families[PAGES], &path, 1, options,
                                    &message);
    cut_environment_hand_over(NULL, 0);
    rocksdb_ingestexternalfileoptions_destroy(options);
    return check(database, "write to", message, err);
}

void cut_blob_file_free(cut_blob_file *file) {
    if (file->writer) {
        rocksdb_sstfilewriter_destroy(file->writer);
        unlink(cut_buffer_text(&file->path));
    }
    cut_buffer_free(&file->path);
    free(file);
}
