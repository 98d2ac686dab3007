#include "engine/profile/variants.h"

#include "base/timestamp.h"
#include "engine/eval/wanted.h"
#include "engine/query/rewrite.h"

const int cut_recent_days[CUT_RECENT_SPANS] = {1, 7, 30};

bool cut_is_dated_child(const cut_node *node) {
    return node->above && node->role == CUT_REDUCED && node->date_key != CUT_NO_COLUMN &&
           !node->date_lookup;
}

const cut_node *cut_clock_of_edge(const cut_node *node) {
    for (const cut_node *above = node->above; above; above = above->above) {
        if (cut_is_dated_child(above)) return above;
    }
    return cut_is_dated_child(node) ? node : NULL;
}

static const bool *find_nodes_of_features(const cut_plan *plan, cut_audience audience,
                                          cut_arena *arena) {
    audience.labels = false;
    cut_column_ids features = {0};
    CUT_EACH(id, plan->outputs) {
        if (cut_sees_column(audience, &plan->columns.items[*id]))
            CUT_ARENA_PUSH(arena, features, *id);
    }
    return cut_find_wanted(plan, &features, audience, arena).nodes;
}

cut_node_list cut_audited_edges(const cut_plan *plan, cut_audience audience, cut_arena *arena) {
    const bool *is_read = find_nodes_of_features(plan, audience, arena);
    cut_node_list edges = {0};
    CUT_EACH(node, plan->nodes) {
        if ((*node)->above && is_read[(*node)->index]) CUT_ARENA_PUSH(arena, edges, *node);
    }
    return edges;
}

/* An annotation that only moves or rounds another time says nothing new. */
static bool is_original_time(const cut_plan *plan, const cut_plan_column *column) {
    if (column->type != CUT_TIMESTAMP) return false;
    CUT_EACH(input, column->inputs) {
        if (cut_plan_type(plan, *input) == CUT_TIMESTAMP) return false;
    }
    return column->kind == CUT_KIND_FIELD ||
           (column->kind == CUT_KIND_ANNOTATION && column->inputs.count > 0);
}

/* A version, and a record with a known time, hold only what was known by then. */
static bool is_vouched_for(const cut_plan_column *column, cut_column_id id) {
    const cut_node *node = column->node;
    CUT_EACH(field, node->source.fields) {
        if (field->id == id && field->known_at) return true;
    }
    return column->is_delayed || id == node->date_key || cut_ids_hold(&node->key.parts, id) ||
           node->version_key != CUT_NO_COLUMN || node->known_key != CUT_NO_COLUMN;
}

cut_column_ids cut_unvouched_times(const cut_plan *plan, cut_audience audience, cut_arena *arena) {
    const bool *is_read = find_nodes_of_features(plan, audience, arena);
    cut_column_ids times = {0};
    CUT_EACH(column, plan->columns) {
        cut_column_id id = (cut_column_id)(column - plan->columns.items);
        if (is_original_time(plan, column) && is_read[column->node->index] && !column->is_label &&
            !column->copied_label && !is_vouched_for(column, id))
            CUT_ARENA_PUSH(arena, times, id);
    }
    return times;
}

typedef struct {
    const cut_plan *stored;
    cut_draft draft;
    cut_arena *arena; /* The draft's. */
    size_t added;     /* How many columns it has named. */
    size_t counts;    /* How many of those are outputs. */
} editor;

static cut_draft_node *draft_of(editor *at, const cut_node *node) {
    return cut_draft_find(&at->draft, node->name, &(cut_error){0});
}

static const cut_syntax *number(editor *at, int64_t value) {
    return cut_syntax_literal(at->arena, CUT_INT, (cut_cell){.integer = value});
}

static const cut_syntax *one_if(editor *at, const cut_syntax *condition) {
    return cut_syntax_call(at->arena, "case", condition, number(at, 1), number(at, 0));
}

/* Stored columns keep their ids in a variant, and the others their names. */
static const cut_syntax *read_column(editor *at, cut_column_id id) {
    const cut_plan_column *column = &at->stored->columns.items[id];
    cut_syntax *read =
        cut_syntax_column(at->arena, cut_arena_printf(at->arena, "%s", column->name));
    if (column->kind == CUT_KIND_FIELD || column->kind == CUT_KIND_ANNOTATION) read->column = id;
    return read;
}

