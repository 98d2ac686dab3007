/* discover/file_names.h: the numbers, dates and words in the names of files. */
#ifndef CUT_DISCOVER_FILE_NAMES_H
#define CUT_DISCOVER_FILE_NAMES_H

#include "discover/paths.h"

/* Splits a path at the last slash before `first_wild`. */
cut_file_set cut_split_at_wildcard(cut_arena *arena, const char *path, const char *first_wild);
/* The name with wildcards for its numbers. Only what follows its first `fixed` bytes may vary. */
cut_file_set cut_series_of(cut_arena *arena, const char *name, size_t fixed);
/* A table's name, from the last of the path's steps that says something. */
const char *cut_name_in_path(cut_arena *arena, const char *whole_path, bool is_series);

#endif
