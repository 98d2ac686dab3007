#include "engine/eval/build.h"

#include "engine/eval/asked_cuts.h"
#include "engine/eval/broadcast.h"
#include "engine/eval/event_flow.h"
#include "engine/eval/hiding.h"
#include "engine/eval/reduction.h"
#include "engine/eval/ties.h"
#include "engine/eval/whole_reduction.h"

typedef struct {
    cut_program *program;
    const cut_plan *plan;
    const cut_wanted *wanted;
    /* Nodes are read only under the keys that the rows above lead to, and not scanned. */
    bool is_selective;
    bool is_spine;
    size_t most_broadcast_rows, broadcast_bytes_left;
    cut_column_ids presence; /* With no source for the parent: counts that say an entity exists. */
    bool *may_reduce_whole;  /* For each node, until a try was in vain. */
    const cut_observer *observer;
    cut_status status;
    cut_error *err;
} builder;

static const cut_axis event_time = {0};

static void join_below(builder *at, cut_flow *flow, const cut_node *node);

/* Of the records that are dated in a window, and known by its end. */
static cut_timing known_timing(const builder *at, cut_window date) {
    bool is_all_known = at->wanted->ignores_known_keys;
    return (cut_timing){date, date.high, !is_all_known, is_all_known};
}

static cut_timing feature_timing(const builder *at, const cut_node *node) {
    const cut_plan *plan = at->plan;
    int64_t period_us = node->role == CUT_EXPANDED ? plan->compute_period.us : 0;
    if (node->role == CUT_REDUCED) period_us = cut_node_lookback_us(plan, node);
    return known_timing(at, cut_window_before(plan, period_us));
}

/* Of one of the nodes from the parent down to one with labels. */
static cut_timing label_timing(const cut_plan *plan, const cut_node *node, const cut_node *labelled,
                               int64_t window_us) {
    int64_t end = cut_window_after(plan, plan->label_period.us).high;
    bool is_clock = node == cut_node_label_clock(labelled);
    return (cut_timing){is_clock
                            ? cut_window_after(plan, window_us ? window_us : plan->label_period.us)
                            : (cut_window){-CUT_FAR_US, end},
                        end, false, false};
}

static bool is_under_its_key(const cut_node *node) {
    return cut_node_stored_key(node)->id == node->key.id;
}

/* Whether each stored record is a row, which counts from a date that is stored with it. */
static bool has_plain_rows(const cut_node *node) {
    return !cut_node_replaces(node) && !node->date_lookup && node->delayed_filters.count == 0;
}

static bool has_work_after_joins(const builder *at, const cut_node *node) {
    if (node->date_lookup || cut_needs_hiding(node, at->wanted->columns)) return true;
    CUT_EACH(child, node->below) {
        if (at->wanted->nodes[(*child)->index]) return true;
    }
    return node->post_join_filters.count > 0 ||
           cut_wants_any(at->wanted, &node->post_join_annotations);
}

static cut_post_join *add_post_join(builder *at, cut_flow *flow, const cut_node *node,
                                    cut_verdict verdict) {
    cut_post_join post_join = {.verdict = verdict};
    bool reads_cut = false;
    CUT_EACH(annotation, node->post_join_annotations) {
        if (!at->wanted->columns[annotation->id]) continue;
        CUT_ARENA_PUSH(&at->program->arena, post_join.annotations, *annotation);
        reads_cut |= cut_expression_reads(annotation->expression, CUT_COLUMN_CUT);
    }
    CUT_EACH(filter, node->post_join_filters) {
        if (!cut_wants_filter(at->wanted, at->plan, *filter)) continue;
        CUT_ARENA_PUSH(&at->program->arena, post_join.filters, *filter);
        reads_cut |= cut_expression_reads(*filter, CUT_COLUMN_CUT);
    }
    if (reads_cut) cut_flow_explode(flow);
    cut_step *step = cut_flow_add(flow, CUT_STEP_POST_JOIN);
    step->node = node;
    step->post_join = post_join;
    return &step->post_join;
}

