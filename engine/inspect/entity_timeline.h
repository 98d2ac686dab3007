/* engine/inspect/entity_timeline.h: an entity's records over time, and each of its values at a cut
 * with the windows that it reads. It is for the workbench, so only HTTP offers it. */
#ifndef CUT_ENGINE_INSPECT_ENTITY_TIMELINE_H
#define CUT_ENGINE_INSPECT_ENTITY_TIMELINE_H

#include "engine/inspect/inspection.h"

extern const cut_inspector cut_timeline_inspector;

#endif
