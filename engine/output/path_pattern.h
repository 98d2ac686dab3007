/* engine/output/path_pattern.h: whether reading a source would come upon a path, which need not
 * exist yet. A source is a file, a folder, or a glob of either. */
#ifndef CUT_ENGINE_OUTPUT_PATH_PATTERN_H
#define CUT_ENGINE_OUTPUT_PATH_PATTERN_H

#include <stdbool.h>

/* pattern is relative to folder, and path to the working one. Files are compared by identity, so
 * links and other spellings make no difference. */
bool cut_pattern_reaches_path(const char *folder, const char *pattern, const char *path);
/* The same for the names of an object store, which have only one spelling. */
bool cut_pattern_reaches_name(const char *pattern, const char *name);

#endif
