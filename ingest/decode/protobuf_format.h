/* ingest/decode/protobuf_format.h: Protobuf messages as a registry's serializers write them. After
 * the schema's id come the indexes of the message's type in the schema, and then the message. */
#ifndef CUT_INGEST_DECODE_PROTOBUF_FORMAT_H
#define CUT_INGEST_DECODE_PROTOBUF_FORMAT_H

#include "ingest/decode/decoder.h"

extern const cut_wire_format cut_protobuf_wire_format;

#endif
