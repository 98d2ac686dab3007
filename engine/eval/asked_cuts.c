#include "engine/eval/asked_cuts.h"

#include "engine/eval/eval_thread.h"
#include "engine/eval/rows.h"
#include "engine/eval/ties.h"
#include "graph/aggregates/function.h"

static bool any_reads_cut(const cut_wanted *wanted, const cut_computed_list *list) {
    CUT_EACH(computed, *list) {
        if (wanted->columns[computed->id] &&
            cut_expression_reads(computed->expression, CUT_COLUMN_CUT))
            return true;
    }
    return false;
}

static bool features_read_cut(const cut_wanted *wanted, const cut_node *node) {
    CUT_EACH(aggregate, node->features.aggregates) {
        if (wanted->columns[aggregate->id] &&
            (cut_aggregate_ends_with_cut(aggregate) ||
             (aggregate->argument && cut_expression_reads(aggregate->argument, CUT_COLUMN_CUT))))
            return true;
    }
    return any_reads_cut(wanted, &node->features.outputs);
}

bool cut_can_share_rows(const cut_program *program, const cut_wanted *wanted,
                        const cut_node *node) {
    CUT_EACH(filter, node->post_join_filters) {
        if (cut_expression_reads(*filter, CUT_COLUMN_CUT)) return false;
    }
    CUT_EACH(each, node->below) {
        const cut_node *child = *each;
        if (!wanted->nodes[child->index]) continue;
        if (cut_node_multiplies(child) || (child->holds_events && program->orders_ties) ||
            features_read_cut(wanted, child) || !cut_can_share_rows(program, wanted, child))
            return false;
    }
    return !any_reads_cut(wanted, &node->post_join_annotations);
}

static size_t room_for_lists(const cut_program *program) {
    return program->limits.lookup_bytes / sizeof(cut_cell);
}

cut_flow cut_flow_of_asked_cuts(cut_program *program, cut_scratch *asking, cut_column_id key) {
    if (!program->asked_cuts)
        program->asked_cuts = cut_resize(NULL, room_for_lists(program) + 1, sizeof(cut_cell));
    cut_flow flow = cut_flow_of_rows(program, cut_side_of_scratch(program, asking));
    flow.grouping = cut_flow_add(&flow, CUT_STEP_GROUP_CUTS);
    flow.grouping->key = key;
    flow.form = CUT_INTERVALS;
    flow.has_ties = false;
    return flow;
}

/* Returns 0 if there is no room. Half of the room is kept for long lists, which save the most. */
static int64_t keep_list(cut_program *program, const cut_cell *cuts, size_t count) {
    size_t room = room_for_lists(program) / (count < program->limits.chunk_rows ? 2 : 1);
    size_t used = atomic_load(&program->asked_cuts_used);
    do {
        if (used + count + 1 > room) return 0;
    } while (!atomic_compare_exchange_weak(&program->asked_cuts_used, &used, used + count + 1));
    cut_cell *list = program->asked_cuts + used + 1;
    list->integer = (int64_t)count;
    memcpy(list + 1, cuts, count * sizeof *cuts);
    return list - program->asked_cuts;
}

typedef struct {
    cut_eval_thread *eval_thread;
    const cut_step *step;
    cut_step_state *state;
    cut_cuts_of_key *asked;
} grouping;

/* Its turn is the last of all, so that it leaves ties for the reduction to tell apart. */
static cut_status give_row(const grouping *at, int64_t list, int64_t from, int64_t to,
                           cut_error *err) {
    const cut_program *program = at->eval_thread->program;
    cut_cell values[] = {
        {.integer = list}, {.integer = from}, {.integer = to}, {.integer = INT64_MAX}};
    cut_column columns[] = {
        at->asked->key.batch.columns[0],           at->asked->key.batch.columns[1],
        cut_int_column(program->cut_list, values), cut_int_column(program->from, values + 1),
        cut_int_column(program->to, values + 2),   cut_int_column(program->turn, values + 3)};
    cut_builder_append(&at->state->held, &(cut_batch){1, CUT_COUNT_OF(columns), columns});
    return at->state->held.batch.rows < program->limits.batch_rows
               ? CUT_OK
               : cut_push_held(at->eval_thread, at->step, err);
}

/* Gives the first so many of the cuts, which are sorted, and forgets them. */
static cut_status give_cuts(const grouping *at, size_t count, cut_error *err) {
    cut_cell *cuts = at->asked->cuts.items;
    if (count == 0) return CUT_OK;
    int64_t list = count > 1 ? keep_list(at->eval_thread->program, cuts, count) : 0;
    cut_status status = CUT_OK;
    if (list || at->step->is_single) {
        status = give_row(at, list, cuts[0].integer, cuts[count - 1].integer + 1, err);
    } else {
        for (size_t i = 0; status == CUT_OK && i < count; i++)
            status = give_row(at, 0, cuts[i].integer, cuts[i].integer + 1, err);
    }
    at->asked->cuts.count -= count;
    memmove(cuts, cuts + count, at->asked->cuts.count * sizeof *cuts);
    return status;
}

