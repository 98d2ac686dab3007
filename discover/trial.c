#include "discover/trial.h"

#include "base/file.h"
#include "base/timestamp.h"
#include "discover/label_trial.h"
#include "engine/eval/evaluator.h"
#include "engine/load/pipeline.h"
#include "engine/query/request.h"

#include <math.h>
#include <xxhash.h>

enum { CUTS = 24, FEWEST_CUTS = 6 };
/* The entities are so many that their rows, times the cuts and the outputs, are about this. */
#define MOST_WORK 4e8
enum { FEWEST_ENTITIES = 100, MOST_ENTITIES = 4000 };
/* In a smaller table, columns agree by chance. */
enum { FEWEST_ROWS = 20, FEWEST_LAST_ROWS = 100 };

/* What one output held, by the hashes of its values, of which 0 stands for NULL. */
typedef struct {
    uint64_t digest; /* Of them all, in order. */
    uint64_t first;  /* That is not NULL. */
    bool varies, has_nulls;
} tally;

typedef struct {
    tally *columns;
    size_t rows;
} tallies;

typedef struct {
    const cut_tree *tree;
    const cut_plan *plan;
    size_t width;
    tallies of_all_cuts;
    tallies of_last_cuts; /* The graph's own, and those after it. */
    bool is_sliced;
} trial;

/* Numbers are compared as short floats, so that a count equals a sum, whatever the rounding. */
static uint64_t hash_of_number(double number) {
    float rounded = (float)number + 0.0F;
    return XXH3_64bits(&rounded, sizeof rounded) | 1;
}

static uint64_t hash_of_cell(const cut_column *column, size_t row) {
    cut_cell cell = column->cells[row];
    if (cut_is_null(column, row)) return 0;
    if (cut_type_has_bytes(column->type))
        return XXH3_64bits(cell.string->bytes, cell.string->size) | 1;
    if (column->type == CUT_TIMESTAMP) return XXH3_64bits(&cell, sizeof cell) | 1;
    return hash_of_number(column->type == CUT_FLOAT ? cell.real : (double)cell.integer);
}

/* Each row is its cut, and then a hash of each other value. */
static cut_status encode_rows(void *context, const cut_batch *rows, cut_buffer *out,
                              cut_error *err) {
    (void)err;
    const trial *at = context;
    for (size_t row = 0; row < rows->rows; row++) {
        cut_buffer_add(out, &rows->columns[0].cells[row], sizeof(int64_t));
        for (size_t i = 1; i < at->width; i++)
            cut_buffer_add(out, &(uint64_t){hash_of_cell(&rows->columns[i], row)},
                           sizeof(uint64_t));
    }
    return CUT_OK;
}

static void tally_row(tallies *into, const char *hashes, size_t width) {
    into->rows++;
    for (size_t i = 0; i < width; i++) {
        tally *column = &into->columns[i];
        uint64_t hash = 0;
        memcpy(&hash, hashes + i * sizeof hash, sizeof hash);
        column->digest =
            ((column->digest ^ column->digest >> 29) + hash) * UINT64_C(0x9E3779B97F4A7C15);
        column->has_nulls |= hash == 0;
        column->varies |= hash && column->first && hash != column->first;
        if (!column->first) column->first = hash;
    }
}

static cut_status tally_rows(void *context, cut_buffer *bytes, cut_error *err) {
    (void)err;
    trial *at = context;
    for (size_t start = 0; start < bytes->size; start += at->width * sizeof(uint64_t)) {
        const char *row = bytes->bytes + start;
        int64_t cut_us = 0;
        memcpy(&cut_us, row, sizeof cut_us);
        tally_row(&at->of_all_cuts, row, at->width);
        if (at->tree->cut_date && cut_us >= at->tree->cut_us)
            tally_row(&at->of_last_cuts, row, at->width);
    }
    return CUT_OK;
}

/* How much of the data the trial takes. */
typedef struct {
    double percent;
    size_t cuts;
} extent;

