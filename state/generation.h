/* state/generation.h: a stored table is a few generations. Each is one run for every bucket, all
 * written together by a flush or by a merge, and never changed. */
#ifndef CUT_STATE_GENERATION_H
#define CUT_STATE_GENERATION_H

#include "state/database.h"
#include "state/tables/unsorted_buffer.h"

#include <stdatomic.h>

typedef struct {
    uint64_t id; /* Its runs' ids are this, followed by the bucket's bits. */
    uint64_t rows;
    uint64_t sequence; /* Of the writer's latest commit with rows in it; 0 if that was another's. */
    bool is_distinct;  /* As each of its runs is. */
    atomic_size_t holders;
    cut_run runs[CUT_BUCKETS];

    /* Instead of pages: rows of the tail, sorted in memory. See memtable.h. */
    cut_builder keys, memtable_rows;
    uint64_t repeats; /* Rows of the tail that were left out of those. */
    cut_arena arena;
} cut_generation;

typedef CUT_LIST(cut_generation *) cut_generations;

/* The caller is its one holder. Any thread may hold or release it. */
cut_generation *cut_generation_new(uint64_t id);
cut_generation *cut_generation_hold(cut_generation *generation);
void cut_generation_release(cut_generation *generation);
void cut_generations_release(cut_generations *generations); /* And leaves the list zeroed. */
bool cut_generation_has_histories(const cut_generation *generation);

/* A manifest lists each run's pages. */
void cut_generation_encode(const cut_generation *generation, cut_buffer *out);
cut_status cut_generation_decode(cut_generation *generation, cut_bytes manifest, cut_error *err);

/* Takes rows out of a merge, or blanks some of their values. Zeroed, it passes all. */
typedef struct {
    void *context;
    /* rows have the layout's shape and key, and is_first marks each key's first. It clears keeps[i]
     * to drop a row, and may replace columns. Called from several threads at once. */
    void (*sift)(void *context, cut_batch *rows, const uint8_t *is_first, uint8_t *keeps,
                 cut_arena *arena);
} cut_sieve;

/* What a generation is made from: an unsorted buffer, or else older generations. */
typedef struct {
    cut_database *database;
    const cut_limits *limits;
    cut_layout layout;
    const cut_unsorted_buffer *unsorted;
    cut_generation *const *merged;
    size_t merged_count;
    cut_sieve sieve;
    /* For a flush with no sieve: generations whose busy keys' rows are not to be stored again. */
    cut_generations stored;
    cut_spill *spill;
    const atomic_bool *must_stop;
    /* With fewer rows than this it is soon merged again, before the cache has many of its pages. So
     * it is written to be quick to write and to look up in: in small pages, not compressed, and
     * with a filter. */
    uint64_t brief_rows;
} cut_generation_input;

uint64_t cut_generation_input_rows(const cut_generation_input *input);
/* Writes its pages. They are no part of the store until its manifest is committed. */
cut_status cut_generation_write(cut_generation *generation, const cut_generation_input *input,
                                size_t threads, cut_error *err);
/* Removes the pages of the generations whose ids are from first up to end. */
cut_status cut_generations_drop(cut_database *database, uint64_t first, uint64_t end,
                                cut_error *err);

#endif
