/* ingest/decode/avro_decimal.h: reads an Avro decimal as its digits, so that none is lost on the
 * way to a column of any type. */
#ifndef CUT_INGEST_DECODE_AVRO_DECIMAL_H
#define CUT_INGEST_DECODE_AVRO_DECIMAL_H

#include "base/avro_number.h"
#include "ingest/decode/avro_schema.h"

/* type's meaning is CUT_AVRO_DECIMAL. */
void cut_avro_read_decimal(const cut_avro_type *type, cut_avro_input *input, cut_records *records,
                           size_t field);
/* unscaled is big-endian, in two's complement. */
void cut_put_unscaled_decimal(cut_records *records, size_t field, cut_bytes unscaled,
                              int64_t scale);

/* The same two for a decimal within a field's JSON text, to which they append it as a number. */
void cut_avro_add_decimal(const cut_avro_type *type, cut_avro_input *input, cut_records *records,
                          size_t field, cut_buffer *json);
void cut_add_unscaled_decimal(cut_records *records, size_t field, cut_bytes unscaled, int64_t scale,
                              cut_buffer *json);

#endif
