/* ingest/decode/protobuf_run.h: runs a message's steps, which decode it into the current record. */
#ifndef CUT_INGEST_DECODE_PROTOBUF_RUN_H
#define CUT_INGEST_DECODE_PROTOBUF_RUN_H

#include "ingest/decode/protobuf_program.h"

/* The decoding of one record. A default must not hide a value at another of a column's paths, so
 * such a column's default waits until all of those have been tried. */
typedef struct {
    cut_records *records;
    cut_protobuf_input input;
    const cut_protobuf_step **waiting; /* For each column, and all NULL between records. */
    bool has_waiting;
} cut_protobuf_run;

void cut_protobuf_run_step(cut_protobuf_run *run, cut_protobuf_step *step, cut_bytes message);
/* Puts the defaults that waited. */
void cut_protobuf_run_end(cut_protobuf_run *run);

#endif
