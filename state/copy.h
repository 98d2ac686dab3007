/* state/copy.h: copies a store, even while it is being written. A backup is itself a store, so
 * restoring one is the same work. */
#ifndef CUT_STATE_COPY_H
#define CUT_STATE_COPY_H

#include "state/verify.h"

/* target must be new or empty. The copy appears whole or not at all, and only once it is verified.
 */
cut_status cut_store_copy(const char *source, const char *target, const cut_limits *limits,
                          const cut_observer *observer, cut_verified *out, cut_error *err);

#endif