static extent choose_extent(const cut_tree *tree, const cut_plan *plan) {
    const cut_tree_node *parent = tree->nodes.items[0];
    size_t entities = CUT_MAX(parent->table->rows, 1);
    size_t rows = 1;
    CUT_EACH(node, tree->nodes) {
        if ((*node)->above == parent && !parent->table->source)
            entities = CUT_MAX(entities, (*node)->link->parts.items[0]->distinct);
        if (!(*node)->follows_lookup) rows = CUT_MAX(rows, (*node)->table->rows);
    }
    double work_of_a_cut = (double)rows * (double)plan->outputs.count;
    double share = CUT_MIN(MOST_WORK / CUTS / work_of_a_cut, MOST_ENTITIES / (double)entities);
    share = CUT_MIN(CUT_MAX(share, FEWEST_ENTITIES / (double)entities), 1);
    double cuts = CUT_MIN(CUT_MAX(MOST_WORK / (share * work_of_a_cut), FEWEST_CUTS), CUTS);
    return (extent){ceil(1000 * share) / 10, (size_t)cuts};
}

/* They are spread over each table's own time in turn. Steps of the
 * golden ratio keep them from falling into one season. */
static cut_times choose_cuts(const cut_tree *tree, size_t count) {
    cut_times cuts = {0};
    CUT_LIST(cut_value_range) spans = {0};
    int64_t end_us = INT64_MIN;
    CUT_EACH(node, tree->nodes) {
        const cut_found_table *table = (*node)->table;
        if (!cut_tree_node_is_reduced(*node) || !cut_table_has_span(table)) continue;
        CUT_PUSH(spans, table->span);
        end_us = CUT_MAX(end_us, table->span.greatest + 1);
    }
    for (size_t i = 0; spans.count > 0 && i < count; i++) {
        cut_value_range span = spans.items[i % spans.count];
        double share = fmod((double)(i + 1) * 0.6180339887, 1);
        CUT_PUSH(cuts, span.least + (int64_t)(share * (double)(span.greatest - span.least)));
    }
    if (spans.count > 0) CUT_PUSH(cuts, end_us);
    if (tree->cut_date) CUT_PUSH(cuts, tree->cut_us);
    CUT_PUSH(cuts, cut_now_us());
    free(spans.items);
    return cuts;
}

/* Whether the sample has all the rows that the column is computed from. */
static bool is_from_whole_tables(const trial *at, const cut_plan_column *column) {
    CUT_EACH(node, at->tree->nodes) {
        if (column->node && strcmp((*node)->name, column->node->name) == 0 &&
            cut_table_may_have_more((*node)->table))
            return false;
    }
    CUT_EACH(id, column->inputs) {
        if (!is_from_whole_tables(at, &at->plan->columns.items[*id])) return false;
    }
    return true;
}

static int64_t longest_window(const trial *at, const cut_plan_column *column) {
    int64_t window_us = column->window_us;
    CUT_EACH(id, column->inputs)
        window_us = CUT_MAX(window_us, longest_window(at, &at->plan->columns.items[*id]));
    return window_us;
}

static bool has_enough_rows(const cut_tree *tree, const char *name) {
    const cut_tree_node *judged = tree->nodes.items[0];
    CUT_EACH(node, tree->nodes) {
        if (strcmp((*node)->name, name) == 0 && cut_tree_node_is_reduced(*node)) judged = *node;
    }
    return judged->table->rows >= FEWEST_ROWS;
}

/* In a part of the data, a rare event may be absent, and all windows may hold the same rows. */
static bool is_redundant(const trial *at, const cut_column_ids *ids, size_t index) {
    const cut_plan_column *column = &at->plan->columns.items[ids->items[index]];
    /* A feature of the whole history shows all that it can at the last cuts. */
    bool goes_by_last = column->kind == CUT_KIND_FEATURE && longest_window(at, column) == 0 &&
                        at->of_last_cuts.rows >= FEWEST_LAST_ROWS;
    const tally *columns = goes_by_last ? at->of_last_cuts.columns : at->of_all_cuts.columns;
    const tally *own = &columns[index];
    bool is_whole = is_from_whole_tables(at, column);
    bool is_blank = !own->varies && (!own->first || own->first == hash_of_number(0));
    if (!has_enough_rows(at->tree, column->node->name) ||
        (is_blank && (at->is_sliced || !is_whole)))
        return false;
    /* A field that is either set or NULL is a flag. A feature's NULLs say what a count does. */
    bool is_flag = column->kind == CUT_KIND_FIELD && own->first && own->has_nulls;
    if (!own->varies && !is_flag) return is_whole || longest_window(at, column) == 0;
    for (size_t earlier = 1; earlier < index; earlier++) {
        if (columns[earlier].digest == own->digest &&
            (is_whole || longest_window(at, column) ==
                             longest_window(at, &at->plan->columns.items[ids->items[earlier]])))
            return true;
    }
    return false;
}

