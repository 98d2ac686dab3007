/* engine/profile/sampler.h: chooses a bounded number of rows from any number: those whose hashes
 * are least. The choice depends on the rows' keys and not on their order, so each pass, and each
 * backend, chooses the same ones. */
#ifndef CUT_ENGINE_PROFILE_SAMPLER_H
#define CUT_ENGINE_PROFILE_SAMPLER_H

#include "base/batch.h"

typedef struct {
    uint64_t hash;   /* Of the row. */
    uint64_t entity; /* A hash of its key, which is the same at every cut. */
    int64_t cut_us;
} cut_sampled_row;

/* Zeroed but for most_rows, it is empty. */
typedef struct {
    size_t most_rows;
    CUT_LIST(cut_sampled_row) rows; /* By slot. */
    CUT_LIST(uint32_t) heap;        /* Of slots. The first has the greatest hash. */
} cut_sampler;

/* Returns the row's slot, which is a new one or that of a row which leaves; or CUT_NO_ROW. */
uint32_t cut_sampler_offer(cut_sampler *sampler, cut_sampled_row row);
void cut_sampler_free(cut_sampler *sampler);

#endif
