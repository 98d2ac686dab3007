/* ingest/decode/protobuf_scalar.h: says what one value on the wire stands for, by its field's type.
 * A column and a JSON text both take it from here, so they agree. */
#ifndef CUT_INGEST_DECODE_PROTOBUF_SCALAR_H
#define CUT_INGEST_DECODE_PROTOBUF_SCALAR_H

#include "base/number_text.h"
#include "ingest/decode/convert.h"
#include "ingest/decode/protobuf_wire.h"

typedef struct {
    enum {
        CUT_SCALAR_NULL,
        CUT_SCALAR_BOOL,    /* In integer. */
        CUT_SCALAR_INT,     /* In integer. */
        CUT_SCALAR_FLOAT,   /* In real. */
        CUT_SCALAR_FLOAT32, /* In real. */
        CUT_SCALAR_DIGITS,  /* An exact number that is no int64, in text. */
        CUT_SCALAR_DECIMAL, /* Its unscaled value in text, and its scale in integer. */
        CUT_SCALAR_TEXT,
        CUT_SCALAR_BYTES,
        CUT_SCALAR_SYMBOL, /* Its number in integer, and in text its name, if it has one. */
        CUT_SCALAR_TIME,   /* So many units of `time`, in integer. */
        CUT_SCALAR_NESTED, /* No scalar: a message of the type `message`, in text. */
        CUT_SCALAR_BAD,    /* Why, in text, which ends in a NUL. */
    } kind;
    int64_t integer;
    double real;
    cut_bytes text;
    cut_time_scale time;
    const cut_protobuf_message *message;
} cut_protobuf_scalar;

/* value is one item if the field is repeated. The result may borrow from it, and from the arena of
 * input. */
cut_protobuf_scalar cut_protobuf_scalar_of(const cut_protobuf_field *field,
                                           cut_protobuf_value value, cut_protobuf_input *input);
/* A map's key as text, which may be written in room. */
cut_bytes cut_protobuf_key_text(const cut_protobuf_field *key, cut_protobuf_value value,
                                char room[static CUT_NUMBER_TEXT_BYTES], cut_protobuf_input *input);
/* NULL if the enum has none with that number. It takes NULL for the enum. */
const char *cut_protobuf_symbol_name(const cut_protobuf_enum *type, int64_t number);

#endif
