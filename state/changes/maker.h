/* state/changes/maker.h: reads the versions (versions.h) of a block's keys, and of a long key. A
 * long key's changes are all read, twice, whatever stretch of time is wanted. */
#ifndef CUT_STATE_CHANGES_MAKER_H
#define CUT_STATE_CHANGES_MAKER_H

#include "state/tables/version_maker.h"

extern const cut_version_maker cut_maker_of_versions;

#endif
