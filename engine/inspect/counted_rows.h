/* engine/inspect/counted_rows.h: finds the rows that made a value, by watching the evaluator. That
 * works from the lowest node up, and so learns only later which keys mattered. The entity is thus
 * evaluated once for each level of aggregates, with the keys that the level above has counted. */
#ifndef CUT_ENGINE_INSPECT_COUNTED_ROWS_H
#define CUT_ENGINE_INSPECT_COUNTED_ROWS_H

#include "engine/inspect/entity.h"

/* Evaluates an entity that is open, and adds `nodes` and `rows` to the report. */
cut_status cut_report_counted_rows(cut_entity *entity, cut_column_id output, json_t *report,
                                   cut_error *err);

#endif
