/* ingest/decode/plain_records.h: adds many records at once, whose values are all plain. */
#ifndef CUT_INGEST_DECODE_PLAIN_RECORDS_H
#define CUT_INGEST_DECODE_PLAIN_RECORDS_H

#include "ingest/decode/records.h"

typedef struct {
    uint32_t start, end;
} cut_text_span;

/* Records that follow each other in a stream. All that it points to must last until the records are
 * cleared, but for the columns' arrays. */
typedef struct {
    const cut_column *columns; /* For each field. One with no cells is NULL in all of them. */
    size_t first, count;       /* Their rows in those. */
    size_t stream;
    int64_t position;           /* Of the first. */
    const char *text;           /* The records as they arrived; or NULL. */
    const cut_text_span *spans; /* By row. The text starts where the first record does. */
} cut_plain_records;

/* Whether records with no fault may be added so, as far as the node and the options go. */
static inline bool cut_records_take_plain(const cut_records *records) {
    const cut_source_options *options = records->options;
    return !options->survey && !options->retries && !records->items &&
           !records->node->source.debezium;
}

static inline size_t cut_records_room(const cut_records *records) {
    return records->options->batch_rows - (size_t)records->read_count;
}

/* Does what setting each one's values and ending it would do. There must be room. */
void cut_records_add_plain(cut_records *records, const cut_plain_records *plain);

#endif
