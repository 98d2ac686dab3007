/* cluster/packed_report.h: an inspection's report as bytes. JSON text would not do, since it could
 * not be read back with its decimals and infinities (engine/inspect/report.h). */
#ifndef CUT_CLUSTER_PACKED_REPORT_H
#define CUT_CLUSTER_PACKED_REPORT_H

#include "base/wire.h"

#include <jansson.h>

void cut_wire_add_report(cut_buffer *out, json_t *report);
/* The caller releases it, even if the wire is damaged. */
json_t *cut_wire_report(cut_wire *wire);

#endif