/* Returns what the node above reads it by. For a reduced node, the value is an aggregate. */
static const cut_syntax *pass_up(editor *at, const cut_node *node, const cut_syntax *value) {
    const char *name = cut_arena_printf(at->arena, "(step %zu of an audit)", ++at->added);
    cut_draft_node *edited = draft_of(at, node);
    cut_fragments *list =
        node->role == CUT_REDUCED ? &edited->reduce : &edited->post_join_annotations;
    CUT_ARENA_PUSH(at->arena, *list,
                   (cut_fragment){.value = value, .name = name, .is_prefixed = true});
    cut_draft_node *above = draft_of(at, node->above);
    CUT_ARENA_PUSH(at->arena, above->exclude, (cut_word){name, 0});
    return cut_syntax_column(at->arena, name);
}

#define COUNT_PREFIX "(audit's count "

static cut_fragment name_count(editor *at, const cut_syntax *value) {
    return (cut_fragment){.value = value,
                          .name = cut_arena_printf(at->arena, COUNT_PREFIX "%zu)", ++at->counts),
                          .is_prefixed = true};
}

/* Totals a number that each of a node's rows has, for each row of `top`. NULL is the parent. */
static const cut_syntax *sum_up(editor *at, const cut_node *node, const cut_node *top,
                                const cut_syntax *value) {
    for (; node != top && node->above; node = node->above) {
        if (node->role == CUT_REDUCED) value = cut_syntax_call(at->arena, "sum", value, NULL, NULL);
        value = pass_up(at, node, value);
    }
    return value;
}

/* Makes an output of such a number. */
static void total_up(editor *at, const cut_node *node, const cut_syntax *value) {
    value = sum_up(at, node, NULL, value);
    cut_draft_node *parent = draft_of(at, cut_plan_parent(at->stored));
    CUT_ARENA_PUSH(at->arena, parent->post_join_annotations, name_count(at, value));
}

static const cut_syntax *count_rows(editor *at) {
    return cut_syntax_call(at->arena, "count", number(at, 1), NULL, NULL);
}

static const cut_syntax *one_if_keyed(editor *at, const cut_key *key) {
    const cut_syntax *result = number(at, 1);
    CUT_EACH(part, key->parts) {
        const cut_syntax *is_null =
            cut_syntax_call(at->arena, "is null", read_column(at, *part), NULL, NULL);
        result = cut_syntax_call(at->arena, "case", is_null, number(at, 0), result);
    }
    return result;
}

static void count_matches(editor *at, const cut_node *node) {
    const cut_syntax *found =
        pass_up(at, node, node->role == CUT_REDUCED ? count_rows(at) : number(at, 1));
    total_up(at, node->above, one_if_keyed(at, &node->above_key));
    total_up(at, node->above,
             one_if(at, cut_syntax_call(at->arena, ">", found, number(at, 0), NULL)));
    total_up(at, node->above, found);
}

static const cut_syntax *operate(editor *at, const cut_syntax *left, const char *name,
                                 const cut_syntax *right) {
    return cut_syntax_call(at->arena, name, left, right, NULL);
}

static const cut_syntax *the_cut(editor *at) { return cut_syntax_column(at->arena, "cut_date"); }

static const cut_syntax *zero_unless_recent(editor *at, const cut_node *clock, int days,
                                            const cut_syntax *value) {
    const cut_syntax *age =
        cut_syntax_call(at->arena, "datediff", cut_syntax_text(at->arena, "second"),
                        read_column(at, clock->date_key), the_cut(at));
    const cut_syntax *is_recent = operate(at, age, "<=", number(at, days * (CUT_DAY_US / 1000000)));
    return cut_syntax_call(at->arena, "case", is_recent, value, number(at, 0));
}

static void count_recent_matches(editor *at, const cut_node *node, int days) {
    const cut_node *clock = cut_clock_of_edge(node);
    const cut_syntax *below = node->role == CUT_REDUCED ? count_rows(at) : number(at, 1);
    if (clock == node)
        below = cut_syntax_call(at->arena, "sum", zero_unless_recent(at, node, days, number(at, 1)),
                                NULL, NULL);
    const cut_syntax *counts[] = {
        one_if_keyed(at, &node->above_key),
        one_if(at, operate(at, pass_up(at, node, below), ">", number(at, 0)))};
    for (size_t i = 0; i < CUT_COUNT_OF(counts); i++) {
        if (clock && clock != node) {
            const cut_syntax *count = sum_up(at, node->above, clock, counts[i]);
            total_up(at, clock, zero_unless_recent(at, clock, days, count));
        } else {
            total_up(at, node->above, counts[i]);
        }
    }
}

