#include "engine/inspect/counted_rows.h"

#include "engine/inspect/reads.h"
#include "engine/inspect/row_list.h"
#include "engine/inspect/value_set.h"

typedef struct {
    const cut_aggregate *aggregate;
    cut_reads reads;
    bool is_of_label;         /* Only the entity asks about it, so every key is wanted. */
    cut_value_set keys, next; /* Those yet to be seen in this evaluation, and in the one after. */
} watched_aggregate;

typedef struct {
    bool is_read;
    bool may_repeat; /* One of its rows may be met several times, so their places are noted. */
    cut_row_list list;
    size_t skipped;
    cut_value_set counted_places, skipped_places;
} watched_node;

typedef struct {
    cut_entity *entity;
    cut_trace trace;
    watched_aggregate **by_id;
    CUT_LIST(watched_aggregate *) aggregates;
    watched_node *nodes;
    bool *is_shown; /* By column. */
    bool is_first_evaluation;
    size_t members; /* Of all the sets. */
    cut_arena scratch;
} watching;

static void note_reads(watching *at, const cut_reads *reads, bool is_of_label) {
    CUT_EACH(id, reads->columns) at->is_shown[*id] = true;
    CUT_EACH(each, reads->nodes) {
        const cut_node *node = *each;
        watched_node *watched = &at->nodes[node->index];
        /* A node's features are all worked out in one go, but its labels need not be. */
        watched->may_repeat |= node != reads->top || !node->above ||
                               (is_of_label && node->above->above) ||
                               (watched->is_read && node->labels.outputs.count > 0);
        CUT_EACH(child, node->below) watched->may_repeat |= cut_node_multiplies(*child);
        watched->is_read = true;
        for (const cut_node *step = node->date_lookup; step && step != node; step = step->above)
            at->nodes[step->index].is_read = at->nodes[step->index].may_repeat = true;
    }
}

static void watch_aggregates(watching *at, const cut_reads *reads) {
    cut_arena *arena = &at->entity->arena;
    CUT_EACH(each, reads->aggregates) {
        const cut_aggregate *aggregate = *each;
        if (at->by_id[aggregate->id]) continue;
        watched_aggregate *watched = CUT_ARRAY(arena, watched_aggregate, 1);
        *watched =
            (watched_aggregate){.aggregate = aggregate,
                                .reads = cut_reads_of_aggregate(&at->trace, aggregate, arena),
                                .is_of_label = cut_is_of_label(&at->trace.plan, aggregate)};
        at->by_id[aggregate->id] = watched;
        at->trace.kept[aggregate->id] = watched->reads.columns;
        CUT_ARENA_PUSH(arena, at->aggregates, watched);
        note_reads(at, &watched->reads, watched->is_of_label);
        watch_aggregates(at, &watched->reads);
    }
}

static const cut_node *node_of(const watching *at, cut_column_id id) {
    return at->trace.plan.columns.items[id].node;
}

static bool wants(void *context, const cut_aggregate *aggregate, cut_cell key) {
    watching *at = context;
    watched_aggregate *watched = at->by_id[aggregate->id];
    if (!watched) return false;
    const cut_node *node = node_of(at, aggregate->id);
    while (watched->is_of_label && node->above->above) node = node->above;
    cut_bytes bytes = cut_bytes_of_key(cut_plan_type(&at->trace.plan, node->key.id), &key);
    if (watched->is_of_label)
        return at->is_first_evaluation && cut_value_set_add(&watched->keys, bytes);
    return cut_value_set_remove(&watched->keys, bytes);
}

/* The part of some joined rows that is a node's, with its place as STREAM and POSITION. */
static cut_batch part_of(watching *at, const cut_node *node, const cut_batch *rows,
                         cut_column_id place, bool with_values) {
    cut_batch part = {rows->rows, 0, CUT_ARRAY(&at->scratch, cut_column, rows->width + 2)};
    for (cut_column_id i = 0; i < 2; i++) {
        part.columns[part.width] = *cut_batch_column(rows, place + i);
        part.columns[part.width++].id = CUT_COLUMN_STREAM + i;
    }
    for (cut_column_id id = CUT_FIRST_PLAN_COLUMN; with_values && id < at->trace.first_place;
         id++) {
        if (!at->is_shown[id] || node_of(at, id) != node) continue;
        cut_column_kind kind = at->trace.plan.columns.items[id].kind;
        const cut_column *column = cut_batch_find(rows, id);
        if (column && kind != CUT_KIND_FEATURE && kind != CUT_KIND_LABEL)
            part.columns[part.width++] = *column;
    }
    return part;
}

typedef struct {
    int64_t stream, position, item;
} row_place;

static cut_bytes place_of(const cut_node *node, const cut_batch *part, size_t row, row_place *out) {
    const cut_column *items = cut_batch_find(part, node->item_number);
    *out = (row_place){part->columns[0].cells[row].integer, part->columns[1].cells[row].integer,
                       items ? items->cells[row].integer : 0};
    return (cut_bytes){(const char *)out, sizeof *out};
}

