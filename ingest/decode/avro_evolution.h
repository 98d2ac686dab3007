/* ingest/decode/avro_evolution.h: how the types and fields of a writer's schema answer to those of
 * a later one. Each of these gives NULL if there is none, and takes NULL for the later type. */
#ifndef CUT_INGEST_DECODE_AVRO_EVOLUTION_H
#define CUT_INGEST_DECODE_AVRO_EVOLUTION_H

#include "ingest/decode/avro_schema.h"

const cut_avro_member *cut_avro_field(const cut_avro_type *record, const char *name);
const cut_avro_member *cut_avro_field_once_named(const cut_avro_type *record, const char *alias);
/* What a writer's record, array or map has become: newest, or one branch of that. */
const cut_avro_type *cut_avro_later_type(const cut_avro_type *writer, const cut_avro_type *newest);
/* The writer's field of that name, or of a name that it had before or has been given since. */
const cut_avro_member *cut_avro_written_field(const cut_avro_type *writer,
                                              const cut_avro_type *newest, const char *name);

#endif
