/* state/folder.h: a store's folder: the marker file that names its format, and the lock on it. */
#ifndef CUT_STATE_FOLDER_H
#define CUT_STATE_FOLDER_H

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

enum { CUT_STORE_FORMAT = 2 };

/* Both give a descriptor that holds the lock until it is closed, or -1 on failure. */
/* Shuts out writers. If one is there already, it succeeds with no lock. */
cut_status cut_folder_lock_to_read(const char *folder, int *lock, cut_error *err);
/* Shuts out everyone, makes the folder if need be, and clears what a killed writer left. */
cut_status cut_folder_lock_to_write(const char *folder, int *lock, cut_error *err);
cut_status cut_folder_in_use(const char *folder, cut_error *err); /* Fails, saying so. */
/* Says that the store exists, once its first commit is durable. */
cut_status cut_folder_mark(const char *folder, int lock, cut_error *err);
int64_t cut_folder_bytes(const char *folder);

#endif
