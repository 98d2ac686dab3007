/* engine/profile/survey.h: what one pass shows of some columns: tallies of all of their rows, and
 * the values in a sample of those. Its memory grows with the columns, and not with the rows. */
#ifndef CUT_ENGINE_PROFILE_SURVEY_H
#define CUT_ENGINE_PROFILE_SURVEY_H

#include "engine/profile/pass.h"
#include "engine/profile/sampler.h"

enum {
    CUT_SAMPLE_ROWS = 20000,
    /* A longer text is sampled as so many of its bytes, and then a hash of all of them. */
    CUT_LONGEST_SAMPLED_TEXT = 100,
};

typedef struct {
    cut_column_id id;
    /* Of the cells below. A list or a map is surveyed as its length, which is an int. */
    cut_type type;
    int64_t last_final_us; /* At later cuts it is NULL, since it is a label that is not final. */

    int64_t nulls, zeros;     /* NULL and false count as zeros too. */
    int64_t after_cut;        /* Of a timestamp: the values that are later than their cuts. */
    cut_cell least, greatest; /* Unless it is a string. */
    long double sum;          /* Of a number, or of a timestamp. */
    bool varies;              /* Its final values, NULL among them, are not all the same. */
    int64_t final_rows;
    uint64_t first_hash;
    uint64_t fingerprint; /* A hash of which row has which value. */

    cut_cell *cells; /* By the sampler's slots. */
    uint8_t *is_null;
} cut_surveyed_column;

/* Makes the rows on one side of a label more likely to be sampled. Zeroed, it favours none. */
typedef struct {
    uint64_t factor;
    size_t column; /* An index among those surveyed. */
    bool is_zero;
} cut_favoured_rows;

typedef struct {
    int64_t rows;
    cut_sampler sample;
    CUT_LIST(cut_surveyed_column) columns;
    cut_favoured_rows favoured;
    bool has_many_cuts;
    size_t capacity; /* Of each column's cells. */
    cut_arena scratch;
} cut_survey;

static inline cut_survey cut_survey_of(size_t sample_rows) {
    return (cut_survey){.sample.most_rows = sample_rows};
}
/* columns is not empty. Free the survey even after a failure. */
cut_status cut_survey_run(cut_survey *survey, const cut_pass *pass, const cut_column_ids *columns,
                          cut_error *err);
void cut_survey_free(cut_survey *survey);

/* The columns from `first` on whose samples fit together in a share of the memory budget; at least
 * one. It borrows them. */
cut_column_ids cut_columns_to_survey(const cut_snapshot_request *request,
                                     const cut_column_ids *columns, size_t first,
                                     size_t sample_rows);

static inline bool cut_type_is_category(cut_type type) {
    return type == CUT_STRING || type == CUT_BOOL;
}
/* Of a number, or a timestamp. */
double cut_cell_as_float(cut_type type, cut_cell cell);
/* A sampled value as it is compared between cuts, for which a timestamp is its age at the cut. */
static inline cut_cell cut_comparable_cell(const cut_survey *survey,
                                           const cut_surveyed_column *column, size_t slot) {
    cut_cell cell = column->cells[slot];
    if (column->type == CUT_TIMESTAMP)
        cell.integer = survey->sample.rows.items[slot].cut_us - cell.integer;
    return cell;
}

#endif
