/* ingest/connectors/address.h: the connectors that are registered, and which of them an address is
 * for. docs/connectors.md says what they are asked. */
#ifndef CUT_INGEST_CONNECTORS_ADDRESS_H
#define CUT_INGEST_CONNECTORS_ADDRESS_H

#include "base/arrow.h"
#include "ingest/uri.h"

typedef struct cutline_job cut_connector_job;

typedef struct {
    void (*run)(void *context, const char *request, cut_arrow_stream *rows, cut_connector_job *job);
    void *context;
} cut_connector;

/* From any thread. It takes the place of an earlier one of that name. */
void cut_connector_register(const char *name, cut_connector connector);

typedef struct cut_address {
    cut_uri uri;
    const char *folder; /* What a path is relative to. */
    const char *shown;  /* With no secret. */
    const char *kind;   /* A scheme or a format; NULL if the engine needs no connector for it. */
} cut_address;

/* *out lives in arena, and borrows the rest. A folder or a glob is a connector's if the only data
 * files in it are Parquet or Arrow. */
cut_status cut_address_parse(const char *written, const char *folder, cut_arena *arena,
                             cut_address *out, cut_error *err);
/* A file or a folder within it. */
cut_address cut_address_within(const cut_address *folder, const char *name, cut_arena *arena);
/* Where there is none, the message names the install that has it. */
cut_status cut_connector_find(const cut_address *address, cut_connector *out, cut_error *err);

static inline bool cut_uri_is_path(const cut_uri *uri) {
    return !*uri->scheme || strcmp(uri->scheme, "file") == 0;
}

#endif
