#include "base/map.h"

#include "base/list.h"

static size_t entry_bytes(cut_type type, cut_map_entry entry) {
    return cut_item_bytes(cut_type_key_of(type), entry.key) + 1 +
           (entry.is_null ? 0 : cut_item_bytes(cut_type_item_of(type), entry.value));
}

static char *write_entry(cut_type type, cut_map_entry entry, char *out) {
    out = cut_item_write(cut_type_key_of(type), entry.key, out);
    *out++ = (char)entry.is_null;
    return entry.is_null ? out : cut_item_write(cut_type_item_of(type), entry.value, out);
}

static cut_string *allocate(cut_arena *arena, size_t size) {
    CUT_ASSERT(size <= UINT32_MAX);
    cut_string *map = cut_arena_alloc(arena, sizeof *map + size);
    map->size = (uint32_t)size;
    return map;
}

const cut_string *cut_map_new(cut_arena *arena, cut_type type, const cut_map_entry *entries,
                              size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++) size += entry_bytes(type, entries[i]);
    cut_string *map = allocate(arena, size);
    char *next = map->bytes;
    for (size_t i = 0; i < count; i++) next = write_entry(type, entries[i], next);
    return map;
}

bool cut_map_next(const cut_string *map, cut_type type, size_t *offset, cut_map_entry *entry) {
    if (!cut_list_next(map, cut_type_key_of(type), offset, &entry->key)) return false;
    entry->is_null = map->bytes[(*offset)++];
    entry->value = (cut_cell){0};
    return entry->is_null || cut_list_next(map, cut_type_item_of(type), offset, &entry->value);
}

static uint32_t *find_starts(const cut_column *maps, size_t rows, cut_arena *arena) {
    uint32_t *starts = CUT_ZEROED(arena, uint32_t, rows + 1);
    for (size_t row = 0; row < rows; row++) {
        starts[row + 1] = starts[row];
        cut_map_entry entry;
        for (size_t offset = 0; !cut_is_null(maps, row) &&
                                cut_map_next(maps->cells[row].string, maps->type, &offset, &entry);)
            starts[row + 1]++;
    }
    return starts;
}

cut_flat_maps cut_maps_flatten(const cut_column *maps, size_t rows, cut_arena *arena) {
    uint32_t *starts = find_starts(maps, rows, arena);
    cut_flat_maps flat = {
        starts, cut_column_new(arena, CUT_NO_COLUMN, cut_type_key_of(maps->type), starts[rows]),
        cut_column_of_nulls(arena, maps->id, cut_type_item_of(maps->type), starts[rows])};
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = starts[row], offset = 0; i < starts[row + 1]; i++) {
            cut_map_entry entry = {0};
            cut_map_next(maps->cells[row].string, maps->type, &offset, &entry);
            flat.keys.cells[i] = entry.key;
            flat.values.cells[i] = entry.value;
            flat.values.nulls[i] = entry.is_null;
        }
    }
    return flat;
}

static cut_map_entry entry_at(const cut_flat_maps *flat, size_t i) {
    return (cut_map_entry){flat->keys.cells[i], flat->values.cells[i],
                           cut_is_null(&flat->values, i)};
}

const cut_string *cut_flat_map_at(const cut_flat_maps *flat, size_t row, cut_arena *arena) {
    cut_type type = cut_type_map_of(flat->keys.type, flat->values.type);
    size_t first = flat->starts[row];
    size_t end = flat->starts[row + 1];
    size_t size = 0;
    for (size_t i = first; i < end; i++) size += entry_bytes(type, entry_at(flat, i));
    cut_string *map = allocate(arena, size);
    char *next = map->bytes;
    for (size_t i = first; i < end; i++) next = write_entry(type, entry_at(flat, i), next);
    return map;
}
