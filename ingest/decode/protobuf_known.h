/* ingest/decode/protobuf_known.h: the well-known types of Google and of Confluent. A registry's
 * serializers take their files as known, and need not register them. */
#ifndef CUT_INGEST_DECODE_PROTOBUF_KNOWN_H
#define CUT_INGEST_DECODE_PROTOBUF_KNOWN_H

#include "ingest/decode/protobuf_types.h"

/* The text of the file that is imported by that name; or NULL. libprotobuf itself has those under
 * google/protobuf/. */
const char *cut_protobuf_known_file(const char *name);
/* It goes by the fields too, since any schema may give a message such a name. */
cut_protobuf_meaning cut_protobuf_known_meaning(const cut_protobuf_message *message);

#endif
