/* state/database.h: all that the store asks of RocksDB. It has up to three column families.
 * "default" holds the catalog, the tail and the rejects, and changes only by synced batches.
 * "pages" holds the runs' blobs; they are born sorted, so they enter as whole files and leave as
 * whole files, and RocksDB never rewrites them. "sent" is there once a sink has run, and is apart
 * so that the tail's compactions pass it by. Any number of threads may use a database. */
#ifndef CUT_STATE_DATABASE_H
#define CUT_STATE_DATABASE_H

#include "state/tables/run.h"

typedef struct cut_database cut_database;

cut_status cut_database_open(const char *folder, bool to_write, size_t cache_bytes,
                             cut_database **out, cut_error *err);
void cut_database_resize_cache(cut_database *database, size_t cache_bytes);
void cut_database_free(cut_database *database);

/* Visits the entries whose keys start with prefix, in order, lending the rest of each key. */
typedef cut_status (*cut_entry_visitor)(void *context, cut_bytes key, cut_bytes value,
                                        cut_error *err);
cut_status cut_database_scan(const cut_database *database, cut_bytes prefix,
                             cut_entry_visitor visit, void *context, cut_error *err);

/* Changes that take effect together. */
typedef struct cut_changes cut_changes;
cut_changes *cut_changes_new(void);
void cut_changes_put(cut_changes *changes, cut_bytes key, cut_bytes value);
void cut_changes_delete(cut_changes *changes, cut_bytes key);
/* The keys from first up to end. */
void cut_changes_delete_range(cut_changes *changes, cut_bytes first, cut_bytes end);
size_t cut_changes_bytes(cut_changes *changes);
void cut_changes_free(cut_changes *changes);
/* Returns once they are on disk, and empties them. */
cut_status cut_database_write(cut_database *database, cut_changes *changes, cut_error *err);
/* Moves the log into table files, so that opening has nothing to replay. */
cut_status cut_database_settle(cut_database *database, cut_error *err);
/* The same, and rewrites them, so that no byte of a deleted entry is left on disk. */
cut_status cut_database_purge(cut_database *database, cut_error *err);
/* Makes `folder`/db a copy of the latest commit, which shares its files. */
cut_status cut_database_checkpoint(cut_database *database, const char *folder, cut_error *err);

cut_status cut_database_add_sent_family(cut_database *database, cut_error *err);
/* Without that family, these find nothing and change nothing. *out is zeroed for a key that is not
 * there, and an empty value deletes one. */
cut_status cut_database_get_sent(const cut_database *database, cut_bytes key, cut_blob *out,
                                 cut_error *err);
cut_status cut_database_scan_sent(const cut_database *database, cut_entry_visitor visit,
                                  void *context, cut_error *err);
void cut_changes_set_sent(cut_changes *changes, const cut_database *database, cut_bytes key,
                          cut_bytes value);

cut_status cut_database_get_blob(const cut_database *database, uint64_t run, uint32_t number,
                                 bool caches, cut_blob *out, cut_error *err);
/* Removes the blobs of the runs from first up to end. */
cut_status cut_database_drop_runs(cut_database *database, uint64_t first, uint64_t end,
                                  cut_error *err);

/* A file of blobs, put in ascending order by one thread. first_run makes its name unique. */
typedef struct cut_blob_file cut_blob_file;
cut_blob_file *cut_blob_file_new(cut_database *database, uint64_t first_run, bool compresses);
cut_page_store cut_blob_file_page_store(cut_blob_file *file);
/* Makes its blobs durable and readable. */
cut_status cut_blob_file_finish(cut_blob_file *file, cut_error *err);
void cut_blob_file_free(cut_blob_file *file);

#endif
