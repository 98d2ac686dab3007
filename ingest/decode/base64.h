/* ingest/decode/base64.h: the text by which Kafka Connect's JSON stands for bytes. */
#ifndef CUT_INGEST_DECODE_BASE64_H
#define CUT_INGEST_DECODE_BASE64_H

#include "base/arena.h"
#include "base/buffer.h"

/* False if the text is not base64. *out lives in arena. */
bool cut_base64_decode(cut_bytes text, cut_arena *arena, cut_bytes *out);
void cut_base64_add(cut_buffer *out, cut_bytes bytes);

#endif
