/* engine/audit/known_times.c: finds features that late records change, by computing the same sample
 * again as if each record had been known at its own date. */
#include "engine/audit/auditor.h"

#include <math.h>

static bool has_known_keys(const cut_auditor *at) {
    CUT_EACH(node, at->plan->nodes) {
        if ((*node)->known_key != CUT_NO_COLUMN && cut_sees_node(at->request->audience, *node))
            return true;
    }
    return false;
}

/* The slots of one row in two samples. */
typedef struct {
    uint32_t known, dated;
} slot_pair;
typedef CUT_LIST(slot_pair) pair_list;

static int compare_hashes(const void *left, const void *right, void *rows) {
    uint64_t a = ((const cut_sampled_row *)rows)[*(const uint32_t *)left].hash;
    uint64_t b = ((const cut_sampled_row *)rows)[*(const uint32_t *)right].hash;
    return (a > b) - (a < b);
}

static const uint32_t *slots_by_hash(const cut_sampler *sample, cut_arena *arena) {
    uint32_t *slots = CUT_ARRAY(arena, uint32_t, sample->rows.count);
    for (uint32_t slot = 0; slot < sample->rows.count; slot++) slots[slot] = slot;
    qsort_r(slots, sample->rows.count, sizeof *slots, compare_hashes, sample->rows.items);
    return slots;
}

static pair_list pair_rows(const cut_sampler *known, const cut_sampler *dated, cut_arena *arena) {
    const uint32_t *known_slots = slots_by_hash(known, arena);
    const uint32_t *dated_slots = slots_by_hash(dated, arena);
    pair_list pairs = {0};
    for (size_t i = 0, j = 0; i < known->rows.count && j < dated->rows.count;) {
        uint64_t a = known->rows.items[known_slots[i]].hash;
        uint64_t b = dated->rows.items[dated_slots[j]].hash;
        if (a == b) CUT_ARENA_PUSH(arena, pairs, (slot_pair){known_slots[i], dated_slots[j]});
        i += a <= b;
        j += b <= a;
    }
    return pairs;
}

/* The last digits of some aggregates depend on the order in which rows were added up. */
static bool differ(const cut_surveyed_column *known, const cut_surveyed_column *dated,
                   slot_pair pair) {
    if (known->is_null[pair.known] || dated->is_null[pair.dated])
        return known->is_null[pair.known] != dated->is_null[pair.dated];
    cut_cell a = known->cells[pair.known];
    cut_cell b = dated->cells[pair.dated];
    if (known->type == CUT_FLOAT && fabs(a.real - b.real) < 1e-9 * fmax(fabs(a.real), 1e-3))
        return false;
    return cut_cell_compare(known->type, a, b) != 0;
}

static void compare_surveys(cut_auditor *at, const cut_survey *known, const cut_survey *dated) {
    cut_arena arena = {0};
    pair_list pairs = pair_rows(&known->sample, &dated->sample, &arena);
    for (size_t i = at->labels.count; i < known->columns.count; i++) {
        const cut_surveyed_column *column = &known->columns.items[i];
        size_t changed = 0;
        CUT_EACH(pair, pairs) changed += differ(column, &dated->columns.items[i], *pair);
        if (changed == 0) continue;
        cut_auditor_report(
            at, CUT_MAY_MISLEAD, "known_time", column->id,
            "%s changes in %zu of %zu rows once the records that were dated before the cut, but "
            "known only after it, are counted. Cutline rightly leaves those out. Keep the "
            "`known_key`, and train on no copy of this feature that was computed by date alone.",
            cut_plan_name(at->plan, column->id), changed, pairs.count);
    }
    cut_arena_free(&arena);
}

cut_status cut_check_known_times(cut_auditor *auditor, const cut_survey *survey,
                                 const cut_column_ids *surveyed, cut_error *err) {
    if (survey->rows == 0 || !has_known_keys(auditor)) return CUT_OK;
    cut_survey dated = cut_survey_of(CUT_SAMPLE_ROWS);
    cut_pass pass = {auditor->request, auditor->observer, {.kind = CUT_BY_EVENT_TIME}};
    cut_status status = cut_survey_run(&dated, &pass, surveyed, err);
    if (status == CUT_OK && dated.rows > 0) compare_surveys(auditor, survey, &dated);
    cut_survey_free(&dated);
    return status;
}
