/* engine/profile/profile.h: how each column's values are spread at each cut, and how far they have
 * moved since the first. It makes a pass for each cut, and for each group of columns whose samples
 * fit in memory together. */
#ifndef CUT_ENGINE_PROFILE_PROFILE_H
#define CUT_ENGINE_PROFILE_PROFILE_H

#include "engine/inspect/inspection.h"

extern const cut_inspector cut_profile_inspector;

#endif
