/* engine/load/quarantine.h: gives a node's quarantined records another try. */
#ifndef CUT_ENGINE_LOAD_QUARANTINE_H
#define CUT_ENGINE_LOAD_QUARANTINE_H

#include "ingest/source.h"
#include "state/writer.h"

/* Those that can now be read become rows, which *rows counts, in their own place in source order.
 * The others stay, with their new reason. */
cut_status cut_quarantine_retry(cut_writer *writer, const cut_node *node,
                                const cut_source_options *options, int64_t *rows, cut_error *err);

#endif
