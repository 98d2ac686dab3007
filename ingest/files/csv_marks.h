/* ingest/files/csv_marks.h: which decimal mark the numbers of a file with semicolons have, where
 * its source does not say. Most numbers show their own. 1.250 and 1,250 do not, and take the one
 * that the file's other numbers show. */
#ifndef CUT_INGEST_FILES_CSV_MARKS_H
#define CUT_INGEST_FILES_CSV_MARKS_H

#include "ingest/files/csv.h"

/* Start with only `columns` filled in. */
typedef struct {
    CUT_LIST(size_t) columns; /* The indexes of those that hold numbers. */
    bool has_point, has_comma;
    bool has_looked_ahead;
    cut_arena arena;
} cut_csv_marks;

/* Learns from a row that csv has just given. It may look ahead, and then leaves a copy in *row. */
void cut_csv_marks_note(cut_csv_marks *marks, cut_csv *csv, cut_csv_row *row);
/* '.' or ','; or 0 if the number could have either. */
char cut_csv_marks_choose(const cut_csv_marks *marks, cut_bytes number);
void cut_csv_marks_free(cut_csv_marks *marks);

#endif
