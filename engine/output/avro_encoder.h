/* engine/output/avro_encoder.h: writes values in Avro's binary form, with avro-c. An encoder keeps
 * one of avro-c's values for each type that it has met, so it belongs to one thread. */
#ifndef CUT_ENGINE_OUTPUT_AVRO_ENCODER_H
#define CUT_ENGINE_OUTPUT_AVRO_ENCODER_H

#include "base/batch.h"
#include "base/buffer.h"

typedef struct cut_avro_slot cut_avro_slot;

/* Zeroed, it is ready. */
typedef struct {
    CUT_LIST(cut_avro_slot) slots;
    struct avro_writer_t_ *writer;
} cut_avro_encoder;

/* A record of the schema that cut_avro_schema_of gives. */
void cut_avro_encode_record(cut_avro_encoder *encoder, const cut_headings *headings,
                            const cut_batch *rows, size_t row, cut_buffer *out);

/* The parts of a container file. avro-c's own writer of those would drop the logical types from the
 * schema, work on one thread, and draw a marker that makes equal results differ. */
void cut_avro_encode_header(cut_avro_encoder *encoder, const char *schema, const char *codec,
                            cut_buffer *out);
void cut_avro_encode_block(cut_avro_encoder *encoder, size_t records, cut_bytes packed,
                           cut_buffer *out);

void cut_avro_encoder_free(cut_avro_encoder *encoder);

#endif
