/* base/file.h: small files, temporary ones, and folders that appear whole. */
#ifndef CUT_BASE_FILE_H
#define CUT_BASE_FILE_H

#include "base/buffer.h"
#include "base/observer.h"

/* Appends the file to out. One that is over most_bytes is CUT_BAD_REQUEST. */
cut_status cut_file_read(const char *path, size_t most_bytes, cut_buffer *out, cut_error *err);
/* TMPDIR, or else /var/tmp, which unlike /tmp is seldom memory. */
const char *cut_temporary_folder(void);
/* Opens a file there, with no name. */
cut_status cut_file_open_temporary(int *out, cut_error *err);
/* Writes all of bytes. `what` names the file in a message. */
cut_status cut_file_write(int file, cut_bytes bytes, const char *what, cut_error *err);

/* path itself if it is absolute, and else path within folder. */
const char *cut_path_within(const char *folder, const char *path, cut_arena *arena);

/* Makes a folder and those above it, unless they are there, and makes their names durable. */
cut_status cut_make_folders(const char *folder, cut_error *err);
void cut_remove_tree(const char *path); /* As far as it can. */
/* Makes a file, or a folder's list of names, durable. */
cut_status cut_sync_path(const char *path, cut_error *err);
/* Makes a name durable, by syncing the folder that has it. */
cut_status cut_sync_name(const char *path, cut_error *err);
/* Renames a folder whose files are durable, and makes that durable. */
cut_status cut_publish_folder(const char *partial, const char *path, cut_error *err);
/* Makes a new, durable file. */
cut_status cut_file_copy(const char *source, const char *target, const cut_observer *observer,
                         cut_error *err);
/* Makes a durable file that holds these bytes. */
cut_status cut_file_save(const char *path, cut_bytes bytes, cut_error *err);

/* Fails with "cannot <verb> <what>: <errno's text>". */
cut_status cut_fail_with_errno(cut_error *err, const char *verb, const char *what);

#endif
