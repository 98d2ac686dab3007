/* ingest/decode/connect_values.h: reads a value of Kafka Connect's JSON by its type in the schema.
 */
#ifndef CUT_INGEST_DECODE_CONNECT_VALUES_H
#define CUT_INGEST_DECODE_CONNECT_VALUES_H

#include "ingest/decode/connect_json.h"

/* False, and it puts nothing, if the value is to be read as in any other JSON. */
bool cut_put_connect_value(cut_records *records, size_t field, const cut_connect_type *type,
                           cut_json_kind kind, cut_bytes text);

#endif