static cut_status evaluate(const cut_found_schema *schema, cut_tree *tree, const cut_store *store,
                           size_t cut_count, const cut_observer *observer, cut_error *err) {
    const cut_plan *plan = cut_store_plan(store);
    cut_evaluator *evaluator = cut_evaluator_new(store, plan, NULL, (cut_audience){0});
    const cut_column_ids *ids = cut_evaluator_columns(evaluator);
    trial at = {tree, plan, ids->count,
                .of_all_cuts.columns = CUT_ZEROED(schema->arena, tally, ids->count),
                .of_last_cuts.columns = CUT_ZEROED(schema->arena, tally, ids->count)};
    cut_times cuts = choose_cuts(tree, cut_count);
    at.is_sliced = cut_store_slice(store) != NULL;
    cut_status status = cut_cuts_sort(&cuts, err);
    if (status == CUT_OK)
        status =
            cut_evaluate_cuts(evaluator, cuts.items, cuts.count, NULL,
                              &(cut_row_consumer){&at, encode_rows, tally_rows}, observer, err);
    size_t first_feature = 1 + cut_plan_parent(plan)->key.parts.count;
    for (size_t i = first_feature;
         status == CUT_OK && at.of_all_cuts.rows >= FEWEST_ROWS && i < ids->count; i++) {
        if (is_redundant(&at, ids, i))
            CUT_ARENA_PUSH(
                schema->arena, tree->redundant,
                cut_arena_printf(schema->arena, "%s", cut_plan_name(plan, ids->items[i])));
    }
    free(cuts.items);
    cut_evaluator_free(evaluator);
    return status;
}

static cut_status run_in(const char *folder, cut_found_schema *schema, cut_tree *tree,
                         const cut_plan *plan, cut_error *err) {
    /* What it would warn of has been said, or is for the real ingest to say. */
    cut_observer observer = schema->observer ? *schema->observer : (cut_observer){0};
    observer.warn = NULL;
    cut_ingest_request request = {.store = {.folder = folder, .plan = plan},
                                  .observer = &observer,
                                  .most_records = CUT_MOST_SAMPLED_ROWS};
    extent taken = choose_extent(tree, plan);
    cut_slice *slice = NULL;
    cut_store *store = NULL;
    cut_status status = cut_limits_from_budget(0, &request.store.limits, err);
    request.store.cache_bytes = request.store.limits.cache_bytes / 4;
    if (status == CUT_OK && taken.percent < 100)
        status = cut_slice_of_percent(taken.percent, &slice, err);
    request.store.slice = slice;
    if (status == CUT_OK) status = cut_pipeline_ingest(&request, &(cut_ingest_totals){0}, err);
    if (status == CUT_OK) status = cut_store_open(folder, &request.store.limits, &store, err);
    if (status == CUT_OK) status = evaluate(schema, tree, store, taken.cuts, &observer, err);
    if (status == CUT_OK) status = cut_try_label(schema, tree, store, &observer, err);
    cut_store_free(store);
    cut_slice_free(slice);
    return status;
}

cut_status cut_try_graph(cut_found_schema *schema, cut_tree *tree, const cut_plan *plan,
                         cut_error *err) {
    bool can_judge = false;
    CUT_EACH(node, tree->nodes) can_judge |= has_enough_rows(tree, (*node)->name);
    if (!can_judge) return CUT_OK;
    char *folder =
        cut_arena_printf(schema->arena, "%s/cutline-trial-XXXXXX", cut_temporary_folder());
    cut_status status = mkdtemp(folder) ? CUT_OK : cut_fail_with_errno(err, "make", folder);
    if (status == CUT_OK) {
        status = run_in(folder, schema, tree, plan, err);
        cut_remove_tree(folder);
    }
    if (status == CUT_CANCELLED) return status;
    if (status != CUT_OK)
        CUT_DOUBT_GRAVELY(
            schema->arena, schema->remarks,
            "a trial of the graph failed, so it may have constant or equal columns: %s",
            err->message);
    return CUT_OK;
}
