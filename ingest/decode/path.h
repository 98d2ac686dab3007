/* ingest/decode/path.h: the places in a nested record that fields are read from, as a tree. */
#ifndef CUT_INGEST_DECODE_PATH_H
#define CUT_INGEST_DECODE_PATH_H

#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"

typedef struct cut_path cut_path;
struct cut_path {
    const char *name;
    size_t name_size;
    /* How the paths of its children start, such as "" or "outer."; NULL outside the row. */
    const char *prefix;
    cut_path *first_child, *sibling;
    size_t *fields; /* Those that take the value here. */
    size_t field_count;
    bool takes_only_scalars; /* Its fields stay NULL when the value has parts. */
};

static inline const cut_path *cut_path_child(const cut_path *path, const char *name, size_t size) {
    const cut_path *child = path->first_child;
    while (child && (child->name_size != size || __builtin_memcmp(child->name, name, size) != 0))
        child = child->sibling;
    return child;
}

cut_path *cut_path_add_child(cut_path *path, const char *name, size_t size, cut_arena *arena);
void cut_path_add_field(cut_path *path, size_t field, cut_arena *arena);
/* Adds a field at some steps below. A dot leads into a nested record, or is part of a flat name. */
void cut_path_add(cut_path *path, const char *steps, size_t field, cut_arena *arena);

#endif
