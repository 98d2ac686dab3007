#include "ingest/decode/path.h"

#include <string.h>

cut_path *cut_path_add_child(cut_path *path, const char *name, size_t size, cut_arena *arena) {
    cut_path *child = (cut_path *)cut_path_child(path, name, size);
    if (child) return child;
    cut_path **end = &path->first_child;
    while (*end) end = &(*end)->sibling;
    *end = CUT_ZEROED(arena, cut_path, 1);
    **end = (cut_path){.name = cut_arena_copy(arena, name, size), .name_size = size};
    if (path->prefix) (*end)->prefix = cut_arena_printf(arena, "%s%s.", path->prefix, (*end)->name);
    return *end;
}

void cut_path_add_field(cut_path *path, size_t field, cut_arena *arena) {
    size_t *fields = CUT_ARRAY(arena, size_t, path->field_count + 1);
    for (size_t i = 0; i < path->field_count; i++) fields[i] = path->fields[i];
    fields[path->field_count++] = field;
    path->fields = fields;
}

void cut_path_add(cut_path *path, const char *steps, size_t field, cut_arena *arena) {
    if (strchr(steps, '.'))
        cut_path_add_field(cut_path_add_child(path, steps, strlen(steps), arena), field, arena);
    while (*steps) {
        size_t size = strcspn(steps, ".");
        path = cut_path_add_child(path, steps, size, arena);
        steps += size + (steps[size] == '.');
    }
    cut_path_add_field(path, field, arena);
}
