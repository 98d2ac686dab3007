/* ingest/decode/protobuf_types.h: the messages, fields and enums of a Protobuf schema. */
#ifndef CUT_INGEST_DECODE_PROTOBUF_TYPES_H
#define CUT_INGEST_DECODE_PROTOBUF_TYPES_H

#include "base/value_text.h"

/* The numbers are those of descriptor.proto. */
typedef enum {
    CUT_PROTOBUF_DOUBLE = 1,
    CUT_PROTOBUF_FLOAT,
    CUT_PROTOBUF_INT64,
    CUT_PROTOBUF_UINT64,
    CUT_PROTOBUF_INT32,
    CUT_PROTOBUF_FIXED64,
    CUT_PROTOBUF_FIXED32,
    CUT_PROTOBUF_BOOL,
    CUT_PROTOBUF_STRING,
    CUT_PROTOBUF_GROUP,
    CUT_PROTOBUF_MESSAGE,
    CUT_PROTOBUF_BYTES,
    CUT_PROTOBUF_UINT32,
    CUT_PROTOBUF_ENUM,
    CUT_PROTOBUF_SFIXED32,
    CUT_PROTOBUF_SFIXED64,
    CUT_PROTOBUF_SINT32,
    CUT_PROTOBUF_SINT64,
} cut_protobuf_kind;

/* What a well-known message stands for. */
typedef enum {
    CUT_PROTOBUF_PLAIN,
    CUT_PROTOBUF_MAP_ENTRY, /* Its fields are a key and a value. */
    CUT_PROTOBUF_WRAPPER,   /* It stands for its one field. So do the next two. */
    CUT_PROTOBUF_STRUCT,
    CUT_PROTOBUF_LIST,
    CUT_PROTOBUF_ANY_JSON, /* google.protobuf.Value stands for the member of its oneof. */
    CUT_PROTOBUF_TIMESTAMP,
    CUT_PROTOBUF_DURATION,
    CUT_PROTOBUF_DATE,
    CUT_PROTOBUF_DECIMAL,
    CUT_PROTOBUF_UNDEFINED, /* It is from a file that the registry did not give. */
} cut_protobuf_meaning;

/* The places of two fields in google.protobuf.Value. */
enum { CUT_PROTOBUF_NULL_MEMBER = 0, CUT_PROTOBUF_STRUCT_MEMBER = 4 };

/* One value as the wire has it: a number's bits, or the bytes of a string or a message. */
typedef struct {
    uint64_t bits;
    cut_bytes bytes;
} cut_protobuf_value;

typedef struct {
    int32_t number;
    const char *name;
} cut_protobuf_symbol;

/* Its symbols are in the order of their numbers, one for each. */
typedef struct {
    const cut_protobuf_symbol *symbols;
    size_t count;
} cut_protobuf_enum;

typedef struct cut_protobuf_message cut_protobuf_message;

typedef struct {
    const char *name;
    uint32_t number;
    cut_protobuf_kind kind;
    int oneof; /* Its place among the message's; or -1. */
    bool is_repeated, is_required;
    bool has_default; /* Where it is absent, it has default_value, and is not NULL. */
    cut_protobuf_value default_value;
    const cut_protobuf_message *message; /* Of a message or a group; else NULL. */
    const cut_protobuf_enum *symbols;    /* Of an enum; else NULL. */
} cut_protobuf_field;

struct cut_protobuf_message {
    const char *name; /* In full. */
    cut_protobuf_meaning meaning;
    const cut_protobuf_field *fields; /* In the order of their numbers. */
    size_t field_count;
    const char **oneofs;
    size_t oneof_count;
};

static inline bool cut_protobuf_is_map(const cut_protobuf_field *field) {
    return field->is_repeated && field->message &&
           field->message->meaning == CUT_PROTOBUF_MAP_ENTRY;
}

#endif
