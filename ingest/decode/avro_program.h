/* ingest/decode/avro_program.h: a writer's schema, compiled into the steps that read the wanted
 * fields and skip the rest. Every length is checked against the input, and none is allocated. */
#ifndef CUT_INGEST_DECODE_AVRO_PROGRAM_H
#define CUT_INGEST_DECODE_AVRO_PROGRAM_H

#include "base/avro_number.h"
#include "ingest/decode/avro_schema.h"
#include "ingest/decode/path.h"

typedef struct cut_avro_step cut_avro_step;
typedef CUT_LIST(cut_avro_step) cut_avro_program;

/* newest, which may be NULL, is a later schema whose aliases and defaults stand in for the fields
 * that the writer's lacks. The program borrows both, and lives in arena. layout gains the fields
 * that the schema has. */
cut_avro_program cut_avro_compile(const cut_avro_type *writer, const cut_avro_type *newest,
                                  const cut_path *root, cut_records *records,
                                  cut_record_layout *layout, cut_arena *arena);
/* Decodes into the current record, and stops early if that is dropped. */
void cut_avro_run(const cut_avro_program *program, cut_avro_input *input, cut_records *records);
void cut_avro_skip(const cut_avro_type *type, cut_avro_input *input);

#endif
