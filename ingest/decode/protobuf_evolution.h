/* ingest/decode/protobuf_evolution.h: which field of a writer's message a name stands for. A field
 * is its number, so the subject's latest schema shows which ones have been renamed or added. */
#ifndef CUT_INGEST_DECODE_PROTOBUF_EVOLUTION_H
#define CUT_INGEST_DECODE_PROTOBUF_EVOLUTION_H

#include "ingest/decode/protobuf_schema.h"

/* A name and a number may have parted: the writer's `price = 2` is now `cents = 2`, beside a
 * `price = 3`. Either the field was renamed or it was renumbered, and the user must say which. */
typedef enum { CUT_MATCH_UNSTATED, CUT_MATCH_NAME, CUT_MATCH_NUMBER } cut_field_matching;

typedef struct {
    const cut_protobuf_field *written; /* The writer's; NULL if it has none. */
    const cut_protobuf_field *later;   /* The same field in the latest schema; or NULL. */
    /* If it is not stated which counts: the other name of the writer's field, by its number. */
    const char *renamed_to;
} cut_protobuf_match;

/* newest may be NULL. */
cut_protobuf_match cut_protobuf_match_name(const cut_protobuf_message *writer,
                                           const cut_protobuf_message *newest, const char *name,
                                           cut_field_matching matching);
const cut_protobuf_field *cut_protobuf_field_numbered(const cut_protobuf_message *type,
                                                      uint32_t number);

#endif
