/* discover/profile.h: counts what a column's values look like, in a fixed amount of memory.
 */
#ifndef CUT_DISCOVER_PROFILE_H
#define CUT_DISCOVER_PROFILE_H

#include "base/latest_dates.h"
#include "discover/schema.h"
#include "ingest/decode/time_spelling.h"

/* Words that may stand for NULL. Ingest knows the first few, in CSV and outside string columns. */
enum { CUT_KNOWN_NULL_WORDS = 4, CUT_NULL_WORDS = 21, CUT_SKETCH_SLOTS = 256 };
enum { CUT_DRAWN_ROWS = 500 };
extern const char *const cut_null_words[CUT_NULL_WORDS];

typedef struct {
    uint64_t hash; /* 0 if there is none. */
    char text[48]; /* Cut short if need be. */
} cut_example;

/* Zeroed, it has seen nothing. */
typedef struct {
    size_t nulls, blanks, null_words[CUT_NULL_WORDS];
    size_t strays; /* The rare words among numbers, once the types are chosen. */
    size_t values; /* All the others, of which: */
    size_t numbers, whole_numbers, with_point;
    size_t unclear_points;  /* Those with a point that are like 1.234. */
    size_t codes;           /* Digits that a number would not keep, as in 007. */
    size_t comma_numbers;   /* 12,5 or 1.234,5 */
    size_t thousands;       /* Those of them that are like 1,234. */
    size_t grouped_numbers; /* 1,234.50 */
    size_t marked_numbers;  /* $5 or 12% */
    size_t bools, trues, bool_words, with_space;
    size_t times[CUT_TIME_SPELLINGS];
    size_t tried_as_times;
    cut_latest_dates latest[CUT_TIME_SPELLINGS];
    bool has_closed_all_spellings;
    double least, greatest;
    cut_example first, first_text; /* The second is the first that is no number. */
    /* Each slot keeps the value with the least hash, so the order of the rows does not matter. */
    cut_example sketch[CUT_SKETCH_SLOTS];
    /* Rows that are drawn fairly. They are the same rows in each column of a table. */
    size_t rows;
    cut_example drawn[CUT_DRAWN_ROWS];
} cut_profile;

/* Returns the value's hash: 0 for NULL, and the same for all spellings of an int or an instant. */
uint64_t cut_profile_add(cut_profile *profile, const cut_column *column, size_t row);
/* One value, with the hash that cut_profile_add gave it. */
cut_example cut_example_of_cell(const cut_column *cells, size_t row);
uint64_t cut_hash_of_text(cut_bytes text);
/* The same for all spellings of an int. */
uint64_t cut_hash_of_key_text(cut_bytes text);

/* Sets the types of a table's columns, and how its source is read. profiles has one for each. */
void cut_choose_types(cut_found_table *table, cut_profile *profiles, cut_arena *arena);
/* Sets a column's format or unit, and its range. False if it holds no times. */
bool cut_choose_time_reading(cut_found_table *table, cut_found_column *column,
                             const cut_profile *profile, cut_arena *arena);
/* Reads a value of a timestamp column as ingest would. */
bool cut_read_found_time(const cut_found_column *column, cut_bytes text, int64_t *out_us);
void cut_sort_numbers(int64_t *numbers, size_t count);
/* Of some times, which it sorts, and of the latest of all those that they were drawn from. */
cut_value_range cut_range_of_times(int64_t *times_us, size_t count, int64_t latest_us);
/* Up to three values that a tenth of the rows have, of at most CUT_DRAWN_ROWS. */
cut_texts cut_commonest_values(const cut_found_table *table, const cut_found_column *column,
                               const cut_example *drawn, size_t rows, cut_arena *arena);
/* Keeps a typed column's commonest values, or its times, from the drawn rows. */
void cut_keep_drawn_values(const cut_found_table *table, cut_found_column *column,
                           const cut_profile *profile, cut_arena *arena);
/* Fills in each typed column's null_with. cells has the values of each. */
void cut_find_shared_nulls(cut_found_table *table, const cut_value_hashes *cells, cut_arena *arena);
/* Whether the graph will read that word as NULL in the column. */
bool cut_reads_as_null(const cut_found_table *table, const cut_found_column *column, size_t word);

#endif
