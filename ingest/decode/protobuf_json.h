/* ingest/decode/protobuf_json.h: reads a whole message, list or map into a string column, as JSON.
 * Equal values give equal text, in whatever order their fields and keys were written. */
#ifndef CUT_INGEST_DECODE_PROTOBUF_JSON_H
#define CUT_INGEST_DECODE_PROTOBUF_JSON_H

#include "ingest/decode/protobuf_scalar.h"

void cut_protobuf_put_message_json(cut_records *records, size_t column,
                                   const cut_protobuf_message *type, cut_bytes bytes,
                                   cut_protobuf_input *input);
void cut_protobuf_put_items_json(cut_records *records, size_t column, cut_protobuf_items items,
                                 cut_protobuf_input *input);

#endif
