/* engine/output/connector.h: delivers a result through a connector: as Parquet or Arrow, or to an
 * object store. */
#ifndef CUT_ENGINE_OUTPUT_CONNECTOR_H
#define CUT_ENGINE_OUTPUT_CONNECTOR_H

#include "engine/output/result.h"
#include "ingest/connectors/address.h"

/* The address names one file, and format is one that cut_result_write takes. */
cut_status cut_result_send(cut_result *result, const cut_address *address, const char *format,
                           const cut_observer *observer, cut_error *err);
cut_status cut_bytes_send(cut_bytes bytes, const cut_address *address, const cut_observer *observer,
                          cut_error *err);

static inline bool cut_format_is_columnar(const char *format) {
    return strcmp(format, "parquet") == 0 || strcmp(format, "arrow") == 0;
}

#endif
