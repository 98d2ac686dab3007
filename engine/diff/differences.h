/* engine/diff/differences.h: counts how two results differ, a few entities at a time. An entity at
 * a cut counts once, even if the graph expands it into several rows. */
#ifndef CUT_ENGINE_DIFF_DIFFERENCES_H
#define CUT_ENGINE_DIFF_DIFFERENCES_H

#include "engine/diff/row_records.h"

#include <jansson.h>

typedef struct {
    json_int_t rows;
    json_t *examples; /* An array; or NULL until there is one. */
} cut_tally;

typedef struct {
    bool is_rounded; /* In both results; see same_values.h. */
    cut_tally changed;
} cut_compared_column;

/* Set the first two, and zero the rest. The caller frees the columns' array. */
typedef struct {
    size_t most_examples; /* In each tally. */
    CUT_LIST(cut_compared_column) columns;

    json_int_t shared_rows, changed_rows;
    cut_tally entered, left;
    size_t example_bytes; /* About what the columns' examples take in memory. */
    cut_arena scratch;
} cut_differences;

/* Each is all of a result's records for some keys, and may be empty. */
void cut_differences_add(cut_differences *found, cut_bytes old_records, cut_bytes new_records);
/* The caller owns it. It has `rows` and `examples`. */
json_t *cut_tally_report(const cut_tally *tally);
void cut_differences_clear(cut_differences *found);

#endif
