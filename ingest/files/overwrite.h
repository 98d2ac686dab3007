/* ingest/files/overwrite.h: tells files that were overwritten or compacted from those that were
 * rotated away. The old files may go before the new ones come, or after. */
#ifndef CUT_INGEST_FILES_OVERWRITE_H
#define CUT_INGEST_FILES_OVERWRITE_H

#include "ingest/files/overlap.h"
#include "ingest/source_change.h"

/* Marks as covered the gone files whose records others may hold, and names those others. */
cut_status cut_find_overwrites(const cut_matching *matching, const cut_gone_files *gone,
                               cut_some_names *others, cut_error *err);

#endif