/* A table has the place of each row, and a scratch table also those of the rows that dated it. */
static void offer_places(builder *at, cut_join *join, const cut_side *side, cut_place_kind kind) {
    const cut_trace *trace = at->program->trace;
    if (!trace || side->is_index) return;
    join->place = cut_trace_place(trace, side->node, kind);
    for (cut_column_id id = trace->first_place; (size_t)id < at->plan->columns.count; id++) {
        bool is_own = side->scratch && at->plan->columns.items[id].node == side->node;
        if (is_own || cut_join_source(join, id) != id)
            cut_ids_add(&join->offered, id, &at->program->arena);
    }
}

/* with_order also brings what puts the node's rows in source order. */
static cut_join *add_join_for(builder *at, cut_flow *flow, cut_column_id key, cut_side *side,
                              bool with_order, cut_place_kind kind) {
    cut_join *join = &cut_flow_add_match(flow, CUT_STEP_JOIN, key, side)->join;
    for (cut_column_id id = 0; (size_t)id < at->plan->columns.count; id++) {
        bool is_own = (cut_ids_hold(&side->node->stored, id) || id == side->node->effective_time ||
                       (side->scratch && id == side->node->date_key)) &&
                      (id >= CUT_FIRST_PLAN_COLUMN || with_order);
        bool is_from_below = side->scratch && !with_order && side->node->role != CUT_REDUCED &&
                             cut_column_is_under(at->plan, id, side->node) &&
                             side->scratch->is_joined;
        if (side->is_index ? id == side->node->primary_key.id : is_own || is_from_below)
            CUT_ARENA_PUSH(&at->program->arena, join->offered, id);
    }
    offer_places(at, join, side, kind);
    return join;
}

static cut_join *add_join(builder *at, cut_flow *flow, cut_column_id key, cut_side *side,
                          bool with_order) {
    return add_join_for(at, flow, key, side, with_order, CUT_JOINED_ROW);
}

/* Flags, by column of the plan: a copy of some, or none for NULL. */
static bool *new_flags(const builder *at, const bool *flags) {
    size_t count = at->plan->columns.count;
    bool *copy = CUT_ZEROED(&at->program->arena, bool, count);
    return flags ? memcpy(copy, flags, count) : copy;
}

static void hold_whole_if_small(builder *at, cut_side *side, const bool *is_read) {
    if (at->status != CUT_OK || side->table.rows > at->most_broadcast_rows) return;
    bool *is_loaded = new_flags(at, is_read);
    cut_hiding_mark_inputs(at->plan, side->node, is_loaded);
    at->status =
        cut_broadcast_load(at->program, side, is_loaded, &at->broadcast_bytes_left, at->err);
}

/* Joins a lookup's own columns, of which the flagged ones are read. */
static cut_join *join_lookup(builder *at, cut_flow *flow, const cut_node *node, cut_timing timing,
                             const bool *is_read, cut_place_kind kind) {
    cut_side *side = cut_side_of_table(at->program, node, CUT_TABLE_ROWS, timing);
    if (node->as_of_event) side->axis = &event_time;
    cut_column_id key = cut_flow_add_key_to(flow, node);
    if (flow->key != key) hold_whole_if_small(at, side, is_read);
    if (!side->broadcast) cut_flow_order_by(flow, key);
    return add_join_for(at, flow, key, side, false, kind);
}

/* Flags the keys on the way to a node's borrowed date, and that date. */
static void mark_way_to_date(const cut_node *node, bool *is_read) {
    is_read[node->date_in_lookup] = true;
    for (const cut_node *step = node->date_lookup; step != node; step = step->above) {
        is_read[step->above_key.id] = true;
        CUT_EACH(part, step->above_key.parts) is_read[*part] = true;
    }
}

/* These joins are apart from those that bring the lookups' columns, since labels need them too, and
 * since they drop a row with no match. */
