/* base/map.h: a map value is a string of its entries, in the order of their keys. Each is its key,
 * a byte that says whether its value is NULL, and else the value. Keys and values are laid out as
 * a list's items are. */
#ifndef CUT_BASE_MAP_H
#define CUT_BASE_MAP_H

#include "base/batch.h"

typedef struct {
    cut_cell key, value;
    bool is_null; /* The value. */
} cut_map_entry;

const cut_string *cut_map_new(cut_arena *arena, cut_type type, const cut_map_entry *entries,
                              size_t count);
/* Reads the entry at *offset, which starts at 0, and moves past it. False at the end. */
bool cut_map_next(const cut_string *map, cut_type type, size_t *offset, cut_map_entry *entry);

/* The entries of a column of maps, one after another. Those of row i are from starts[i] up to
 * starts[i + 1]. */
typedef struct {
    uint32_t *starts;
    cut_column keys, values;
} cut_flat_maps;

/* Both results live in arena. */
cut_flat_maps cut_maps_flatten(const cut_column *maps, size_t rows, cut_arena *arena);
const cut_string *cut_flat_map_at(const cut_flat_maps *flat, size_t row, cut_arena *arena);

#endif
