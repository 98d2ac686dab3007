/* ingest/kafka/schema_id.h: how Confluent's serializers name a message's schema. A frame is the
 * byte 0 and a big-endian number of 4 bytes, or the byte 1 and a GUID of 16. It comes before the
 * data, or else in a header. */
#ifndef CUT_INGEST_KAFKA_SCHEMA_ID_H
#define CUT_INGEST_KAFKA_SCHEMA_ID_H

#include "base/value_text.h"

enum { CUT_NUMBER_FRAME_BYTES = 5, CUT_GUID_FRAME_BYTES = 17 };

/* 0 if the bytes do not start with a frame. */
static inline size_t cut_frame_size(cut_bytes bytes) {
    if (bytes.size >= CUT_NUMBER_FRAME_BYTES && bytes.bytes[0] == 0) return CUT_NUMBER_FRAME_BYTES;
    return bytes.size >= CUT_GUID_FRAME_BYTES && bytes.bytes[0] == 1 ? CUT_GUID_FRAME_BYTES : 0;
}

/* The frame, and then zeros. */
typedef struct {
    uint8_t frame[CUT_GUID_FRAME_BYTES];
} cut_schema_id;

/* framed starts with a frame. */
static inline cut_schema_id cut_schema_id_of(cut_bytes framed) {
    cut_schema_id id = {0};
    framed.bytes[0] == 0 ? memcpy(id.frame, framed.bytes, CUT_NUMBER_FRAME_BYTES)
                         : memcpy(id.frame, framed.bytes, CUT_GUID_FRAME_BYTES);
    return id;
}

static inline bool cut_schema_id_is_guid(const cut_schema_id *id) { return id->frame[0] == 1; }

/* As a registry writes it. */
typedef struct {
    char text[40];
} cut_schema_id_text;
cut_schema_id_text cut_schema_id_text_of(const cut_schema_id *id);

#endif
