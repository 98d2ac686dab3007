/* state/generation.h: a stored table is a few generations. Each is one run for every bucket, all
 * written together by a fold or by a merge, and never changed. */
#ifndef CUT_STATE_GENERATION_H
#define CUT_STATE_GENERATION_H

#include "state/database.h"
#include "state/tables/pile.h"

typedef struct {
    uint64_t id; /* Its runs' ids are this, followed by the bucket's bits. */
    uint64_t rows;
    cut_run runs[CUT_BUCKETS];
} cut_generation;

typedef CUT_LIST(cut_generation *) cut_generations;

cut_generation *cut_generation_new(uint64_t id);
void cut_generation_free(cut_generation *generation);

/* A manifest lists each run's pages. */
void cut_generation_encode(const cut_generation *generation, cut_buffer *out);
cut_status cut_generation_decode(cut_generation *generation, cut_bytes manifest, cut_error *err);

/* What a generation is made from: a pile, or else older generations. */
typedef struct {
    cut_database *database;
    const cut_limits *limits;
    cut_layout layout;
    const cut_pile *pile;
    cut_generation *const *merged;
    size_t merged_count;
} cut_generation_input;

/* Writes its pages. They are no part of the store until its manifest is committed. */
cut_status cut_generation_write(cut_generation *generation, const cut_generation_input *input,
                                size_t threads, cut_error *err);
/* Removes the pages of the generations whose ids are from first up to end. */
cut_status cut_generations_drop(cut_database *database, uint64_t first, uint64_t end,
                                cut_error *err);

#endif