static void borrow_date(builder *at, cut_flow *flow, const cut_node *node, cut_timing timing) {
    bool is_all_known = cut_timing_is_of_labels(timing) || at->wanted->ignores_known_keys;
    cut_timing of_lookups = {
        {-CUT_FAR_US, timing.as_of}, timing.as_of, !is_all_known, is_all_known};
    bool *is_read = new_flags(at, NULL);
    mark_way_to_date(node, is_read);
    for (const cut_node *step = node; (step = cut_node_child_towards(step, node->date_lookup));) {
        join_lookup(at, flow, step, of_lookups, is_read, CUT_LENDING_ROW);
        cut_flow_hide(flow, step, of_lookups, is_read, CUT_NO_COLUMN);
    }
    cut_step *dating = cut_flow_add(flow, CUT_STEP_DATE);
    dating->node = node;
    dating->window = timing.date;
    cut_flow_let_split(flow, dating);
    /* The later joins bring the lookups' columns anew. */
    if (flow->key != CUT_NO_COLUMN && at->plan->columns.items[flow->key].node != node &&
        cut_column_is_under(at->plan, flow->key, node))
        flow->key = CUT_NO_COLUMN;
}

/* Brings the flow into the order of the key that leads to a node, and starts a flow of that node's
 * stored rows: all of them, or those that the first flow asks for. If may_share, a spine's cuts of
 * one key share them. */
static cut_flow stored_rows_below(builder *at, cut_flow *above, const cut_node *node,
                                  cut_timing timing, bool may_share) {
    cut_program *program = at->program;
    cut_column_id key = cut_flow_add_key_to(above, node);
    cut_side *rows = cut_side_of_table(program, node, CUT_TABLE_ROWS, timing);
    if (!at->is_selective) {
        cut_flow_order_by(above, key);
        return cut_flow_of_rows(program, rows);
    }
    cut_scratch *asking =
        above->stage->side && above->key == key ? above->stage->side->scratch : NULL;
    if (!asking || asking->layout.key != key || above->stage->changes_cuts)
        asking = cut_flow_shuffle(above, key);
    cut_flow flow = may_share && !program->axis.cuts
                        ? cut_flow_of_asked_cuts(program, asking, key)
                        : cut_flow_of_keys(program, cut_side_of_scratch(program, asking), key);
    if (!is_under_its_key(node)) {
        add_join(at, &flow, key, cut_side_of_table(program, node, CUT_TABLE_INDEX, timing), false);
        cut_flow_shuffle(&flow, node->primary_key.id);
    }
    add_join(at, &flow, flow.key, rows, true);
    flow.key = rows->table.layout.key;
    /* That split only by the rows' own dates, as a scan of them would have. */
    if (flow.grouping) flow.was_split = false;
    if (!is_under_its_key(node)) cut_flow_add(&flow, CUT_STEP_SAME_KEY)->node = node;
    return flow;
}

/* The same, with their dates and their known values. Of bare rows, features read no column. */
static cut_flow rows_below(builder *at, cut_flow *above, const cut_node *node, cut_timing timing,
                           bool may_share, bool is_bare) {
    cut_flow flow = stored_rows_below(at, above, node, timing, may_share);
    bool *is_read = new_flags(at, is_bare ? NULL : at->wanted->columns);
    if (node->date_lookup) mark_way_to_date(node, is_read);
    cut_flow_hide(&flow, node, timing, is_read, CUT_NO_COLUMN);
    if (node->date_lookup) borrow_date(at, &flow, node, timing);
    return flow;
}

