/* ingest/decode/protobuf_program.h: a writer's message type, compiled into the steps that read the
 * wanted fields. A program has room for what it finds, so it belongs to one thread. */
#ifndef CUT_INGEST_DECODE_PROTOBUF_PROGRAM_H
#define CUT_INGEST_DECODE_PROTOBUF_PROGRAM_H

#include "ingest/decode/decoder.h"
#include "ingest/decode/protobuf_wire.h"

typedef struct cut_protobuf_step cut_protobuf_step;
typedef CUT_LIST(cut_protobuf_step) cut_protobuf_steps;

/* Reads one field at one place of the paths. */
struct cut_protobuf_step {
    const cut_protobuf_field *field; /* NULL for a oneof's own name, which tells its member. */
    const cut_protobuf_enum *later_symbols;
    size_t index;           /* Of the field or the oneof in its message. */
    const char *renamed_to; /* As in cut_protobuf_match. Such a field is not read. */

    const size_t *columns; /* Those that take the whole value. */
    size_t column_count;
    enum { CUT_STEP_ANY, CUT_STEP_INT64, CUT_STEP_DOUBLE } shortcut; /* To one of the same type. */

    /* A message has a step for each wanted field, and a map for each wanted key. */
    cut_protobuf_steps parts;
    cut_protobuf_fields found; /* Of a message. */
    cut_protobuf_steps items;  /* For `unnest`: one for each tree of paths within an item. */

    /* Of a map's key. */
    cut_bytes key;
    cut_record_layout layout;
    cut_protobuf_value value;
    bool has_value;
};

/* newest, which may be NULL, is the same message in a later schema. The step borrows both, and
 * lives in arena. layout gains the fields that the writer's type has. */
cut_protobuf_step cut_protobuf_compile(const cut_protobuf_message *writer,
                                       const cut_protobuf_message *newest, const cut_path *root,
                                       const cut_decoder *decoder, cut_record_layout *layout,
                                       cut_arena *arena);

#endif
