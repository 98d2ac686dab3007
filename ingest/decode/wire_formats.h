/* ingest/decode/wire_formats.h: the formats that a message may be in. */
#ifndef CUT_INGEST_DECODE_WIRE_FORMATS_H
#define CUT_INGEST_DECODE_WIRE_FORMATS_H

#include "ingest/decode/decoder.h"

/* They end with NULL. */
extern const cut_wire_format *const cut_wire_formats[];

/* type is NULL for Avro, which a registry leaves unsaid. NULL if there is no such format. */
const cut_wire_format *cut_wire_format_of_registry_type(const char *type);
/* The format needs a schema. The caller frees *out even after a failure. */
cut_status cut_wire_reader_of_file(const cut_wire_format *format, const char *path,
                                   cut_wire_reader **out, cut_error *err);
void cut_wire_reader_free(cut_wire_reader *reader);

#endif