/* Ends a flow of a node's rows as a side, under `key` and in the node's order. */
static cut_side *end_as_side(builder *at, cut_flow *flow, cut_column_id key, const cut_node *node,
                             cut_timing timing) {
    cut_program *program = at->program;
    cut_scratch *scratch = cut_program_add_scratch(program, key, flow->form);
    cut_layout *layout = &scratch->layout;
    scratch->drops_null_keys = true;
    scratch->is_shared = flow->grouping != NULL;
    bool is_by_cut = !program->axis.cuts && !scratch->is_shared;
    layout->time = is_by_cut ? program->from : node->date_key;
    if (is_by_cut) cut_layout_order_by(layout, program->from);
    if (cut_scratch_has_turns(program, scratch)) cut_layout_order_by(layout, program->turn);
    cut_layout_order_by(layout, node->date_key);
    layout->stream_ranks =
        cut_stream_ranks(&cut_store_node_state(program->store, node)->streams, &program->arena);
    flow->stage->is_local =
        !flow->was_shuffled && flow->key == key && key == node->key.id && !cut_node_replaces(node);
    if (flow->stage->is_local) scratch->local = flow->stage;
    scratch->is_in_order =
        scratch->local && !node->date_lookup && (!flow->grouping || flow->grouping->is_single);
    /* Sorts are stable, so rows that come in order need not carry what puts them in it. */
    if (!scratch->is_in_order || !program->axis.cuts || flow->has_ties ||
        cut_plan_has_events(at->plan)) {
        cut_layout_order_by(layout, CUT_COLUMN_STREAM);
        cut_layout_order_by(layout, CUT_COLUMN_POSITION);
        cut_layout_order_by(layout, node->item_number);
    }
    cut_flow_end(flow, scratch);
    cut_side *side = cut_side_of_scratch(program, scratch);
    side->node = node;
    side->timing = timing;
    return side;
}

/* A node's rows under its edge's key, with the flow above made ready for them.
 * Unless it is bare, they have all that is joined to them. */
static cut_side *side_below(builder *at, cut_flow *above, const cut_node *node, cut_timing timing,
                            bool is_bare) {
    is_bare = is_bare || !has_work_after_joins(at, node);
    bool is_latest =
        !cut_timing_is_of_labels(timing) && node->delayed_filters.count == 0 &&
        cut_store_has_latest_rows(at->program->store, at->plan, node, at->program->first_cut_us);
    if (is_bare && (is_latest || has_plain_rows(node))) {
        cut_flow_order_by(above, cut_flow_add_key_to(above, node));
        return cut_side_of_table(at->program, node, is_latest ? CUT_TABLE_LATEST : CUT_TABLE_ROWS,
                                 timing);
    }
    bool may_share = above->form == CUT_INTERVALS ||
                     (node->role == CUT_REDUCED &&
                      (is_bare || cut_can_share_rows(at->program, at->wanted, node)));
    cut_flow flow = rows_below(at, above, node, timing, may_share, is_bare);
    if (!is_bare) {
        join_below(at, &flow, node);
        add_post_join(at, &flow, node, CUT_DROP_ROW);
    }
    /* Where only its date says when a row counts, the reduction's windows say the same for less. */
    bool is_windowed = node->role == CUT_REDUCED && !cut_timing_is_of_labels(timing) &&
                       !cut_node_replaces(node) && node->known_key == CUT_NO_COLUMN &&
                       flow.form == CUT_INTERVALS && !flow.was_split;
    if (is_windowed) flow.form = CUT_TIMELESS;
    if (flow.grouping) flow.grouping->is_single = is_windowed;
    cut_side *side = end_as_side(at, &flow, node->key.id, node, timing);
    side->scratch->is_joined = !is_bare;
    side->scratch->is_windowed = is_windowed;
    return side;
}

/* A lookup joins its own columns, then what is below it, and is blanked at the end where it had no
 * row or failed a filter. So its rows never have to be gathered first. */
