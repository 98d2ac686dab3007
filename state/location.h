/* state/location.h: where in a store's folder its database is.
 *
 * It is in `db`, except after a service has taken on a new graph. That builds on a copy, in
 * `reload.N/db`, and makes the copy the store by naming its folder in the file `DATABASE`. An open
 * database cannot move, so it is the store's next writer that puts it back. */
#ifndef CUT_STATE_LOCATION_H
#define CUT_STATE_LOCATION_H

#include "base/error.h"

/* The folder that holds the store's `db`, from malloc. It is mostly the store's own. */
cut_status cut_location_find(const char *store, char **out, cut_error *err);

/* The rest are for the holder of the lock to write. */
/* A name for a copy's folder, from malloc. */
char *cut_location_for_copy(const char *store);
/* Makes that copy the store, at once and durably. */
cut_status cut_location_switch(const char *store, const char *copy, cut_error *err);
/* Removes every database but the store's. None of them may be open. */
cut_status cut_location_remove_others(const char *store, cut_error *err);
/* The same, and moves the store's to `db`. It must not be open either. */
cut_status cut_location_reset(const char *store, cut_error *err);

#endif
