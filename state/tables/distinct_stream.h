/* state/tables/distinct_stream.h: takes the repeats out of one key's rows as they pass in table
 * order. It holds back rows of one time until they have all come, and sorts them on disk if they
 * are too many. */
#ifndef CUT_STATE_TABLES_DISTINCT_STREAM_H
#define CUT_STATE_TABLES_DISTINCT_STREAM_H

#include "state/tables/key_stream.h"

extern const cut_repeat_filter cut_distinct_filter;

#endif