static void add_lookup(builder *at, cut_flow *flow, const cut_node *node) {
    cut_program *program = at->program;
    cut_timing timing = node->as_of_event ? known_timing(at, (cut_window){-CUT_FAR_US, 0})
                                          : feature_timing(at, node);
    cut_join *join = join_lookup(at, flow, node, timing, at->wanted->columns, CUT_JOINED_ROW);
    join->keeps_unmatched = true;
    if (node->as_of_event) join->at = node->above->date_key;
    if (!has_work_after_joins(at, node)) return;
    join->marker = cut_program_add_column(program, CUT_BOOL);
    cut_flow_hide(flow, node, timing, at->wanted->columns, join->marker);
    join_below(at, flow, node);
    cut_ids_add(&add_post_join(at, flow, node, CUT_BLANK_LOOKUP)->markers, join->marker,
                &program->arena);
    if (flow->key != CUT_NO_COLUMN && cut_column_is_under(at->plan, flow->key, node))
        flow->key = CUT_NO_COLUMN;
}

static void add_expansion(builder *at, cut_flow *flow, const cut_node *node) {
    cut_side *side = side_below(at, flow, node, feature_timing(at, node), false);
    /* Where matches overlap in time, only a single cut tells simply whether there is none. */
    cut_flow_explode(flow);
    cut_join *join = add_join(at, flow, node->above_key.id, side, false);
    join->keeps_unmatched = join->counts_ties = flow->has_ties = true;
}

/* An expansion below a lookup makes several rows of it. Those that fail the lookup's filters must
 * be dropped rather than blanked, with one row of NULLs only if none is left, as in any expansion.
 * And where the lookup has no row, a key computed from its NULLs, such as a count, must not match.
 */
static bool is_joined_as_expansion(const cut_node *node) {
    if (node->role == CUT_EXPANDED) return true;
    CUT_EACH(child, node->below) {
        if (cut_node_multiplies(*child) &&
            (node->post_join_filters.count > 0 || (*child)->has_computed_key))
            return true;
    }
    return false;
}

static bool names_entities(const builder *at, const cut_node *node) {
    return cut_node_is_only_keys(cut_plan_parent(at->plan)) && node->above &&
           cut_node_names_entities(node) && cut_sees_node(at->wanted->audience, node);
}

static size_t count_naming_nodes(const builder *at) {
    size_t count = 0;
    CUT_EACH(child, cut_plan_parent(at->plan)->below) count += names_entities(at, *child);
    return count;
}

/* Labels follow an edge by the full value of its key, and features by the known one. */
static bool has_one_key_for_all(const builder *at, const cut_node *node) {
    return !node->has_computed_key && !cut_key_is_delayed(at->plan, &node->above_key);
}

/* Whether one pass over a node's stored rows gives its features, its labels and its presence. */
static bool is_reduced_in_one_pass(const builder *at, const cut_node *node) {
    return node->role == CUT_REDUCED && !node->above->above && at->wanted->nodes[node->index] &&
           !cut_node_replaces(node) && node->known_key == CUT_NO_COLUMN &&
           !has_work_after_joins(at, node) && has_one_key_for_all(at, node);
}

/* What the parent needs of a node directly below it, beside features. */
static void add_labels_and_presence(builder *at, cut_reduction *reduction, const cut_node *node) {
    if (has_plain_rows(node))
        cut_reduction_add_labels(reduction, at->program, at->wanted, node, CUT_EVERY_WINDOW);
    if (!names_entities(at, node)) return;
    cut_ids_add(
        &at->presence,
        cut_reduction_add_count(reduction, at->program, cut_window_of_presence(at->plan, node)),
        &at->program->arena);
}

