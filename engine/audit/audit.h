/* engine/audit/audit.h: looks for what may leak the future into features, or mislead a model. It
 * makes a few passes over all of the cuts, in memory that does not grow with the rows. */
#ifndef CUT_ENGINE_AUDIT_AUDIT_H
#define CUT_ENGINE_AUDIT_AUDIT_H

#include "engine/inspect/inspection.h"

extern const cut_inspector cut_audit_inspector;

#endif
