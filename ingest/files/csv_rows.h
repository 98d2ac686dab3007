/* ingest/files/csv_rows.h: splits text into rows and fields, for csv.c. A row is one line, unless a
 * quoted field goes on to the next. A stray quote looks the same at first, and costs only its own
 * line: the lines that it seemed to take are parsed again, as rows. */
#ifndef CUT_INGEST_FILES_CSV_ROWS_H
#define CUT_INGEST_FILES_CSV_ROWS_H

#include "base/arena.h"
#include "ingest/decode/text_options.h"
#include "ingest/files/input.h"

#include <csv.h>

/* It is lent until the next call. */
typedef struct {
    const cut_bytes *fields; /* An empty one with no quotes has NULL bytes. */
    size_t count;            /* 0 at the end of the file. */
    int64_t line;
    cut_bytes raw;
    const char *fault; /* Or NULL. */
} cut_csv_row;

typedef struct {
    cut_quoting quoting;
    bool is_source;        /* It is a node's, so advice may name a node's settings. */
    bool keeps_empty_rows; /* Those that fit the header, since they have values from elsewhere. */
    bool allows_short_rows;
    bool is_tsv; /* By its name or its format. It may have another delimiter all the same. */
    /* How many of a line's fields are the numbers, times or bools that their columns hold;
     * -1 if it could not be a record. It tells rows from lines of text. */
    int (*count_values)(void *context, const cut_csv_row *row);
    void *context;
} cut_csv_reading;

typedef struct {
    struct csv_parser parser;
    CUT_LIST(cut_bytes) fields;
    bool has_row; /* The last line did not end within quotes. */
    cut_arena arena;
} cut_csv_splitter;

/* After a change of the delimiter or of is_padded, call cut_csv_rows_go_back. */
typedef struct {
    cut_input *input;
    cut_csv_reading reading;
    unsigned char delimiter;
    bool is_padded; /* Spaces around a value are layout. */
    size_t width;   /* The header's; 0 until that is known. */
    size_t scanned; /* The bytes that were parsed, and that the input still holds. */
    int64_t next_line;
    cut_csv_splitter row;
    cut_csv_splitter line; /* For one line within quotes, as if it were a row. */
} cut_csv_rows;

/* Goes back to the first byte that the input still holds, which starts that line. */
void cut_csv_rows_go_back(cut_csv_rows *rows, int64_t line);
/* Passes over blank rows. */
cut_status cut_csv_rows_next(cut_csv_rows *rows, cut_csv_row *out, cut_error *err);
/* Lets the input drop the rows so far. */
void cut_csv_rows_use(cut_csv_rows *rows);
void cut_csv_rows_free(cut_csv_rows *rows);

/* A row that lasts as long as arena. */
cut_csv_row cut_csv_row_copy(const cut_csv_row *row, cut_arena *arena);
/* How many of its fields there are, up to the last that holds anything. */
size_t cut_csv_filled_width(const cut_csv_row *row);

#endif
