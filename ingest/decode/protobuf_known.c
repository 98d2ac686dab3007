#include "ingest/decode/protobuf_known.h"

#include "base/macros.h"

#define CONFLUENT "syntax = 'proto3'; package confluent.type; "
#define GOOGLE "syntax = 'proto3'; package google.type; "

static const struct {
    const char *name, *text;
} files[] = {
    {"confluent/type/decimal.proto",
     CONFLUENT "message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }"},
    {"confluent/types/decimal.proto", CONFLUENT "import public 'confluent/type/decimal.proto';"},
    {"google/type/date.proto",
     GOOGLE "message Date { int32 year = 1; int32 month = 2; int32 day = 3; }"},
    {"google/type/decimal.proto", GOOGLE "message Decimal { string value = 1; }"},
    {"google/type/latlng.proto",
     GOOGLE "message LatLng { double latitude = 1; double longitude = 2; }"},
    {"google/type/money.proto",
     GOOGLE "message Money { string currency_code = 1; int64 units = 2; int32 nanos = 3; }"},
    {"google/type/timeofday.proto",
     GOOGLE "message TimeOfDay { int32 hours = 1; int32 minutes = 2; int32 seconds = 3; "
            "int32 nanos = 4; }"},
};

const char *cut_protobuf_known_file(const char *name) {
    for (size_t i = 0; i < CUT_COUNT_OF(files); i++) {
        if (strcmp(files[i].name, name) == 0) return files[i].text;
    }
    return NULL;
}

enum { MOST_FIELDS = 6 };

typedef struct {
    const char *name;
    cut_protobuf_meaning meaning;
    cut_protobuf_kind kinds[MOST_FIELDS + 1]; /* Of the fields 1, 2 and so on, and then 0. */
} known_message;

static const known_message messages[] = {
    {"confluent.type.Decimal",
     CUT_PROTOBUF_DECIMAL,
     {CUT_PROTOBUF_BYTES, CUT_PROTOBUF_UINT32, CUT_PROTOBUF_INT32}},
    {"google.protobuf.BoolValue", CUT_PROTOBUF_WRAPPER, {CUT_PROTOBUF_BOOL}},
    {"google.protobuf.BytesValue", CUT_PROTOBUF_WRAPPER, {CUT_PROTOBUF_BYTES}},
    {"google.protobuf.DoubleValue", CUT_PROTOBUF_WRAPPER, {CUT_PROTOBUF_DOUBLE}},
    {"google.protobuf.Duration", CUT_PROTOBUF_DURATION, {CUT_PROTOBUF_INT64, CUT_PROTOBUF_INT32}},
    {"google.protobuf.FloatValue", CUT_PROTOBUF_WRAPPER, {CUT_PROTOBUF_FLOAT}},
    {"google.protobuf.Int32Value", CUT_PROTOBUF_WRAPPER, {CUT_PROTOBUF_INT32}},
    {"google.protobuf.Int64Value", CUT_PROTOBUF_WRAPPER, {CUT_PROTOBUF_INT64}},
    {"google.protobuf.ListValue", CUT_PROTOBUF_LIST, {CUT_PROTOBUF_MESSAGE}},
    {"google.protobuf.StringValue", CUT_PROTOBUF_WRAPPER, {CUT_PROTOBUF_STRING}},
    {"google.protobuf.Struct", CUT_PROTOBUF_STRUCT, {CUT_PROTOBUF_MESSAGE}},
    {"google.protobuf.Timestamp", CUT_PROTOBUF_TIMESTAMP, {CUT_PROTOBUF_INT64, CUT_PROTOBUF_INT32}},
    {"google.protobuf.UInt32Value", CUT_PROTOBUF_WRAPPER, {CUT_PROTOBUF_UINT32}},
    {"google.protobuf.UInt64Value", CUT_PROTOBUF_WRAPPER, {CUT_PROTOBUF_UINT64}},
    {"google.protobuf.Value",
     CUT_PROTOBUF_ANY_JSON,
     {CUT_PROTOBUF_ENUM, CUT_PROTOBUF_DOUBLE, CUT_PROTOBUF_STRING, CUT_PROTOBUF_BOOL,
      CUT_PROTOBUF_MESSAGE, CUT_PROTOBUF_MESSAGE}},
    {"google.type.Date",
     CUT_PROTOBUF_DATE,
     {CUT_PROTOBUF_INT32, CUT_PROTOBUF_INT32, CUT_PROTOBUF_INT32}},
    {"google.type.Decimal", CUT_PROTOBUF_WRAPPER, {CUT_PROTOBUF_STRING}},
};

static bool has_fields_of(const cut_protobuf_message *message, const known_message *known) {
    if (message->field_count > MOST_FIELDS || known->kinds[message->field_count]) return false;
    bool repeats = known->meaning == CUT_PROTOBUF_STRUCT || known->meaning == CUT_PROTOBUF_LIST;
    for (size_t i = 0; i < message->field_count; i++) {
        const cut_protobuf_field *field = &message->fields[i];
        if (field->number != i + 1 || field->kind != known->kinds[i] ||
            field->is_repeated != repeats)
            return false;
    }
    return true;
}

cut_protobuf_meaning cut_protobuf_known_meaning(const cut_protobuf_message *message) {
    for (size_t i = 0; i < CUT_COUNT_OF(messages); i++) {
        if (strcmp(messages[i].name, message->name) == 0 && has_fields_of(message, &messages[i]))
            return messages[i].meaning;
    }
    return CUT_PROTOBUF_PLAIN;
}
