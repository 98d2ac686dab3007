#include "discover/label_trial.h"

#include "engine/eval/evaluator.h"

enum { FEWEST_ROWS = 20 };

typedef struct {
    size_t label_index; /* Among the evaluator's columns. */
    size_t rows, nulls;
} label_tally;

/* A byte for each row: whether its label is NULL. */
static cut_status encode_rows(void *context, const cut_batch *rows, cut_buffer *out,
                              cut_error *err) {
    (void)err;
    const label_tally *tally = context;
    for (size_t row = 0; row < rows->rows; row++)
        cut_buffer_add(out, &(char){cut_is_null(&rows->columns[tally->label_index], row) ? 1 : 0},
                       1);
    return CUT_OK;
}

static cut_status tally_rows(void *context, cut_buffer *bytes, cut_error *err) {
    (void)err;
    label_tally *tally = context;
    tally->rows += bytes->size;
    for (size_t row = 0; row < bytes->size; row++) tally->nulls += bytes->bytes[row] != 0;
    return CUT_OK;
}

/* The cut, the key, and then the label if there is one. */
static cut_column_ids list_columns(const cut_plan *plan, size_t label_index, cut_arena *arena) {
    cut_column_ids ids = {0};
    CUT_EACH(id, plan->outputs) {
        if (ids.count < label_index ||
            (ids.count == label_index && plan->columns.items[*id].is_label))
            CUT_ARENA_PUSH(arena, ids, *id);
    }
    return ids;
}

cut_status cut_try_label(cut_found_schema *schema, const cut_tree *tree, const cut_store *store,
                         const cut_observer *observer, cut_error *err) {
    const cut_plan *plan = cut_store_plan(store);
    label_tally tally = {.label_index = 1 + cut_plan_parent(plan)->key.parts.count};
    cut_column_ids ids = list_columns(plan, tally.label_index, schema->arena);
    if (!tree->cut_date || tree->fixed_label || ids.count <= tally.label_index) return CUT_OK;
    /* The cut was chosen so that the label is final. */
    int64_t *final_cuts_us = CUT_ZEROED(schema->arena, int64_t, plan->columns.count);
    for (size_t i = 0; i < plan->columns.count; i++) final_cuts_us[i] = INT64_MAX;
    cut_evaluator *evaluator = cut_evaluator_new(store, plan, &ids, (cut_audience){.labels = true});
    cut_evaluator_set_final_cuts(evaluator, final_cuts_us);
    cut_status status =
        cut_evaluate_cuts(evaluator, &tree->cut_us, 1, NULL,
                          &(cut_row_consumer){&tally, encode_rows, tally_rows}, observer, err);
    cut_evaluator_free(evaluator);
    if (status == CUT_OK && tally.rows >= FEWEST_ROWS && tally.nulls * 2 > tally.rows)
        CUT_DOUBT_GRAVELY(
            schema->arena, schema->remarks,
            "%s is NULL for %zu%% of the sampled entities at the cut_date, as it is for any with "
            "no "
            "rows in the %s from the cut; train only on the rows that have a label, or give the "
            "others a value with coalesce(), or take a longer --label-period",
            cut_plan_name(plan, ids.items[tally.label_index]), tally.nulls * 100 / tally.rows,
            tree->label_period.spelling);
    return status;
}
