/* engine/diff/row_records.h: a result's rows as bytes, so that one result can wait in a temporary
 * file for the other. Each value is its JSON text, whatever its type. A record is:
 *
 *     size of the rest | key's place | cut | for the key and then each value: size | JSON */
#ifndef CUT_ENGINE_DIFF_ROW_RECORDS_H
#define CUT_ENGINE_DIFF_ROW_RECORDS_H

#include "graph/plan.h"

typedef struct {
    uint32_t rest_bytes;
    uint32_t place;
    int64_t cut_us;
} cut_record_head;

typedef struct {
    cut_record_head head;
    cut_bytes key;
    const char *values; /* The next that cut_record_take_value gives. */
} cut_record;

/* rows has the cut, the parts of the plan's key, and the values' columns. */
void cut_records_encode(const cut_plan *plan, const cut_column_ids *values, const cut_batch *rows,
                        cut_buffer *out);
/* The record at the start of some bytes. *bytes moves past it. */
cut_record cut_record_take(const char **bytes);
cut_bytes cut_record_take_value(cut_record *record);

#endif
