/* ingest/decode/avro_json.h: reads an Avro array, map or bytes as the text that Kafka Connect's
 * JSON has for the same value, so that a change stream gives the same in either format. */
#ifndef CUT_INGEST_DECODE_AVRO_JSON_H
#define CUT_INGEST_DECODE_AVRO_JSON_H

#include "base/avro_number.h"
#include "ingest/decode/avro_schema.h"

void cut_avro_read_as_json(const cut_avro_type *type, cut_avro_input *input, cut_records *records,
                           size_t field);
/* The array that a node unnests. newest is its type in the subject's latest schema, or NULL. */
void cut_avro_read_items(const cut_avro_type *type, const cut_avro_type *newest,
                         cut_avro_input *input, cut_records *records, size_t field);

#endif
