#include "engine/inspect/reads.h"

typedef struct {
    const cut_trace *trace;
    cut_reads reads;
    bool *is_listed; /* By column. */
    bool is_of_label;
    cut_arena *arena;
} reading;

static void add_column(void *context, cut_column_id id) {
    reading *at = context;
    if (id == CUT_NO_COLUMN || id == CUT_COLUMN_CUT || at->is_listed[id]) return;
    at->is_listed[id] = true;
    CUT_ARENA_PUSH(at->arena, at->reads.columns, id);
}

static void add_key(reading *at, const cut_key *key) {
    CUT_EACH(part, key->parts) add_column(at, *part);
}

static void add_place(reading *at, cut_column_id place) {
    add_column(at, place);
    add_column(at, place + 1);
}

static void add_identity(reading *at, const cut_node *node) {
    add_place(at, cut_reads_place(at->trace, &at->reads, node));
    CUT_EACH(id, node->stored) {
        bool is_time = *id == node->date_key || *id == node->version_key || *id == node->known_key;
        if (is_time || *id == node->item_number || cut_ids_hold(&node->key.parts, *id) ||
            cut_ids_hold(&node->primary_key.parts, *id))
            add_column(at, *id);
    }
    if (!node->date_lookup) return;
    add_column(at, node->date_key);
    for (const cut_node *step = node->date_lookup; step != node; step = step->above)
        add_place(at, cut_trace_place(at->trace, step, CUT_LENDING_ROW));
}

static void add_node(reading *at, const cut_node *node);

static void add_edge(reading *at, const cut_node *node) {
    add_key(at, &node->above_key);
    if (node->above->above) add_node(at, node->above);
}

/* A filter decides whether the row is there, and an expansion how often an aggregate gets it. The
 * parent's filters change no value. */
static void add_node(reading *at, const cut_node *node) {
    CUT_EACH(listed, at->reads.nodes) {
        if (*listed == node) return;
    }
    if (cut_node_is_only_keys(node)) return;
    CUT_ARENA_PUSH(at->arena, at->reads.nodes, node);
    add_identity(at, node);
    if (!node->above || at->is_of_label) return;
    if (node != at->reads.top) add_edge(at, node);
    CUT_EACH(filter, node->post_join_filters) cut_expression_visit_inputs(*filter, add_column, at);
    CUT_EACH(child, node->below) {
        if (at->reads.top->above && cut_node_multiplies(*child)) add_node(at, *child);
    }
}

static void add_aggregate(void *context, cut_column_id id) {
    reading *at = context;
    const cut_plan_column *column = &at->trace->plan.columns.items[id];
    if (column->kind != CUT_KIND_AGGREGATE || at->is_listed[id]) return;
    at->is_listed[id] = true;
    const cut_reductions *kinds[] = {&column->node->features, &column->node->labels};
    for (size_t i = 0; i < CUT_COUNT_OF(kinds); i++) {
        CUT_EACH(aggregate, kinds[i]->aggregates) {
            if (aggregate->id == id) CUT_ARENA_PUSH(at->arena, at->reads.aggregates, aggregate);
        }
    }
}

static void follow_result(reading *at, const cut_plan_column *column) {
    cut_expression_visit_inputs(column->expression, add_aggregate, at);
    const cut_node *node = column->node;
    while (column->kind == CUT_KIND_LABEL && node->above->above) node = node->above;
    add_edge(at, node);
}

static void follow_column(reading *at, cut_column_id id) {
    const cut_plan_column *column = &at->trace->plan.columns.items[id];
    const cut_node *node = column->node;
    if (id < CUT_FIRST_PLAN_COLUMN || id >= at->trace->first_place) return;
    if (column->kind == CUT_KIND_FEATURE || column->kind == CUT_KIND_LABEL) {
        follow_result(at, column);
        return;
    }
    bool is_stored = column->kind != CUT_KIND_POST_JOIN_ANNOTATION;
    /* The parent's key is the one that was asked for, whether it has a row or not. */
    if (node->above || (is_stored && !cut_ids_hold(&node->key.parts, id))) add_node(at, node);
    CUT_EACH(input, column->inputs) {
        if (!is_stored || cut_ids_hold(&node->stored, *input)) add_column(at, *input);
    }
}

static reading begin(const cut_trace *trace, const cut_node *top, cut_arena *arena) {
    return (reading){.trace = trace,
                     .reads.top = top,
                     .is_listed = cut_alloc(trace->plan.columns.count, sizeof(bool)),
                     .arena = arena};
}

static cut_reads finish(reading *at) {
    for (size_t i = 0; i < at->reads.columns.count; i++)
        follow_column(at, at->reads.columns.items[i]);
    free(at->is_listed);
    return at->reads;
}

cut_reads cut_reads_of_output(const cut_trace *trace, cut_column_id id, cut_arena *arena) {
    const cut_node *parent = cut_plan_parent(&trace->plan);
    reading at = begin(trace, parent, arena);
    add_column(&at, id);
    if (parent->holds_events || cut_ids_hold(&parent->key.parts, id)) add_node(&at, parent);
    return finish(&at);
}

/* A label's row is joined to those on its way up to the parent, and to nothing below. */
cut_reads cut_reads_of_aggregate(const cut_trace *trace, const cut_aggregate *aggregate,
                                 cut_arena *arena) {
    const cut_node *node = trace->plan.columns.items[aggregate->id].node;
    reading at = begin(trace, node, arena);
    at.is_of_label = cut_is_of_label(&trace->plan, aggregate);
    add_node(&at, node);
    for (; at.is_of_label && node->above->above; node = node->above) {
        add_node(&at, node->above);
        add_key(&at, &node->above_key);
    }
    if (aggregate->argument) cut_expression_visit_inputs(aggregate->argument, add_column, &at);
    return finish(&at);
}

bool cut_is_of_label(const cut_plan *plan, const cut_aggregate *aggregate) {
    CUT_EACH(label, plan->columns.items[aggregate->id].node->labels.aggregates) {
        if (label == aggregate) return true;
    }
    return false;
}
