/* engine/inspect/replay.h: checks the log of served rows against the store. Its one operand is the
 * path of a log's folder or file, and is NULL for the graph's own log. */
#ifndef CUT_ENGINE_INSPECT_REPLAY_H
#define CUT_ENGINE_INSPECT_REPLAY_H

#include "engine/inspect/inspection.h"

extern const cut_inspector cut_replay_inspector;

#endif
