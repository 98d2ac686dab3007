/* base/builder.h: a batch that owns its cells and strings, and grows. Zeroed, it has no columns. */
#ifndef CUT_BASE_BUILDER_H
#define CUT_BASE_BUILDER_H

#include "base/batch.h"
#include "base/string_pool.h"

typedef struct {
    cut_batch batch; /* Every column has a nulls array. Growing moves the cells. */
    size_t capacity;
    cut_arena strings;
    cut_string_pool *pool; /* Of those, once many rows have come at a time. */
} cut_builder;

/* Before any row is added. */
void cut_builder_add_column(cut_builder *builder, cut_column_id id, cut_type type);
/* Makes room for `rows` in all, for a caller that fills cells and nulls and then sets the count. */
void cut_builder_reserve(cut_builder *builder, size_t rows);
/* Copies rows, strings included, matching columns by id. A builder with no columns takes all. */
void cut_builder_append(cut_builder *builder, const cut_batch *rows);
/* Copies the strings of some cells into the builder. `out` may be `from`. */
void cut_builder_copy_strings(cut_builder *builder, const cut_cell *from, size_t count,
                              cut_cell *out);
/* The rows so far, with no nulls array on the columns that need none. */
cut_batch cut_builder_view(const cut_builder *builder, cut_arena *arena);
size_t cut_builder_bytes(const cut_builder *builder); /* In use by its rows. */
void cut_builder_clear(cut_builder *builder);         /* Keeps the columns and the memory. */
void cut_builder_free(cut_builder *builder);

#endif
