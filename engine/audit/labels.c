/* engine/audit/labels.c: measures how well each feature alone predicts each label. */
#include "engine/audit/auditor.h"
#include "engine/audit/prediction.h"

#include <math.h>

enum {
    FEWEST_ENTITIES = 20,  /* With fewer, some feature among many is perfect by chance. */
    ENOUGH_ENTITIES = 100, /* With fewer, a prediction must be nearer to perfect. */
};
#define SHORTFALL_OF_A_SUSPECT 0.05 /* From a Gini coefficient of 1. */
#define LEAST_NOTED_GINI 0.8

typedef struct {
    cut_column_id label;
    cut_outcome outcome;
    bool is_of_commonest; /* It is whether the label has its commonest value, and not its order. */
} target;
typedef CUT_LIST(target) target_list;

/* Such a column names a row, or groups the rows whose labels are alike for that reason. */
static bool is_id(const cut_plan *plan, cut_column_id id) {
    const cut_node *node = plan->columns.items[id].node;
    if (cut_ids_hold(&node->primary_key.parts, id) || cut_ids_hold(&node->entity.parts, id))
        return true;
    CUT_EACH(child, node->below) {
        if ((*child)->role != CUT_LOOKED_UP && cut_ids_hold(&(*child)->above_key.parts, id))
            return true;
    }
    return false;
}

/* A final aggregate is NULL when nothing happened, which is an outcome. A column of the parent is
 * NULL when the outcome is not known. */
static cut_levels levels_of_label(const cut_survey *survey, const cut_surveyed_column *label,
                                  bool keeps_nulls, cut_arena *arena) {
    cut_levels levels = cut_find_levels(survey, label, arena);
    keeps_nulls &= label->last_final_us != INT64_MAX;
    for (size_t slot = 0; slot < survey->sample.rows.count; slot++) {
        if (survey->sample.rows.items[slot].cut_us > label->last_final_us ||
            (label->is_null[slot] && !keeps_nulls))
            levels.of_slot[slot] = CUT_NO_ROW;
    }
    return levels;
}

/* A label such as next month's spending is often mostly zero. A feature may then give away just
 * that, and not the order of the other values. */
static cut_outcome whether_commonest(const cut_survey *survey, const cut_surveyed_column *label,
                                     cut_arena *arena) {
    cut_levels levels = levels_of_label(survey, label, true, arena);
    uint32_t commonest = cut_outcome_of(survey, levels, arena).commonest;
    for (size_t slot = 0; slot < survey->sample.rows.count; slot++) {
        if (levels.of_slot[slot] != CUT_NO_ROW)
            levels.of_slot[slot] = levels.of_slot[slot] == commonest;
    }
    levels.count = 2;
    return cut_outcome_of(survey, levels, arena);
}

static void add_targets(cut_auditor *at, const cut_survey *survey, const cut_surveyed_column *label,
                        bool is_first, target_list *targets, cut_arena *arena) {
    target found[] = {{label->id,
                       cut_outcome_of(survey, levels_of_label(survey, label, false, arena), arena),
                       false},
                      {label->id, whether_commonest(survey, label, arena), true}};
    size_t before = targets->count;
    for (size_t i = label->type == CUT_STRING; i < CUT_COUNT_OF(found); i++) {
        if (found[i].outcome.entities >= FEWEST_ENTITIES) CUT_ARENA_PUSH(arena, *targets, found[i]);
    }
    if (targets->count > before || !is_first) return;
    const char *name = cut_plan_name(at->plan, label->id);
    json_array_append_new(
        at->skipped,
        label->final_rows == 0
            ? json_sprintf("No feature was tested against %s, which is not final at any of the "
                           "cuts. Choose earlier cuts.",
                           name)
            : json_sprintf("No feature was tested against %s, since too few entities differ in "
                           "it: %d must have its commonest value, and %d another. Choose a wider "
                           "slice, or more cuts.",
                           name, FEWEST_ENTITIES, FEWEST_ENTITIES));
}

static void note(cut_auditor *at, cut_column_id id, const target *aim, cut_prediction prediction) {
    double least =
        1 - SHORTFALL_OF_A_SUSPECT * fmin(1, (double)aim->outcome.entities / ENOUGH_ENTITIES);
    double gini = fmax(prediction.by_null, fmax(prediction.by_order, prediction.by_groups));
    if (gini < LEAST_NOTED_GINI) return;
    CUT_ARENA_PUSH(&at->arena, at->predictors,
                   (cut_predictor){id, aim->label, aim->is_of_commonest,
                                   prediction.by_null >= least, gini >= least, gini});
}

static void test_features(cut_auditor *at, const cut_survey *survey, const target_list *targets) {
    cut_arena scratch = {0};
    for (size_t i = at->labels.count; targets->count > 0 && i < survey->columns.count; i++) {
        const cut_surveyed_column *feature = &survey->columns.items[i];
        if (!feature->varies || is_id(at->plan, feature->id)) continue;
        cut_arena_reset(&scratch);
        cut_levels levels = cut_find_levels(survey, feature, &scratch);
        CUT_EACH(aim, *targets)
            note(at, feature->id, aim, cut_predict(survey, &levels, &aim->outcome, &scratch));
    }
    cut_arena_free(&scratch);
}

/* A plain sample of many rows has too few of a rare outcome, such as fraud. */
static cut_favoured_rows favour_if_rare(const cut_survey *survey, size_t label) {
    int64_t zeros = survey->columns.items[label].zeros;
    int64_t rare = CUT_MIN(zeros, survey->rows - zeros);
    int64_t sampled = (int64_t)survey->sample.rows.count;
    if (sampled == survey->rows || rare < FEWEST_ENTITIES ||
        rare * sampled / survey->rows >= 2 * ENOUGH_ENTITIES)
        return (cut_favoured_rows){0};
    return (cut_favoured_rows){(uint64_t)(survey->rows / rare), label, rare == zeros};
}

static cut_status test_rare_label(cut_auditor *at, cut_favoured_rows favoured,
                                  const cut_column_ids *surveyed, bool is_first, cut_error *err) {
    cut_arena arena = {0};
    target_list targets = {0};
    cut_survey survey = cut_survey_of(CUT_SAMPLE_ROWS);
    survey.favoured = favoured;
    cut_status status = cut_survey_run(
        &survey, &(cut_pass){.request = at->request, .observer = at->observer}, surveyed, err);
    if (status == CUT_OK)
        add_targets(at, &survey, &survey.columns.items[favoured.column], is_first, &targets,
                    &arena);
    test_features(at, &survey, &targets);
    cut_survey_free(&survey);
    cut_arena_free(&arena);
    return status;
}

cut_status cut_find_predictors(cut_auditor *auditor, const cut_survey *survey,
                               const cut_column_ids *surveyed, bool is_first, cut_error *err) {
    if (is_first && auditor->labels.count == 0)
        json_array_append_new(auditor->skipped,
                              json_string("No feature was tested against a label, since there is "
                                          "none among the columns."));
    cut_arena arena = {0};
    target_list targets = {0};
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < auditor->labels.count; i++) {
        cut_favoured_rows favoured = favour_if_rare(survey, i);
        if (favoured.factor > 0) {
            status = test_rare_label(auditor, favoured, surveyed, is_first, err);
        } else {
            add_targets(auditor, survey, &survey->columns.items[i], is_first, &targets, &arena);
        }
    }
    if (status == CUT_OK) test_features(auditor, survey, &targets);
    cut_arena_free(&arena);
    return status;
}
