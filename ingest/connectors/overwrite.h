/* ingest/connectors/overwrite.h: tells an overwritten folder from a rotated one. A connector knows
 * which files are gone and which may have taken their place, and the engine knows their dates. */
#ifndef CUT_INGEST_CONNECTORS_OVERWRITE_H
#define CUT_INGEST_CONNECTORS_OVERWRITE_H

#include "ingest/feed.h"

#include <jansson.h>

/* rivals is an answer's list of that name. It reads the files that are new, or that came after
 * those that are gone, and refuses if they cover the dates of one of those. */
cut_status cut_check_for_overwrite(const cut_feed_setup *setup, const json_t *rivals,
                                   cut_error *err);

#endif
