/* ingest/decode/json_text.h: writes one value of a nested field that is given as JSON text. */
#ifndef CUT_INGEST_DECODE_JSON_TEXT_H
#define CUT_INGEST_DECODE_JSON_TEXT_H

#include "base/buffer.h"

/* False if it is not UTF-8. A bare word then stands in its place, which no column can read. */
bool cut_add_json_string(cut_buffer *out, cut_bytes text);
/* One that is not finite is a string, as Kafka Connect writes it. */
void cut_add_json_real(cut_buffer *out, double value);

#endif
