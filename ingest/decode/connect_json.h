/* ingest/decode/connect_json.h: Kafka Connect's JSON, which by default wraps each key and value as
 * {"schema": ..., "payload": ...}. The schema says which numbers are times, and which strings are
 * decimals in base64. Messages repeat it byte for byte, so it is parsed once. */
#ifndef CUT_INGEST_DECODE_CONNECT_JSON_H
#define CUT_INGEST_DECODE_CONNECT_JSON_H

#include "ingest/decode/convert.h"
#include "ingest/decode/json_walk.h"

#include <jansson.h>

typedef struct {
    enum {
        CUT_CONNECT_PLAIN,
        CUT_CONNECT_TIME,
        CUT_CONNECT_DECIMAL,
        CUT_CONNECT_DECIMAL_WITH_SCALE, /* An object of its scale and its value. */
        CUT_CONNECT_NESTED,             /* An array, a map or a struct that holds any of those. */
    } meaning;
    cut_time_scale time;
    int64_t decimal_scale;
    bool has_default;
    const json_t *schema; /* NULL for a field that the message's schema lacks. */
} cut_connect_type;

/* Whether it is a time or a decimal, whatever JSON it is written as. */
static inline bool cut_connect_is_scalar(cut_connect_type type) {
    return type.meaning != CUT_CONNECT_PLAIN && type.meaning != CUT_CONNECT_NESTED;
}

/* The types of a node's fields, where one tree of paths finds them. */
typedef struct {
    const cut_path *root;
    const cut_connect_type *types;
} cut_connect_types;

typedef struct {
    cut_bytes start; /* Of a message, up to its payload. */
    json_t *schema;
    CUT_LIST(cut_connect_types) known_types;
    cut_arena arena;
} cut_connect_schema;

/* The schemas that were met last. Zeroed, it has none. */
typedef struct {
    cut_connect_schema schemas[16];
    size_t next;
} cut_connect_schemas;
void cut_connect_schemas_free(cut_connect_schemas *schemas);

/* Nearly all other JSON fails this at once. */
static inline bool cut_may_have_connect_schema(cut_bytes text) {
    return text.size > 20 && (text.bytes[1] != '"' || memcmp(text.bytes + 2, "schema\"", 7) == 0);
}

/* NULL unless the text is wrapped. The schema is lent until the next call. */
cut_connect_schema *cut_connect_unwrap(cut_connect_schemas *schemas, cut_bytes text,
                                       cut_bytes *payload);

/* The schema of a struct's member; or NULL. */
const json_t *cut_connect_member(const json_t *schema, const char *name);
cut_connect_type cut_connect_type_of(const json_t *schema);
/* One for each of `count` fields. They live as long as the schema. */
const cut_connect_type *cut_connect_types_at(cut_connect_schema *schema, const cut_path *root,
                                             size_t count);

#endif
