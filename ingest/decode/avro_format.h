/* ingest/decode/avro_format.h: records in Avro's binary encoding. */
#ifndef CUT_INGEST_DECODE_AVRO_FORMAT_H
#define CUT_INGEST_DECODE_AVRO_FORMAT_H

#include "ingest/decode/avro_program.h"
#include "ingest/decode/decoder.h"

/* One writer's schema, and its programs, which are compiled when first needed. */
typedef struct {
    cut_wire_reader reader;
    cut_avro_schema schema;
    const cut_avro_type *writer;
    const cut_avro_type *newest;           /* Borrowed, or NULL. */
    cut_avro_program *programs[CUT_PARTS]; /* For each pass; or NULL. */
    cut_record_layout layouts[CUT_PARTS];
} cut_avro_reader;

extern const cut_wire_format cut_avro_wire_format;

#endif
