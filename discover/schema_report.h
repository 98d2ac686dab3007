/* discover/schema_report.h: a schema's tables and keys as JSON, for the workbench to draw. */
#ifndef CUT_DISCOVER_SCHEMA_REPORT_H
#define CUT_DISCOVER_SCHEMA_REPORT_H

#include "discover/schema.h"

#include <jansson.h>

/* The caller owns it. It has no value from the data. */
json_t *cut_json_of_schema(const cut_found_schema *schema);

#endif
