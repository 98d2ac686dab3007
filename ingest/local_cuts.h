/* ingest/local_cuts.h: the zone of cuts that are written with no offset. A graph whose nodes are in
 * several zones has none, but still takes cuts that do have an offset. */
#ifndef CUT_INGEST_LOCAL_CUTS_H
#define CUT_INGEST_LOCAL_CUTS_H

#include "base/timestamp.h"
#include "graph/plan.h"

/* The caller owns *out, which is NULL for UTC. */
cut_status cut_local_cuts_open(const cut_plan *plan, cut_zone **out, cut_error *err);
/* Call it after reading cuts in that zone. It fails if one needed a zone, and the graph has none.
 */
cut_status cut_local_cuts_check(const cut_plan *plan, const cut_zone *zone, cut_error *err);

#endif
