/* ingest/decode/bad_value.h: makes a record bad for one of its values, and says what would let that
 * be read. index is the field's. */
#ifndef CUT_INGEST_DECODE_BAD_VALUE_H
#define CUT_INGEST_DECODE_BAD_VALUE_H

#include "ingest/decode/records.h"

/* For text that is not of the field's type. */
void cut_refuse_value(cut_records *records, size_t index, cut_bytes text);
/* For a float that is too large to stand for one int or one key. */
void cut_refuse_rounded_float(cut_records *records, size_t index, cut_bytes text);

#endif