static void copy_from_list(const grouping *at) {
    cut_cuts_of_key *asked = at->asked;
    if (!asked->list) return;
    const cut_cell *list = at->eval_thread->program->asked_cuts + asked->list;
    size_t end = (size_t)list->integer + 1;
    for (size_t i = cut_lower_bound(list, 1, end, asked->from);
         i < end && list[i].integer < asked->to; i++)
        CUT_PUSH(asked->cuts, list[i]);
    asked->list = 0;
}

static void sort_cuts(cut_cuts_of_key *asked) {
    size_t count = asked->cuts.count;
    CUT_RESERVE(asked->cuts, 2 * count);
    cut_cell *cuts = asked->cuts.items;
    cut_cells_sort(CUT_TIMESTAMP, cuts, count, cuts + count);
    asked->cuts.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || cuts[i].integer != cuts[i - 1].integer) cuts[asked->cuts.count++] = cuts[i];
    }
}

static cut_status end_key(const grouping *at, cut_error *err) {
    cut_cuts_of_key *asked = at->asked;
    cut_status status = CUT_OK;
    if (asked->is_unlisted) {
        status = give_row(at, 0, asked->first, asked->end, err);
    } else if (asked->cuts.count == 0 && asked->list) {
        status = give_row(at, asked->list, asked->from, asked->to, err);
    } else {
        copy_from_list(at);
        sort_cuts(asked);
        status = give_cuts(at, asked->cuts.count, err);
    }
    cut_builder_clear(&asked->key);
    *asked = (cut_cuts_of_key){.key = asked->key, .cuts = asked->cuts};
    asked->cuts.count = 0;
    return status;
}

/* A key's rows come in the order of their starts, so no later one asks for a cut before `from`. */
static cut_status make_room(const grouping *at, int64_t from, cut_error *err) {
    cut_cuts_of_key *asked = at->asked;
    size_t most_cuts = at->eval_thread->program->limits.sort_bytes / (8 * sizeof(cut_cell));
    if (asked->cuts.count <= CUT_MAX(most_cuts, 2 * asked->kept_count)) return CUT_OK;
    copy_from_list(at);
    sort_cuts(asked);
    cut_status status = CUT_OK;
    if (at->step->is_single) {
        asked->is_unlisted = true;
        asked->cuts.count = 0;
    } else {
        status = give_cuts(at, cut_lower_bound(asked->cuts.items, 0, asked->cuts.count, from), err);
    }
    asked->kept_count = asked->cuts.count;
    return status;
}

static void add_cuts(const grouping *at, int64_t list, int64_t from, int64_t to) {
    cut_cuts_of_key *asked = at->asked;
    asked->end = CUT_MAX(asked->end, to);
    if (!list) {
        CUT_PUSH(asked->cuts, (cut_cell){.integer = from});
    } else if (list == asked->list) {
        asked->to = CUT_MAX(asked->to, to);
    } else {
        copy_from_list(at);
        asked->list = list;
        asked->from = from;
        asked->to = to;
    }
}

cut_status cut_run_grouping(cut_eval_thread *eval_thread, const cut_step *step, cut_batch rows,
                            cut_error *err) {
    cut_step_state *state = &eval_thread->states[step->index];
    grouping at = {eval_thread, step, state, &state->asked};
    cut_extents extents = cut_extents_of(eval_thread->program, &rows);
    cut_batch keys =
        cut_batch_project(&rows, (cut_column_id[]){step->key, CUT_COLUMN_PLACE}, 2, &state->arena);
    const cut_batch *held = &state->asked.key.batch;
    cut_status status = CUT_OK;
    for (size_t row = 0; status == CUT_OK && row < rows.rows; row++) {
        if (cut_is_null(keys.columns, row)) continue;
        int64_t from = cut_extent_from(&extents, row);
        if (held->rows > 0 && cut_cell_compare(keys.columns->type, keys.columns->cells[row],
                                               *held->columns->cells) != 0)
            status = end_key(&at, err);
        if (held->rows == 0) {
            cut_batch key = cut_batch_slice(&keys, row, 1, &state->arena);
            cut_builder_append(&state->asked.key, &key);
            state->asked.first = state->asked.end = from;
        }
        add_cuts(&at, extents.lists ? extents.lists[row].integer : 0, from,
                 cut_extent_to(&extents, row));
        if (status == CUT_OK) status = make_room(&at, from, err);
    }
    return status;
}

cut_status cut_end_grouping(cut_eval_thread *eval_thread, const cut_step *step, cut_error *err) {
    cut_step_state *state = &eval_thread->states[step->index];
    cut_status status = state->asked.key.batch.rows > 0
                            ? end_key(&(grouping){eval_thread, step, state, &state->asked}, err)
                            : CUT_OK;
    return status == CUT_OK ? cut_push_held(eval_thread, step, err) : status;
}