static void list_part(watching *at, const cut_node *node, const cut_batch *part) {
    watched_node *watched = &at->nodes[node->index];
    uint32_t *chosen = CUT_ARRAY(&at->scratch, uint32_t, part->rows + 1);
    size_t count = 0;
    for (uint32_t row = 0; row < part->rows; row++) {
        if (cut_is_null(&part->columns[0], row)) continue;
        if (watched->may_repeat) {
            row_place room;
            cut_bytes place = place_of(node, part, row, &room);
            if (!cut_value_set_add(&watched->counted_places, place)) continue;
            at->members++;
            watched->skipped -= cut_value_set_remove(&watched->skipped_places, place);
        }
        chosen[count++] = row;
    }
    cut_batch listed = cut_batch_gather(part, chosen, count, &at->scratch);
    cut_row_list_add(&watched->list, &listed);
}

static void count_skipped(watching *at, const cut_node *node, const cut_batch *rows) {
    watched_node *watched = &at->nodes[node->index];
    if (!watched->may_repeat) {
        watched->skipped += rows->rows;
        return;
    }
    cut_batch part = part_of(at, node, rows, CUT_COLUMN_STREAM, true);
    for (size_t row = 0; row < part.rows; row++) {
        row_place room;
        cut_bytes place = place_of(node, &part, row, &room);
        bool is_new = !cut_value_set_holds(&watched->counted_places, place) &&
                      cut_value_set_add(&watched->skipped_places, place);
        watched->skipped += is_new;
        at->members += is_new;
    }
}

/* The lookup's columns may have been blanked since it lent the date, so only that is shown. */
static void list_lenders(watching *at, const cut_node *node, const cut_batch *rows) {
    for (const cut_node *step = node->date_lookup; step && step != node; step = step->above) {
        cut_batch part =
            part_of(at, step, rows, cut_trace_place(&at->trace, step, CUT_LENDING_ROW), false);
        cut_column dates = *cut_batch_column(rows, node->date_key);
        dates.id = node->date_in_lookup;
        if (step == node->date_lookup) part.columns[part.width++] = dates;
        list_part(at, step, &part);
    }
}

static void list_node(watching *at, const cut_reads *reads, const cut_node *node,
                      const cut_batch *rows) {
    cut_batch part = part_of(at, node, rows, cut_reads_place(&at->trace, reads, node), true);
    list_part(at, node, &part);
}

/* Lists what is joined to some rows, and asks for the keys that they lead to. */
static void follow_joins(watching *at, const cut_reads *reads, const cut_batch *rows) {
    CUT_EACH(node, reads->nodes) {
        if (*node != reads->top || !reads->top->above) list_node(at, reads, *node, rows);
    }
    CUT_EACH(node, reads->nodes) list_lenders(at, *node, rows);
    CUT_EACH(aggregate, reads->aggregates) {
        watched_aggregate *watched = at->by_id[(*aggregate)->id];
        if (watched->is_of_label) continue;
        at->members += cut_value_set_add_keys(
            &watched->next, &node_of(at, (*aggregate)->id)->above_key, *rows, &at->scratch);
    }
}

typedef enum { OUTSIDE, SKIPPED, COUNTED } verdict;

/* An aggregate passes over a row whose argument is NULL, as it is where its filter fails. But such
 * a row still takes one of the places in `last`, and keeps a session going. */
static void judge_rows(watching *at, const cut_batch *rows, cut_traced_window window,
                       uint8_t *verdicts) {
    const cut_aggregate *aggregate = window.aggregate;
    bool counts_all = !aggregate->argument || aggregate->frame.kind == CUT_LAST_ROWS ||
                      aggregate->frame.kind == CUT_LAST_SESSION;
    cut_column values = {0};
    if (!counts_all) cut_expression_try(aggregate->argument, rows, &at->scratch, &values);
    for (size_t row = window.first; row < window.end; row++)
        verdicts[row] = CUT_MAX(verdicts[row], cut_is_null(&values, row) ? SKIPPED : COUNTED);
}

static cut_batch rows_judged(watching *at, const cut_batch *rows, const uint8_t *verdicts,
                             verdict wanted, size_t first, size_t end) {
    uint32_t *chosen = CUT_ARRAY(&at->scratch, uint32_t, end - first + 1);
    size_t count = 0;
    for (size_t row = first; row < end; row++) {
        if (verdicts[row] == wanted) chosen[count++] = (uint32_t)row;
    }
    return cut_batch_gather(rows, chosen, count, &at->scratch);
}

