/* ingest/connectors/answer_rows.h: the rows of one answer, which become one batch of records. */
#ifndef CUT_INGEST_CONNECTORS_ANSWER_ROWS_H
#define CUT_INGEST_CONNECTORS_ANSWER_ROWS_H

#include "ingest/arrow/fields.h"
#include "ingest/connectors/job.h"
#include "ingest/feed.h"

/* Zeroed, it is closed. */
typedef struct {
    cut_records *records;
    cut_arrow_table table;
    cut_arrow_fields fields;
    int64_t first;
} cut_answer_rows;

/* Adds all the answer's rows to the stream. Close the piece whether this fails or not. */
cut_status cut_answer_rows_decode(cut_answer_rows *piece, const cut_feed_setup *setup,
                                  cut_connector_answer *answer, size_t stream, cut_error *err);
/* A row has no bytes of its own, so a bad one is shown as the JSON of its declared columns. It
 * lasts until the records are cleared. */
cut_bytes cut_answer_rows_describe(cut_answer_rows *piece, int64_t position);
void cut_answer_rows_close(cut_answer_rows *piece);

#endif
