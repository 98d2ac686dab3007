/* ingest/kafka/registry.h: a client of a Confluent Schema Registry. It keeps each schema it gets.
 */
#ifndef CUT_INGEST_KAFKA_REGISTRY_H
#define CUT_INGEST_KAFKA_REGISTRY_H

#include "ingest/decode/decoder.h"
#include "ingest/kafka/connection.h"
#include "ingest/kafka/schema_id.h"

typedef struct cut_registry cut_registry;

/* *out is NULL when the source names no registry. The caller frees it even after a failure. */
cut_status cut_registry_open(const cut_connection *connection, cut_registry **out, cut_error *err);
/* Lends a schema's reader; or sets *out to NULL and *fault
 * to why there is none. While the registry is down it waits, and in the end fails, so that no good
 * record is blamed for that. */
cut_status cut_registry_find(cut_registry *registry, const cut_schema_id *id, cut_wire_reader **out,
                             const char **fault, cut_error *err);
/* Lends the reader of the subject's latest schema, or NULL if it has none. */
cut_status cut_registry_newest(cut_registry *registry, const cut_wire_reader **out, cut_error *err);
/* Registers an Avro schema under the topic's subject, and waits in the same way. */
cut_status cut_registry_register(cut_registry *registry, const char *schema, uint32_t *id,
                                 cut_error *err);
void cut_registry_free(cut_registry *registry);

#endif