static cut_status visit(void *context, const cut_batch *rows, const cut_traced_window *windows,
                        size_t count, cut_error *err) {
    watching *at = context;
    cut_arena_reset(&at->scratch);
    uint8_t *verdicts = cut_arena_zeroed(&at->scratch, rows->rows);
    for (size_t i = 0; i < count; i++) judge_rows(at, rows, windows[i], verdicts);
    const cut_reads *first = &at->by_id[windows[0].aggregate->id]->reads;
    cut_batch counted = rows_judged(at, rows, verdicts, COUNTED, 0, rows->rows);
    cut_batch skipped = rows_judged(at, rows, verdicts, SKIPPED, 0, rows->rows);
    list_node(at, first, first->top, &counted);
    count_skipped(at, first->top, &skipped);
    for (size_t i = 0; i < count; i++) {
        counted = rows_judged(at, rows, verdicts, COUNTED, windows[i].first, windows[i].end);
        follow_joins(at, &at->by_id[windows[i].aggregate->id]->reads, &counted);
    }
    return cut_check_room_for_values(at->members, cut_store_limits(at->entity->store), err);
}

/* False if there is no level left. */
static bool go_down(watching *at) {
    bool has_keys = false;
    CUT_EACH(each, at->aggregates) {
        watched_aggregate *watched = *each;
        cut_value_set_free(&watched->keys);
        watched->keys = watched->next;
        watched->next = (cut_value_set){0};
        has_keys |= watched->keys.members != NULL;
    }
    return has_keys;
}

/* A label that is not final is NULL whatever its rows so far, so they made nothing. */
static cut_status evaluate_levels(watching *at, const cut_reads *reads, cut_column_id output,
                                  bool *is_final, cut_error *err) {
    at->is_first_evaluation = true;
    cut_status status = cut_entity_evaluate(at->entity, err);
    at->is_first_evaluation = false;
    *is_final = status == CUT_OK && cut_entity_is_final(at->entity, output);
    if (!*is_final) return status;
    follow_joins(at, reads, &at->entity->rows);
    while (status == CUT_OK && go_down(at)) status = cut_entity_evaluate(at->entity, err);
    return status;
}

static void report_rows(const watching *at, bool is_final, json_t *report) {
    json_t *nodes = json_array();
    json_t *rows = json_array();
    for (size_t i = 0; is_final && i < at->trace.plan.nodes.count; i++) {
        const watched_node *watched = &at->nodes[i];
        if (!watched->is_read) continue;
        json_t *summary = cut_row_list_summary(&watched->list);
        json_object_set_new(summary, "skipped", json_integer((json_int_t)watched->skipped));
        json_array_append_new(nodes, summary);
        cut_row_list_report(&watched->list, rows);
    }
    json_object_update_new(report, json_pack("{s:o,s:o}", "nodes", nodes, "rows", rows));
}

static void free_watching(watching *at) {
    CUT_EACH(watched, at->aggregates) {
        cut_value_set_free(&(*watched)->keys);
        cut_value_set_free(&(*watched)->next);
    }
    for (size_t i = 0; i < at->trace.plan.nodes.count; i++) {
        cut_row_list_free(&at->nodes[i].list);
        cut_value_set_free(&at->nodes[i].counted_places);
        cut_value_set_free(&at->nodes[i].skipped_places);
    }
    cut_arena_free(&at->scratch);
}

/* It lives as long as the entity, whose evaluator borrows its trace. */
static watching *new_watching(cut_entity *entity) {
    cut_arena *arena = &entity->arena;
    const cut_plan *plan = entity->plan;
    watching *at = CUT_ARRAY(arena, watching, 1);
    *at = (watching){.entity = entity,
                     .trace = cut_trace_of(plan, arena),
                     .by_id = CUT_ZEROED(arena, watched_aggregate *, plan->columns.count),
                     .nodes = CUT_ZEROED(arena, watched_node, plan->nodes.count)};
    at->is_shown = CUT_ZEROED(arena, bool, at->trace.plan.columns.count);
    at->trace.context = at;
    at->trace.wants = wants;
    at->trace.visit = visit;
    CUT_EACH(node, plan->nodes)
        at->nodes[(*node)->index].list = (cut_row_list){
            .store = entity->store, .node = *node, .limit = entity->inspection->limit};
    return at;
}

cut_status cut_report_counted_rows(cut_entity *entity, cut_column_id output, json_t *report,
                                   cut_error *err) {
    watching *at = new_watching(entity);
    cut_reads reads = cut_reads_of_output(&at->trace, output, &entity->arena);
    note_reads(at, &reads, false);
    watch_aggregates(at, &reads);
    cut_column_ids columns = {0};
    CUT_ARENA_PUSH(&entity->arena, columns, CUT_COLUMN_CUT);
    CUT_EACH(id, reads.columns) CUT_ARENA_PUSH(&entity->arena, columns, *id);
    cut_entity_prepare(entity, &columns, &at->trace);
    bool is_final = false;
    cut_status status = evaluate_levels(at, &reads, output, &is_final, err);
    if (status == CUT_OK) report_rows(at, is_final, report);
    free_watching(at);
    return status;
}
