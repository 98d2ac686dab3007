/* discover/paths.h: spells the places of files as a graph's sources. */
#ifndef CUT_DISCOVER_PATHS_H
#define CUT_DISCOVER_PATHS_H

#include "base/value_text.h"
#include "graph/source_spec.h"

/* A file or a folder; or, with a pattern, the matches in that folder. */
typedef struct {
    const char *path;
    const char *pattern; /* Or NULL. */
    cut_settings options;
} cut_file_set;

/* `folder` is absolute and has no links in it; NULL stands for the working folder. */

/* A path from the working folder, as one from `folder`. An absolute path stays as it is. */
const char *cut_path_from(cut_arena *arena, const char *folder, const char *path);
const char *cut_file_set_source(cut_arena *arena, const char *folder, const cut_file_set *files);
/* A topic's address as it was typed, but for the path of any schema file. */
const char *cut_topic_source(cut_arena *arena, const char *folder, const char *address);

/* A glob that matches only this text. */
const char *cut_glob_escape(cut_arena *arena, cut_bytes text);

#endif
