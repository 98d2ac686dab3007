/* engine/diff/merge.h: adds up the reports of a diff that a group's shards have each run. */
#ifndef CUT_ENGINE_DIFF_MERGE_H
#define CUT_ENGINE_DIFF_MERGE_H

#include "engine/inspect/inspection.h"

/* As cut_inspector's merge. The two reports have no entity in common. */
void cut_diff_merge(const cut_inspection *inspection, json_t *whole, const json_t *part);

#endif