/* Returns whether the flow could be given the node's features so, in the order that it has. */
static bool add_whole_reduction(builder *at, cut_flow *flow, const cut_node *node) {
    if (at->status != CUT_OK || flow->key == node->above_key.id ||
        !at->may_reduce_whole[node->index] || is_reduced_in_one_pass(at, node) ||
        !cut_should_reduce_whole(at->program, at->wanted, node))
        return false;
    cut_flow keys = cut_whole_reduction_begin(at->program, node);
    builder inner = *at;
    inner.program = keys.program;
    inner.is_selective = inner.is_spine = false;
    cut_reduction reduction = cut_reduction_by(node->date_key);
    cut_reduction_add_features(&reduction, inner.program, at->wanted, node);
    cut_flow_reduce(&keys, keys.key,
                    side_below(&inner, &keys, node, feature_timing(at, node), false), reduction);
    cut_reduced_table *table = NULL;
    if (inner.status != CUT_OK) cut_program_free(inner.program);
    at->status = inner.status == CUT_OK
                     ? cut_whole_reduction_run(&keys, at->program, at->observer, &table, at->err)
                     : inner.status;
    at->may_reduce_whole[node->index] = table != NULL;
    if (!table) return false;
    cut_column_id key = cut_flow_add_key_to(flow, node);
    cut_step *step = cut_flow_add(flow, CUT_STEP_FROM_REDUCED);
    step->key = key;
    step->reduced = table;
    cut_reduction_add_features(&step->reduction, at->program, at->wanted, node);
    return true;
}

static void add_features(builder *at, cut_flow *flow, const cut_node *node) {
    if (add_whole_reduction(at, flow, node)) return;
    cut_reduction reduction = cut_reduction_by(node->date_key);
    cut_reduction_add_features(&reduction, at->program, at->wanted, node);
    if (is_reduced_in_one_pass(at, node)) {
        add_labels_and_presence(at, &reduction, node);
        reduction.starts_at_first_row =
            !at->is_spine && names_entities(at, node) && count_naming_nodes(at) == 1;
    }
    cut_timing timing = feature_timing(at, node);
    if (!cut_should_branch(flow, node)) {
        cut_flow_reduce(flow, node->above_key.id, side_below(at, flow, node, timing, false),
                        reduction);
        return;
    }
    cut_branch branch = cut_branch_for(at->program, node, !has_work_after_joins(at, node));
    cut_side *side = branch.is_of_index
                         ? cut_side_of_table(at->program, node, CUT_TABLE_ROWS, timing)
                         : side_below(at, &branch.flow, node, timing, false);
    cut_flow_reduce(&branch.flow, branch.flow.key, side, reduction);
    cut_join_branch(flow, &branch, &reduction.outputs);
}

static void compute_key_to(cut_flow *flow, const cut_node *node) {
    CUT_EACH(annotation, node->key_annotations) {
        if (cut_expression_reads(annotation->expression, CUT_COLUMN_CUT)) cut_flow_explode(flow);
    }
    if (node->key_annotations.count > 0) cut_flow_add(flow, CUT_STEP_COMPUTE)->node = node;
}

static void join_below(builder *at, cut_flow *flow, const cut_node *node) {
    size_t count = at->plan->nodes.count;
    bool *is_left = memcpy(CUT_ARRAY(&at->program->arena, bool, count), at->wanted->nodes, count);
    for (const cut_node *child = NULL; (child = cut_node_next_join(node, flow->key, is_left));) {
        is_left[child->index] = false;
        compute_key_to(flow, child);
        if (child->role == CUT_REDUCED) {
            add_features(at, flow, child);
        } else if (is_joined_as_expansion(child)) {
            add_expansion(at, flow, child);
        } else {
            add_lookup(at, flow, child);
        }
    }
}

/* The rows of `node`, which lies on the way to `labelled`, each with the key of the topmost node.
 */
static cut_flow label_rows(builder *at, cut_flow *entities, const cut_node *node,
                           const cut_node *labelled, int64_t window_us) {
    cut_timing timing = label_timing(at->plan, node, labelled, window_us);
    if (!node->above->above) return rows_below(at, entities, node, timing, true, true);
    cut_flow flow = label_rows(at, entities, node->above, labelled, window_us);
    add_join(at, &flow, node->above_key.id, side_below(at, &flow, node, timing, true), true);
    return flow;
}

