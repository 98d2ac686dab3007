/* ingest/decode/protobuf_schema.h: a Protobuf schema. libprotobuf parses and links its
 * files, and their descriptors are copied into structs that C can read. */
#ifndef CUT_INGEST_DECODE_PROTOBUF_SCHEMA_H
#define CUT_INGEST_DECODE_PROTOBUF_SCHEMA_H

#ifdef __cplusplus
extern "C" {
#endif

#include "base/arena.h"
#include "ingest/decode/protobuf_types.h"

/* Owns a file, those that it imports, and the types that it lends. It belongs to one thread. */
typedef struct cut_protobuf_schema cut_protobuf_schema;

cut_protobuf_schema *cut_protobuf_schema_new(void);
/* Adds a file after those that it imports. name is what they call it, or NULL for the schema's own
 * file. text is a .proto file, or a FileDescriptorProto in base64. */
cut_status cut_protobuf_schema_add(cut_protobuf_schema *schema, const char *name, cut_bytes text,
                                   cut_error *err);
/* The message of the schema's own file at these indexes, outermost first. NULL, with a reason in
 * *problem, unless they lead to exactly one. */
const cut_protobuf_message *cut_protobuf_schema_at(cut_protobuf_schema *schema,
                                                   const int64_t *indexes, size_t count,
                                                   const char **problem);
/* Each gives NULL if there is none. The second wants a file with no other message at its top. */
const cut_protobuf_message *cut_protobuf_schema_named(cut_protobuf_schema *schema,
                                                      const char *name);
const cut_protobuf_message *cut_protobuf_schema_only_message(cut_protobuf_schema *schema);
void cut_protobuf_schema_free(cut_protobuf_schema *schema);

#ifdef __cplusplus
}
#endif
#endif
