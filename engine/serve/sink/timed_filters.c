/* A filter such as `days_idle < 30` may turn at any instant, so the entities that it lets in or out
 * are found by evaluating it, for all of them, at the mark's cut and at the new one. */
#include "base/key_text.h"
#include "engine/evaluate.h"
#include "engine/serve/sink/touched.h"
#include "state/wire.h"

bool cut_has_timed_filters(const cut_plan *plan) {
    bool *reads_cut = cut_alloc(plan->columns.count, sizeof(bool));
    reads_cut[CUT_COLUMN_CUT] = true;
    bool filters_parent = false;
    bool has_timed_filter = false;
    CUT_EACH(column, plan->columns) {
        bool *reads = &reads_cut[column - plan->columns.items];
        CUT_EACH(input, column->inputs) *reads |= reads_cut[*input];
        if (column->kind != CUT_KIND_POST_JOIN_FILTER || column->is_label) continue;
        /* One further down changes the values that the parent's own filters read. */
        has_timed_filter |= *reads;
        filters_parent |= !column->node->above;
    }
    free(reads_cut);
    return filters_parent && has_timed_filter;
}

typedef struct {
    cut_key_bag *entities;
    size_t key_parts;
    cut_buffer
        unpaired; /* The last key, while it has come at only one cut; as a cell or a string. */
} pairing;

/* For each row, its key as bytes. */
static cut_status encode_keys(void *context, const cut_batch *rows, cut_buffer *out,
                              cut_error *err) {
    (void)err;
    const pairing *at = context;
    cut_arena arena = {0};
    cut_batch parts = {rows->rows, at->key_parts, rows->columns + 1};
    cut_column keys =
        parts.width == 1 ? parts.columns[0] : cut_key_text_join(&parts, CUT_NO_COLUMN, &arena);
    for (const cut_cell *key = keys.cells; key < keys.cells + rows->rows; key++) {
        keys.type == CUT_STRING ? cut_wire_add_bytes(out, (const char *)key->string,
                                                     sizeof(cut_string) + key->string->size)
                                : cut_wire_add_bytes(out, (const char *)key, sizeof *key);
    }
    cut_arena_free(&arena);
    return CUT_OK;
}

static cut_status add_unpaired(pairing *at, cut_error *err) {
    if (at->unpaired.size == 0) return CUT_OK;
    cut_type type = at->entities->layout.key_type;
    cut_cell key = {.string = (const cut_string *)at->unpaired.bytes};
    if (type != CUT_STRING) memcpy(&key, at->unpaired.bytes, sizeof key);
    at->unpaired.size = 0;
    return cut_key_bag_add(at->entities, &(cut_column){.type = type, .cells = &key}, NULL, 1, err);
}

/* An entity's rows come together, so one that is there at both cuts comes twice in a row. */
static cut_status pair_keys(void *context, const char *bytes, size_t size, cut_error *err) {
    pairing *at = context;
    cut_status status = CUT_OK;
    for (cut_wire wire = {.rest = {bytes, size}}; status == CUT_OK && wire.rest.size > 0;) {
        cut_bytes key = cut_wire_bytes(&wire);
        if (cut_bytes_equal(key, cut_bytes_of(&at->unpaired))) {
            at->unpaired.size = 0;
            continue;
        }
        status = add_unpaired(at, err);
        cut_buffer_add(&at->unpaired, key.bytes, key.size);
    }
    return status;
}

cut_status cut_search_timed_filters(const cut_search *search, cut_error *err) {
    if (search->mark->cut_us >= search->cut_us) return CUT_OK;
    const cut_plan *plan = cut_store_plan(search->view);
    pairing at = {.entities = search->bags, .key_parts = cut_plan_parent(plan)->key.parts.count};
    cut_column_ids keys = {.items = plan->outputs.items, .count = 1 + at.key_parts};
    cut_evaluator *evaluator = cut_evaluator_new(search->view, plan, &keys, (cut_audience){0});
    const int64_t cuts_us[] = {search->mark->cut_us, search->cut_us};
    cut_status status = cut_evaluate_cuts(
        evaluator, cuts_us, CUT_COUNT_OF(cuts_us), NULL, &(cut_sink){&at, encode_keys, pair_keys},
        &(cut_observer){search->observer->context, NULL, search->observer->progress}, err);
    if (status == CUT_OK) status = add_unpaired(&at, err);
    cut_evaluator_free(evaluator);
    cut_buffer_free(&at.unpaired);
    return status;
}