static void add_deep_labels(builder *at, cut_flow *flow, const cut_node *node, int64_t window_us) {
    const cut_node *top = node;
    while (top->above->above) top = top->above;
    cut_reduction reduction = cut_reduction_by(CUT_NO_COLUMN);
    cut_reduction_add_labels(&reduction, at->program, at->wanted, node, window_us);
    if (reduction.outputs.count == 0) return;
    cut_flow rows = label_rows(at, flow, node, node, window_us);
    cut_flow_reduce(
        flow, top->above_key.id,
        end_as_side(at, &rows, top->key.id, node, label_timing(at->plan, node, node, window_us)),
        reduction);
}

static void add_labels(builder *at, cut_flow *flow, const cut_node *node) {
    if (!node->above->above && !is_reduced_in_one_pass(at, node)) {
        cut_reduction reduction = cut_reduction_by(node->date_key);
        add_labels_and_presence(at, &reduction, node);
        cut_window before = cut_window_before(at->plan, 0);
        if (reduction.measures.count > 0)
            cut_flow_reduce(
                flow, node->above_key.id,
                side_below(at, flow, node, (cut_timing){before, before.high, false, false}, true),
                reduction);
    }
    if (!node->above->above && has_plain_rows(node)) return;
    CUT_EACH(aggregate, node->labels.aggregates) {
        const cut_aggregate *first = node->labels.aggregates.items;
        while (first->window_us != aggregate->window_us) first++;
        if (first == aggregate) add_deep_labels(at, flow, node, aggregate->window_us);
    }
}

/* Every key that might be an entity of a parent with no source. */
static cut_flow named_keys(builder *at, const cut_node *parent) {
    cut_program *program = at->program;
    cut_scratch *all = count_naming_nodes(at) > 1
                           ? cut_program_add_scratch(program, parent->key.id, CUT_TIMELESS)
                           : NULL;
    CUT_EACH(child, parent->below) {
        if (!names_entities(at, *child)) continue;
        cut_table_kind kind = is_under_its_key(*child) ? CUT_TABLE_ROWS : CUT_TABLE_INDEX;
        cut_flow flow = cut_flow_of_keys(
            program, cut_side_of_table(program, *child, kind, (cut_timing){.date = CUT_ALL_TIME}),
            parent->key.id);
        flow.stage->is_sliced = true;
        if (!all) return flow;
        cut_flow_end(&flow, all);
    }
    return cut_flow_of_keys(program, cut_side_of_scratch(program, all), parent->key.id);
}

/* The pairs of entity and cut, with the parent's own columns. */
static cut_flow start_entities(builder *at) {
    bool is_spine = at->is_spine;
    cut_program *program = at->program;
    const cut_node *parent = cut_plan_parent(at->plan);
    cut_side *rows =
        cut_node_has_source(parent)
            ? cut_side_of_table(program, parent, CUT_TABLE_ROWS, feature_timing(at, parent))
            : NULL;
    bool is_given = is_spine || cut_slice_is_list(program->slice);
    if (rows && !is_given) {
        cut_flow flow = cut_flow_of_rows(program, rows);
        flow.stage->is_sliced = true;
        return flow;
    }
    cut_flow flow = program->spine
                        ? cut_flow_of_rows(program, cut_side_of_scratch(program, program->spine))
                    : is_given ? cut_flow_of_given(program, parent->key.id)
                               : named_keys(at, parent);
    if (parent->key.parts.count > 1)
        cut_flow_add(&flow, CUT_STEP_ADD_PARTS)->composite = &parent->key;
    if (!rows) return flow;
    cut_join *join = add_join(at, &flow, parent->key.id, rows, false);
    cut_column_ids own = join->offered;
    join->offered = (cut_column_ids){0};
    CUT_EACH(id, own) {
        if (*id != parent->key.id && !cut_ids_hold(&parent->key.parts, *id))
            cut_ids_add(&join->offered, *id, &program->arena);
    }
    join->keeps_unmatched = is_spine;
    if (is_spine) join->marker = cut_program_add_column(program, CUT_BOOL);
    cut_ids_add(&at->presence, join->marker, &program->arena);
    return flow;
}

