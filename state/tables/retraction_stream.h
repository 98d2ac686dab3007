/* state/tables/retraction_stream.h: leaves retracted rows out of a long key's stream. */
#ifndef CUT_STATE_TABLES_RETRACTION_STREAM_H
#define CUT_STATE_TABLES_RETRACTION_STREAM_H

#include "state/tables/key_stream.h"

extern const cut_repeat_filter cut_retraction_filter;

#endif
