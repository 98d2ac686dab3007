/* engine/inspect/entity_records.h: an entity's stored records in each node, of all times and
 * versions. It follows the edges by the stored keys, and applies no window and no later filter. */
#ifndef CUT_ENGINE_INSPECT_ENTITY_RECORDS_H
#define CUT_ENGINE_INSPECT_ENTITY_RECORDS_H

#include "engine/inspect/entity.h"

/* Appends an object to `nodes` for each node that the inspection's role may read. */
cut_status cut_report_entity_records(const cut_entity *entity, json_t *nodes, cut_error *err);

#endif
