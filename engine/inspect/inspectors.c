/* engine/inspect/inspectors.c: the commands that look into values, by name. */
#include "engine/audit/audit.h"
#include "engine/diff/diff.h"
#include "engine/inspect/entity_timeline.h"
#include "engine/inspect/explain.h"
#include "engine/inspect/inspection.h"
#include "engine/inspect/replay.h"
#include "engine/profile/profile.h"

static const cut_inspector *const inspectors[] = {
    &cut_profile_inspector,
    &cut_audit_inspector,
    &cut_explain_inspector,
    &cut_timeline_inspector,
    &cut_diff_inspector,
    &cut_replay_inspector,
    NULL,
};

const cut_inspector *cut_inspector_find(const char *name) {
    const cut_inspector *const *inspector = inspectors;
    while (*inspector && strcmp((*inspector)->name, name) != 0) inspector++;
    return *inspector;
}
