/* ingest/files/csv_plain.h: reads a plain line of a CSV file (plain_lines.h). It has as many fields
 * as the header, and quotes only around whole fields. */
#ifndef CUT_INGEST_FILES_CSV_PLAIN_H
#define CUT_INGEST_FILES_CSV_PLAIN_H

#include "ingest/decode/plain_value.h"

#define CUT_CSV_UNREAD SIZE_MAX

typedef struct {
    char delimiter;
    bool has_quotes;
    size_t width;
    const size_t *fields; /* For each column: the node's field that takes it, or CUT_CSV_UNREAD. */
    cut_bytes header;     /* Or no bytes. */
} cut_csv_shape;

/* A cut_line_format's decode, whose context is a cut_csv_shape. */
bool cut_csv_decode_plain(const void *context, cut_bytes line, const cut_plain_row *row);

#endif
