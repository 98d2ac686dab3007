/* engine/audit/redundancy.c: finds columns that are constant, and features that repeat another. */
#include "engine/audit/auditor.h"

static void check_constant(cut_auditor *at, cut_column_id id) {
    const cut_audited_column *column = &at->columns[id];
    if (column->varies || column->final_rows < CUT_FEWEST_AUDITED_ROWS) return;
    cut_auditor_report(at, CUT_MAY_MISLEAD, "constant", id,
                       "%s %s in all %ld rows, so a model can learn nothing from it. Check its "
                       "source, filter and window, or `exclude` it.",
                       cut_plan_name(at->plan, id),
                       column->is_all_null ? "is NULL" : "has the same value",
                       (long)column->final_rows);
}

/* Returns the first feature with the same type and fingerprint, which may be this one. */
static cut_column_id find_original(const cut_auditor *at, cut_column_id id, json_t *originals,
                                   cut_arena *arena) {
    const char *key = cut_arena_printf(arena, "%u %lu", cut_plan_type(at->plan, id),
                                       (unsigned long)at->columns[id].fingerprint);
    if (!json_object_get(originals, key)) json_object_set_new(originals, key, json_integer(id));
    return (cut_column_id)json_integer_value(json_object_get(originals, key));
}

void cut_check_redundancy(cut_auditor *auditor) {
    if (auditor->rows < CUT_FEWEST_AUDITED_ROWS) {
        json_array_append_new(
            auditor->skipped,
            json_sprintf("No column was tested for being constant or a duplicate, "
                         "which takes %d rows. Choose a wider slice.",
                         CUT_FEWEST_AUDITED_ROWS));
        return;
    }
    CUT_EACH(id, auditor->labels) check_constant(auditor, *id);
    json_t *originals = json_object();
    CUT_EACH(id, auditor->features) {
        check_constant(auditor, *id);
        if (!auditor->columns[*id].varies) continue;
        cut_column_id original = find_original(auditor, *id, originals, &auditor->arena);
        if (original == *id) continue;
        cut_auditor_report(auditor, CUT_MAY_MISLEAD, "duplicate", *id,
                           "%s equals %s in all %ld rows. `exclude` one of them, or check what "
                           "should tell them apart.",
                           cut_plan_name(auditor->plan, *id),
                           cut_plan_name(auditor->plan, original), (long)auditor->rows);
    }
    json_decref(originals);
}