/* An event sees what is known at its own instant. */
static void hide_parent_values(builder *at, cut_flow *flow, const cut_node *parent,
                               const bool *is_read) {
    cut_timing timing = feature_timing(at, parent);
    if (parent->holds_events) timing.as_of = 0;
    bool has_marker = at->is_spine && parent->delayed_filters.count > 0;
    cut_flow_hide(flow, parent, timing, is_read,
                  has_marker ? at->presence.items[0] : CUT_NO_COLUMN);
    if (flow->key != parent->key.id && cut_needs_hiding(parent, is_read)) flow->key = CUT_NO_COLUMN;
}

/* Its filters read the known values, but the labels that come next follow the full ones. */
static void filter_parent(builder *at, cut_flow *flow, const cut_node *parent) {
    if (parent->delayed_filters.count == 0) return;
    hide_parent_values(at, flow, parent, new_flags(at, NULL));
    flow->stage->last->hiding.only_filters = true;
}

/* Scanning a node whole costs less than chasing keys into it, unless few entities are asked for. */
static void choose_methods(builder *at) {
    enum { LOOKUP_ROWS_PER_ENTITY = 8 };
    bool is_spine = at->is_spine;
    const cut_program *program = at->program;
    const cut_slice *slice = program->slice;
    bool has_events = cut_plan_has_events(at->plan);
    if (program->events.keys) slice = program->events.keys;
    at->is_selective = is_spine || has_events || cut_slice_share(slice) < 0.25;
    at->broadcast_bytes_left = program->limits.lookup_bytes;
    size_t entities = is_spine                   ? (program->spine ? program->spine_rows : 0)
                      : cut_slice_is_list(slice) ? slice->key_count
                                                 : SIZE_MAX;
    if (!is_spine && at->is_selective && !cut_slice_is_list(slice)) {
        size_t most_rows = 0;
        CUT_EACH(node, at->plan->nodes)
            most_rows =
                CUT_MAX(most_rows, (size_t)cut_store_node_state(program->store, *node)->rows);
        entities = (size_t)((double)most_rows * cut_slice_share(slice)) / LOOKUP_ROWS_PER_ENTITY;
    }
    size_t nodes = at->plan->nodes.count;
    at->may_reduce_whole = memset(CUT_ARRAY(&at->program->arena, bool, nodes), entities > 0, nodes);
    at->most_broadcast_rows =
        CUT_MIN(entities, at->broadcast_bytes_left / 256) * LOOKUP_ROWS_PER_ENTITY;
}

cut_status cut_program_build(cut_program *program, const cut_wanted *wanted, bool is_spine,
                             const cut_observer *observer, cut_error *err) {
    builder at = {.program = program,
                  .plan = program->plan,
                  .wanted = wanted,
                  .is_spine = is_spine,
                  .observer = observer,
                  .err = err};
    const cut_node *parent = cut_plan_parent(at.plan);
    choose_methods(&at);
    cut_step *requests = NULL;
    cut_flow flow =
        parent->holds_events
            ? cut_flow_of_events(program, cut_find_event_reach(at.plan, wanted), &requests)
            : start_entities(&at);
    if (parent->holds_events && is_spine)
        cut_ids_add(&at.presence, program->is_present, &program->arena);
    cut_flow_explode(&flow);
    filter_parent(&at, &flow, parent);
    for (size_t i = 1; i < at.plan->nodes.count; i++)
        add_labels(&at, &flow, at.plan->nodes.items[i]);
    hide_parent_values(&at, &flow, parent, wanted->columns);
    join_below(&at, &flow, parent);
    add_post_join(&at, &flow, parent, is_spine ? CUT_MARK_UNKNOWN : CUT_DROP_ROW)->markers =
        at.presence;
    if (program->spine) {
        cut_scratch *results = cut_flow_shuffle(&flow, program->row);
        results->is_by_row = true;
        if (requests) requests->scratch = results;
    } else {
        cut_flow_order_by(&flow, parent->key.id);
    }
    cut_flow_end(&flow, NULL);
    cut_program_prune(program);
    return at.status;
}
