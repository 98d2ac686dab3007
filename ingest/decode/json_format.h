/* ingest/decode/json_format.h: records as JSON, bare or inside Kafka Connect's wrapper. */
#ifndef CUT_INGEST_DECODE_JSON_FORMAT_H
#define CUT_INGEST_DECODE_JSON_FORMAT_H

#include "ingest/decode/decoder.h"

extern const cut_wire_format cut_json_wire_format;
/* JSON has no schema, so this one reader serves every record on every thread. */
extern cut_wire_reader cut_json_reader;

#endif
