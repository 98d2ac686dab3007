/* ingest/files/csv.h: the rows of a CSV or TSV file. The columns that the caller expects settle
 * which row is the header and what the delimiter is, so ingest guesses neither. */
#ifndef CUT_INGEST_FILES_CSV_H
#define CUT_INGEST_FILES_CSV_H

#include "ingest/files/csv_plain.h"
#include "ingest/files/csv_rows.h"

typedef struct cut_csv cut_csv;

/* A column to find by either name. One that is there as written wins; else case, and spaces for
 * underscores, do not matter. */
typedef struct {
    const char *name, *other_name; /* The second may be NULL. */
    bool is_optional;
    bool is_alternative; /* To the column before it: the header needs only one of them. */
    size_t index;        /* Or CUT_CSV_ABSENT. */
} cut_csv_column;
#define CUT_CSV_ABSENT SIZE_MAX

/* Borrows input. */
cut_csv *cut_csv_new(cut_input *input, cut_csv_reading reading);
/* Passes over any title, and reads the header. A file with no rows has a header of no fields. */
cut_status cut_csv_find_header(cut_csv *csv, cut_csv_column *columns, size_t count,
                               cut_csv_row *header, cut_error *err);
/* Refuses a row above the header that could be a record. It is a step of its own, since the
 * reading's count_values needs the columns that were found. */
cut_status cut_csv_check_titles(const cut_csv *csv, cut_error *err);
/* Finds the header for a caller that expects no columns, so it goes by the shape of the first rows.
 */
cut_status cut_csv_guess_header(cut_csv *csv, cut_csv_row *header, cut_error *err);
/* After that: if the header has a space after each delimiter, the rows are read without theirs. */
void cut_csv_follow_padding(cut_csv *csv, const cut_csv_row *header);
/* In the place of a header, for a file whose rows have just these columns, in this order. */
cut_status cut_csv_start_without_header(cut_csv *csv, cut_csv_column *columns, size_t count,
                                        cut_error *err);
/* The same for a caller that expects no columns. Returns how many the first rows have. */
size_t cut_csv_guess_width(cut_csv *csv);
/* Goes back to the first row after a header was not found, to read a list that someone typed:
 * spaces around a value count only within quotes. */
void cut_csv_rewind(cut_csv *csv);
/* Both tell of the header that was found. */
char cut_csv_delimiter(const cut_csv *csv);
bool cut_csv_has_title(const cut_csv *csv);
/* Passes over blank rows. A row with more fields than the header has a fault, unless the extra
 * ones are empty and the other rows have them too. So has one that repeats the header. */
cut_status cut_csv_next(cut_csv *csv, cut_csv_row *out, cut_error *err);
/* Shows the rows to come, until look returns false or they are over most_bytes. The row that was
 * lent before does not last. */
void cut_csv_look_ahead(cut_csv *csv, size_t most_bytes,
                        bool (*look)(void *context, const cut_csv_row *row), void *context);
/* Fills in all of *out but its fields. False if no line is plain, or none yet. */
bool cut_csv_describe_shape(const cut_csv *csv, cut_csv_shape *out);
/* Says that so many lines were taken from the input, and returns the number of the first. */
int64_t cut_csv_pass_lines(cut_csv *csv, size_t count);
void cut_csv_free(cut_csv *csv);

#endif
