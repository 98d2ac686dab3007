/* engine/inspect/entity.h: one entity's values at one cut, as `get` computes them, labels too. */
#ifndef CUT_ENGINE_INSPECT_ENTITY_H
#define CUT_ENGINE_INSPECT_ENTITY_H

#include "base/builder.h"
#include "engine/eval/evaluator.h"
#include "engine/inspect/inspection.h"

typedef struct {
    const cut_inspection *inspection;
    const cut_store *store;
    const cut_plan *plan;
    cut_cell key;
    cut_audience audience; /* It sees labels only if one is asked for. */
    cut_evaluator *evaluator;
    const int64_t *last_final_us; /* By column. */

    /* Once it is evaluated. */
    int64_t cut_us; /* An event's is its own date. */
    bool is_known;
    cut_batch rows; /* One, unless the graph expands the entity. */

    cut_builder held;
    cut_arena arena;
} cut_entity;

/* Its key is the inspection's first operand. columns has the cut first. Close it whether this fails
 * or not. */
cut_status cut_entity_open(const cut_inspection *inspection, const cut_column_ids *columns,
                           cut_entity *out, cut_error *err);
/* trace may be NULL. If it is not, columns may have its places. */
void cut_entity_prepare(cut_entity *entity, const cut_column_ids *columns, const cut_trace *trace);
cut_status cut_entity_evaluate(cut_entity *entity, cut_error *err);
void cut_entity_close(cut_entity *entity);

static inline bool cut_entity_is_final(const cut_entity *entity, cut_column_id id) {
    return entity->cut_us <= entity->last_final_us[id];
}

/* The caller owns these. The first has the key, the cut and `known`. */
json_t *cut_entity_report(const cut_entity *entity);
/* A column's name, type and value. */
json_t *cut_entity_report_column(const cut_entity *entity, cut_column_id id);

#endif
