/* ingest/decode/avro_schema.h: an Avro schema with its logical types, defaults and aliases, all of
 * which avro-c drops. */
#ifndef CUT_INGEST_DECODE_AVRO_SCHEMA_H
#define CUT_INGEST_DECODE_AVRO_SCHEMA_H

#include "ingest/decode/convert.h"

#include <jansson.h>

enum { CUT_AVRO_DEPTH = 100 };

typedef enum {
    CUT_AVRO_NULL,
    CUT_AVRO_BOOLEAN,
    CUT_AVRO_INT,
    CUT_AVRO_LONG,
    CUT_AVRO_FLOAT,
    CUT_AVRO_DOUBLE,
    CUT_AVRO_BYTES,
    CUT_AVRO_STRING,
    CUT_AVRO_RECORD,
    CUT_AVRO_ENUM,
    CUT_AVRO_FIXED,
    CUT_AVRO_ARRAY,
    CUT_AVRO_MAP,
    CUT_AVRO_UNION,
} cut_avro_kind;

typedef enum { CUT_AVRO_PLAIN, CUT_AVRO_TIME, CUT_AVRO_DECIMAL, CUT_AVRO_UUID } cut_avro_meaning;

typedef struct cut_avro_type cut_avro_type;

/* A record's field, a union's branch, an enum's symbol, or the items of an array or a map. */
typedef struct {
    const char *name;
    const cut_avro_type *type;
    const json_t *aliases, *default_value; /* Or NULL. */
} cut_avro_member;

struct cut_avro_type {
    cut_avro_kind kind;
    const char *name; /* In full; NULL for a kind that has none. */
    cut_avro_meaning meaning;
    cut_time_scale time;
    int decimal_scale;
    bool has_scale_inside; /* Each decimal's bytes hold its own. */
    size_t fixed_bytes;
    CUT_LIST(cut_avro_member) members;
};

/* Owns the types of one schema and of those that it refers to. Zeroed, it is empty. */
typedef struct {
    cut_arena arena;
    CUT_LIST(const cut_avro_type *) named;
    json_t *documents;
} cut_avro_schema;

/* Adds a schema's text, which may use the named types of those added before. */
cut_status cut_avro_schema_add(cut_avro_schema *schema, cut_bytes text, const cut_avro_type **out,
                               cut_error *err);
cut_status cut_avro_schema_add_file(cut_avro_schema *schema, const char *path,
                                    const cut_avro_type **out, cut_error *err);
void cut_avro_schema_free(cut_avro_schema *schema);

/* False unless the name is that of a logical type, or of Kafka Connect's, that counts time. */
bool cut_time_scale_named(const char *name, cut_time_scale *out);

enum { CUT_AVRO_UUID_TEXT_BYTES = 40 };
/* Bytes as they are, but a UUID's in its usual text, which is written in room. */
cut_bytes cut_avro_text_of_bytes(const cut_avro_type *type, cut_bytes bytes, char *room);

/* Appends a field's default in Avro's binary form. False if it does not fit the type. */
bool cut_avro_encode_default(const cut_avro_type *type, const json_t *value, cut_buffer *out);

#endif
