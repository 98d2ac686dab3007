/* engine/load/erased_rejects.h: finds the quarantined records that have a value which is to be
 * erased. A record is seldom bad in that very column, so it is decoded again for that column alone.
 * One that still cannot be read goes if the value stands in its text as a word. */
#ifndef CUT_ENGINE_LOAD_ERASED_REJECTS_H
#define CUT_ENGINE_LOAD_ERASED_REJECTS_H

#include "state/writer.h"

/* For an erasure that names a column. streams is a copy of its node's, for a source to change. It
 * reads only what is committed, so a service need not hold its lock. */
cut_status cut_find_erased_rejects(const cut_writer *writer, cut_streams *streams,
                                   cut_erasure *what, cut_error *err);

#endif
