/* ingest/files/file_names.h: what a file's name says of what it holds. */
#ifndef CUT_INGEST_FILES_FILE_NAMES_H
#define CUT_INGEST_FILES_FILE_NAMES_H

#include <stdbool.h>
#include <stddef.h>

/* The length of a name without its .gz, .zst, .bz2, .xz or .zip. */
size_t cut_without_packing(const char *name);
/* Whether it has that extension, in any case, before those of rotation and packing: log.csv,
 * log.csv.1 and log.csv-20250101.gz all have "csv". */
bool cut_name_has_extension(const char *name, const char *extension);
/* Whether any step of it is hidden, or a marker such as _SUCCESS. The partition _day=1 is not. */
bool cut_path_is_hidden(const char *path);
/* Whether it is that of a note, a script, a checksum, or a file that is still being written. */
bool cut_name_shows_no_data(const char *name);

/* "parquet" or "arrow" if a file's name says so, and else NULL. */
const char *cut_columnar_format_of(const char *name);

#endif
