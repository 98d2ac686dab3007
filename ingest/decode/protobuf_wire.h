/* ingest/decode/protobuf_wire.h: finds the fields of one message in Protobuf's binary form, by that
 * form's rules: they come in any order, the last value of a field or of a oneof counts, and the
 * pieces of a message are merged. Every length is checked against the input. */
#ifndef CUT_INGEST_DECODE_PROTOBUF_WIRE_H
#define CUT_INGEST_DECODE_PROTOBUF_WIRE_H

#include "ingest/decode/protobuf_schema.h"

enum { CUT_PROTOBUF_DEPTH = 100 };

/* What the reading of one record shares. Start with only `arena` set. */
typedef struct {
    cut_arena *arena;    /* For merged messages, and the text of a problem. */
    const char *problem; /* The first way in which the bytes are not sound; or NULL. */
    size_t merged_bytes;
} cut_protobuf_input;

void cut_protobuf_fail(cut_protobuf_input *input, const char *problem);

typedef struct {
    cut_protobuf_value last;
    const char *start, *end; /* From its first tag to the end of its last value. */
} cut_protobuf_place;

/* Where each field of a type is in one message. A field is named by its index in the type. */
typedef struct {
    const cut_protobuf_message *type;
    cut_protobuf_place *places;
    int *chosen;     /* For each oneof, its member; or -1. */
    uint8_t *counts; /* How often each field occurs: 0, 1, or 2 for more. */
} cut_protobuf_fields;

/* room is aligned, and has that many bytes. */
size_t cut_protobuf_fields_bytes(const cut_protobuf_message *type);
cut_protobuf_fields cut_protobuf_fields_in(const cut_protobuf_message *type, void *room);

/* Borrows bytes. False, with a problem in input, if they are not sound. */
bool cut_protobuf_find_fields(cut_protobuf_fields *fields, cut_bytes bytes,
                              cut_protobuf_input *input);
/* Of a field that is not repeated; its default if it is absent. */
cut_protobuf_value cut_protobuf_value_at(const cut_protobuf_fields *fields, size_t index,
                                         cut_protobuf_input *input);

/* Walks the values of a repeated field, packed or not. */
typedef struct {
    const cut_protobuf_field *field;
    cut_bytes rest, packed;
} cut_protobuf_items;
cut_protobuf_items cut_protobuf_items_at(const cut_protobuf_fields *fields, size_t index);
bool cut_protobuf_next_item(cut_protobuf_items *items, cut_protobuf_value *out,
                            cut_protobuf_input *input);

/* The values of the fields of a map's entry, or of a well-known type that has three at most. */
bool cut_protobuf_split(const cut_protobuf_message *type, cut_bytes bytes,
                        cut_protobuf_value values[static 3], cut_protobuf_input *input);

#endif
