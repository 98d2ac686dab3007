/* engine/query/remote.h: a result that a warehouse computes. */
#ifndef CUT_ENGINE_QUERY_REMOTE_H
#define CUT_ENGINE_QUERY_REMOTE_H

#include "engine/output/result.h"

/* address is as a graph writes it. The SQL is sent when the result is run; its columns are taken by
 * position, and converted to the headings' types as a source's are. It copies its arguments. */
cut_result *cut_remote_query(const char *address, const char *folder, const char *sql,
                             const cut_headings *headings);

#endif
