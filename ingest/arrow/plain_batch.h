/* ingest/arrow/plain_batch.h: reads a table's batch a column at a time, where every value already
 * has its field's type. Any other batch is read row by row, which can say what is wrong. */
#ifndef CUT_INGEST_ARROW_PLAIN_BATCH_H
#define CUT_INGEST_ARROW_PLAIN_BATCH_H

#include "ingest/arrow/fields.h"

/* Adds all of the batch's rows to the records and returns true, or else adds none. */
bool cut_arrow_add_plain_batch(const cut_arrow_table *table, const cut_arrow_fields *fields,
                               cut_records *records, size_t stream, int64_t first_position);

#endif
