/* cluster/shard_inspection.h: a command that reads stored rows, run by the workers that have them.
 */
#ifndef CUT_CLUSTER_SHARD_INSPECTION_H
#define CUT_CLUSTER_SHARD_INSPECTION_H

#include "cluster/part.h"
#include "engine/inspect/inspection.h"

/* As cut_backend's inspect. If it is of one entity, the first operand is that entity's key. */
cut_status cut_ask_for_inspection(const char *name, const cut_inspection *inspection,
                                  json_t **report, cut_error *err);
cut_status cut_answer_with_inspection(cut_part *part, cut_error *err);

#endif
