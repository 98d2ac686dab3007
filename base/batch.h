/* base/batch.h: rows held by column. A batch owns nothing: it is a view of cells that live in an
 * arena or a builder. Each column carries the plan's id for it, so a join only appends columns
 * and an expression finds its inputs wherever they stand. */
#ifndef CUT_BASE_BATCH_H
#define CUT_BASE_BATCH_H

#include "base/memory.h"
#include "base/value.h"

typedef int32_t cut_column_id;
enum { CUT_NO_COLUMN = -1 };

/* A NULL's cell is all zero bits, so a sum need not look at nulls. */
typedef struct {
    cut_column_id id;
    cut_type type;
    cut_cell *cells;
    uint8_t *nulls; /* 1 for a NULL, else 0. May itself be NULL when no row is. */
} cut_column;

typedef struct {
    size_t rows;
    size_t width;
    cut_column *columns;
} cut_batch;

/* A column as a user sees it. */
typedef struct {
    const char *name;
    cut_type type;
} cut_heading;
typedef CUT_LIST(cut_heading) cut_headings;

/* In a list of rows to gather: a row of NULLs. */
#define CUT_NO_ROW UINT32_MAX

static inline bool cut_is_null(const cut_column *column, size_t row) {
    return column->nulls && column->nulls[row];
}

/* What the functions below return lives in arena, and shares its strings' bytes with the input. */

/* Cells not cleared, and no nulls array. */
cut_column cut_column_new(cut_arena *arena, cut_column_id id, cut_type type, size_t rows);
cut_column cut_column_repeat(cut_arena *arena, cut_column_id id, cut_type type, cut_cell value,
                             size_t rows);
cut_column cut_column_of_nulls(cut_arena *arena, cut_column_id id, cut_type type, size_t rows);
cut_column cut_column_gather(const cut_column *column, const uint32_t *rows, size_t count,
                             cut_arena *arena);

cut_column *cut_batch_find(const cut_batch *batch, cut_column_id id); /* NULL if absent. */
cut_column *cut_batch_column(const cut_batch *batch, cut_column_id id)
    __attribute__((returns_nonnull)); /* It must be there. */
/* Adds a column, or replaces the one with its id. Other views of the batch do not change. */
void cut_batch_put(cut_batch *batch, cut_column column, cut_arena *arena);
cut_batch cut_batch_slice(const cut_batch *batch, size_t first, size_t count, cut_arena *arena);
cut_batch cut_batch_gather(const cut_batch *batch, const uint32_t *rows, size_t count,
                           cut_arena *arena);
/* The named columns in that order. Each must be there. */
cut_batch cut_batch_project(const cut_batch *batch, const cut_column_id *ids, size_t count,
                            cut_arena *arena);

#endif