static void count_future_times(editor *at, cut_column_id id) {
    total_up(at, at->stored->columns.items[id].node,
             one_if(at, operate(at, read_column(at, id), ">", the_cut(at))));
}

static void count_newest_times(editor *at, cut_column_id id, const cut_node *child) {
    const cut_node *node = at->stored->columns.items[id].node;
    if (node != child->above) {
        for (int i = 0; i < CUT_COUNTS_OF_TIME; i++) total_up(at, node, number(at, 0));
        return;
    }
    const cut_syntax *time = read_column(at, id);
    const cut_syntax *newest = pass_up(
        at, child, cut_syntax_call(at->arena, "max", read_column(at, child->date_key), NULL, NULL));
    const cut_syntax *day =
        cut_syntax_call(at->arena, "date_trunc", cut_syntax_text(at->arena, "day"), newest, NULL);
    const cut_syntax *is_past = operate(at, operate(at, time, "<", the_cut(at)), "and",
                                        operate(at, newest, "<=", the_cut(at)));
    const cut_syntax *is_newest =
        operate(at, operate(at, time, "=", newest), "or", operate(at, time, "=", day));
    count_future_times(at, id);
    total_up(at, node, one_if(at, is_past));
    total_up(at, node, one_if(at, operate(at, is_past, "and", is_newest)));
}

/* Such a filter may drop just the rows that found no match. */
static void drop_post_join_filters(editor *at) {
    CUT_EACH(node, at->draft.nodes) node->post_join_filters.count = 0;
}

static void edit(editor *at, cut_variant variant, cut_audience audience) {
    const cut_node *named = at->stored->nodes.items[variant.node];
    if (variant.kind == CUT_COUNT_FUTURE_TIMES && !cut_is_dated_child(named)) {
        cut_column_ids times = cut_unvouched_times(at->stored, audience, at->arena);
        CUT_EACH(id, times) count_future_times(at, *id);
        return;
    }
    drop_post_join_filters(at);
    if (variant.kind == CUT_COUNT_FUTURE_TIMES) {
        cut_column_ids times = cut_unvouched_times(at->stored, audience, at->arena);
        CUT_EACH(id, times) count_newest_times(at, *id, named);
        return;
    }
    if (variant.kind == CUT_COUNT_MATCHES && named->above) {
        for (size_t i = 0; i < CUT_RECENT_SPANS; i++)
            count_recent_matches(at, named, cut_recent_days[i]);
        return;
    }
    if (variant.kind == CUT_COUNT_MATCHES) {
        cut_node_list edges = cut_audited_edges(at->stored, audience, at->arena);
        CUT_EACH(node, edges) count_matches(at, *node);
        return;
    }
    cut_draft_node *isolated = cut_draft_isolate(&at->draft, at->stored, named);
    CUT_ARENA_PUSH(at->arena, isolated->reduce, name_count(at, count_rows(at)));
}

static cut_status make_plan(cut_snapshot_request *request, cut_error *err) {
    editor at = {.stored = cut_store_plan(request->view->store)};
    at.arena = &at.draft.settings.arena;
    cut_status status = cut_draft_read_stored(at.stored->text, at.stored->path, at.stored->folder,
                                              at.stored->has_no_decimals, &at.draft, err);
    if (status == CUT_OK) {
        edit(&at, request->variant, request->audience);
        status = cut_plan_make(&at.draft, CUT_TRUST, &request->plan, err);
    }
    cut_arena_free(at.arena);
    return status;
}

static cut_column_ids choose_counts(const cut_plan *plan, cut_arena *arena) {
    cut_column_ids chosen = {0};
    CUT_EACH(id, plan->outputs) {
        if (chosen.count <= cut_plan_parent(plan)->key.parts.count ||
            strncmp(cut_plan_name(plan, *id), COUNT_PREFIX, strlen(COUNT_PREFIX)) == 0)
            CUT_ARENA_PUSH(arena, chosen, *id);
    }
    return chosen;
}

cut_status cut_variant_open(cut_snapshot_request *request, cut_result **out, cut_error *err) {
    if (request->variant.kind == CUT_AS_WRITTEN || request->variant.kind == CUT_BY_EVENT_TIME)
        return cut_snapshot_open(request, NULL, out, err);
    cut_status status = make_plan(request, err);
    if (status != CUT_OK) {
        *out = NULL;
        cut_snapshot_request_free(request);
        return status;
    }
    cut_column_ids counts = choose_counts(request->plan, &request->arena);
    return cut_snapshot_open(request, &counts, out, err);
}
