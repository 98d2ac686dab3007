/* Which column a name means, and what each kind of fragment may read. */
#include "base/suggest.h"
#include "graph/describe.h"
#include "graph/planning/planner.h"

#include <strings.h>

cut_column_id cut_planner_add_column(cut_planner *planner, const cut_node *node, const char *name,
                                     cut_type type) {
    cut_plan *plan = planner->plan;
    if (plan->columns.count == CUT_MOST_COLUMNS) {
        cut_fault(&planner->faults, node->line,
                  "the graph makes over %d columns; exclude some, or list the reductions "
                  "of %s instead of the automatic ones",
                  CUT_MOST_COLUMNS, node->name);
    }
    CUT_ARENA_PUSH(planner->arena, plan->columns,
                   (cut_plan_column){.name = name, .type = type, .node = node});
    return (cut_column_id)plan->columns.count - 1;
}

const char *cut_planner_full_name(cut_planner *planner, const cut_node *node,
                                  const cut_fragment *fragment) {
    return fragment->is_prefixed
               ? fragment->name
               : cut_arena_printf(planner->arena, "%s_%s", node->prefix, fragment->name);
}

bool cut_planner_list(cut_planner *planner, cut_column_ids *columns, cut_column_id id, int line) {
    const char *name = cut_plan_name(planner->plan, id);
    CUT_EACH(other, *columns) {
        if (strcmp(cut_plan_name(planner->plan, *other), name) != 0) continue;
        return cut_fault(&planner->faults, line, "two columns would be called %s; rename one",
                         name);
    }
    CUT_ARENA_PUSH(planner->arena, *columns, id);
    return !planner->faults.failed;
}

/* The name that a node's own column may also go by; else NULL. */
static const char *bare_name(const cut_plan *plan, const cut_node *node, cut_column_id id) {
    const cut_plan_column *column = &plan->columns.items[id];
    size_t size = strlen(node->prefix);
    bool is_own = column->node == node && strncmp(column->name, node->prefix, size) == 0 &&
                  column->name[size] == '_';
    return is_own ? column->name + size + 1 : NULL;
}

typedef struct {
    cut_column_id first, second; /* CUT_NO_COLUMN where there is no such match. */
} matches;

static matches match_with(int (*compare)(const char *, const char *), const cut_plan *plan,
                          const cut_node *node, const cut_column_ids *columns, const char *name) {
    matches found = {CUT_NO_COLUMN, CUT_NO_COLUMN};
    CUT_EACH(id, *columns) {
        const char *bare = bare_name(plan, node, *id);
        if (compare(cut_plan_name(plan, *id), name) == 0 || (bare && compare(bare, name) == 0))
            found = (matches){*id, found.first};
    }
    return found;
}

/* Case matters only where it tells two columns apart. */
static matches match(const cut_plan *plan, const cut_node *node, const cut_column_ids *columns,
                     const char *name) {
    matches found = match_with(strcmp, plan, node, columns, name);
    return found.first != CUT_NO_COLUMN ? found : match_with(strcasecmp, plan, node, columns, name);
}

static cut_status settle(const cut_plan *plan, const cut_node *node, const cut_column_ids *columns,
                         const char *name, matches found, cut_error *err) {
    if (found.second != CUT_NO_COLUMN) {
        return CUT_FAIL(
            err, CUT_BAD_REQUEST,
            "\"%s\" could mean %s or %s; rename one, with `path` if it is a source's column", name,
            cut_plan_name(plan, found.second), cut_plan_name(plan, found.first));
    }
    if (found.first != CUT_NO_COLUMN) return CUT_OK;
    cut_suggestion suggestion = {.typed = name};
    bool typed_prefix = strncmp(name, node->prefix, strlen(node->prefix)) == 0;
    CUT_EACH(id, *columns) {
        const char *bare = bare_name(plan, node, *id);
        cut_suggestion_consider(&suggestion,
                                bare && !typed_prefix ? bare : cut_plan_name(plan, *id));
    }
    cut_error_set(err, "%s has no column \"%.200s\" here", node->name, name);
    cut_suggestion_append(&suggestion, err);
    return CUT_BAD_REQUEST;
}

cut_column_id cut_planner_find(cut_planner *planner, const cut_planned *planned,
                               const cut_column_ids *columns, cut_word name) {
    /* Outside SQL a bare name is the usual one, so it wins: `order_id` beside `id`, with prefix
     * `order`. */
    CUT_EACH(id, *columns) {
        const char *bare = bare_name(planner->plan, planned->node, *id);
        if (bare && strcmp(bare, name.text) == 0) return *id;
    }
    matches found = match(planner->plan, planned->node, columns, name.text);
    cut_error reason;
    if (settle(planner->plan, planned->node, columns, name.text, found, &reason) == CUT_OK)
        return found.first;
    cut_fault(&planner->faults, name.line, "%s", reason.message);
    return CUT_NO_COLUMN;
}

typedef struct {
    cut_planner *planner;
    const cut_planned *planned;
    cut_stage stage;
    const cut_fragment *fragment;
    const cut_duration *window;
} binding;

static const cut_column_ids *readable(const cut_planned *planned, cut_stage stage) {
    return stage == CUT_AT_INGEST || stage == CUT_IN_LABEL ? &planned->own : &planned->visible;
}

static bool names_label(const cut_plan *plan, const char *name) {
    CUT_EACH(column, plan->columns) {
        if (column->is_label && strcasecmp(column->name, name) == 0) return true;
    }
    return false;
}

static cut_status look_up(const binding *at, const char *name, cut_column_id *out, cut_error *err) {
    const cut_plan *plan = at->planner->plan;
    const cut_node *node = at->planned->node;
    const cut_column_ids *columns = readable(at->planned, at->stage);
    matches found = match(plan, node, columns, name);
    bool is_cut = strcasecmp(name, "cut_date") == 0;
    if (is_cut && at->stage != CUT_AT_INGEST) found = (matches){CUT_COLUMN_CUT, found.first};
    *out = found.first;
    if (*out == CUT_NO_COLUMN && is_cut) {
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "cut_date cannot be read in annotations or filters, which run once, at "
                        "ingest; use post_join_annotations or post_join_filters");
    }
    if (*out == CUT_NO_COLUMN && names_label(plan, name)) {
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "%s is a label, and reading it here would leak the future; only the "
                        "parent's post-join steps may read a label",
                        name);
    }
    return settle(plan, node, columns, name, found, err);
}

static cut_status find_column(void *context, const cut_syntax *column, bool in_aggregate,
                              const cut_expression **out, cut_error *err) {
    const binding *at = context;
    const cut_plan *plan = at->planner->plan;
    cut_column_id id = column->column;
    cut_status status = id ? CUT_OK : look_up(at, column->name, &id, err);
    if (status != CUT_OK) return status;
    if (at->stage >= CUT_IN_FEATURE && !in_aggregate && id != CUT_COLUMN_CUT) {
        return CUT_FAIL(
            err, CUT_BAD_REQUEST,
            "%s has a value for each row, so it must stand inside an aggregate, such as max(%s)",
            column->name, column->name);
    }
    /* By its bare name, so that a new prefix changes no signature. */
    const char *bare = bare_name(plan, at->planned->node, id);
    const char *identity =
        bare ? cut_arena_printf(at->planner->arena, ".%s", bare) : cut_plan_name(plan, id);
    *out = cut_expression_column(at->planner->arena, id, cut_plan_type(plan, id), identity);
    return CUT_OK;
}

static bool are_alike(const cut_aggregate *a, const cut_aggregate *b) {
    if (a->kind != b->kind || a->parameter != b->parameter || a->window_us != b->window_us)
        return false;
    if (!a->argument || !b->argument) return a->argument == b->argument;
    return cut_expression_signature(a->argument) == cut_expression_signature(b->argument);
}

static const char *spell_aggregate(cut_planner *planner, const char *function,
                                   const cut_aggregate *aggregate) {
    cut_buffer text = {0};
    cut_buffer_printf(&text, "%s(%s", function,
                      aggregate->kind == CUT_AGGREGATE_COUNT_DISTINCT ? "distinct " : "");
    if (aggregate->argument) cut_expression_describe(planner->plan, aggregate->argument, &text);
    if (!aggregate->argument) cut_buffer_add_byte(&text, '*');
    if (aggregate->parameter > 0 && strcmp(function, "median") != 0)
        cut_buffer_printf(&text, ", %g", aggregate->parameter);
    const char *spelled = cut_arena_printf(planner->arena, "%s)", cut_buffer_text(&text));
    cut_buffer_free(&text);
    return spelled;
}

static cut_column_id add_aggregate(void *context, const char *function, cut_aggregate aggregate) {
    const binding *at = context;
    cut_planner *planner = at->planner;
    cut_node *node = at->planned->node;
    cut_reductions *into = at->stage == CUT_IN_LABEL ? &node->labels : &node->features;
    if (at->window) aggregate.window_us = at->window->us;
    CUT_EACH(known, into->aggregates) {
        if (are_alike(known, &aggregate)) return known->id;
    }
    aggregate.id = cut_planner_add_column(
        planner, node, spell_aggregate(planner, function, &aggregate), aggregate.type);
    aggregate.where = cut_planner_full_name(planner, node, at->fragment);
    CUT_ARENA_PUSH(planner->arena, into->aggregates, aggregate);
    return aggregate.id;
}

const cut_expression *cut_planner_bind(cut_planner *planner, const cut_planned *planned,
                                       cut_stage stage, const cut_fragment *fragment,
                                       const cut_duration *window) {
    binding at = {planner, planned, stage, fragment, window};
    cut_scope scope = {.arena = planner->arena,
                       .context = &at,
                       .find_column = find_column,
                       .where = fragment->where};
    if (stage >= CUT_IN_FEATURE) {
        scope.add_aggregate = add_aggregate;
        scope.date_key = planned->draft->date_key.text;
    }
    const cut_expression *expression = NULL;
    cut_error reason;
    if ((fragment->name ? cut_bind : cut_bind_condition)(&scope, fragment->value, &expression,
                                                         &reason) != CUT_OK) {
        cut_fault(&planner->faults, fragment->line, "%s", reason.message);
    }
    return planner->faults.failed ? NULL : expression;
}

bool cut_planner_annotate(cut_planner *planner, cut_planned *planned, cut_stage stage,
                          const cut_fragments *fragments, cut_computed_list *out) {
    cut_plan *plan = planner->plan;
    CUT_EACH(fragment, *fragments) {
        const cut_expression *expression =
            cut_planner_bind(planner, planned, stage, fragment, NULL);
        if (!expression) return false;
        cut_column_id id = cut_planner_add_column(
            planner, planned->node, cut_planner_full_name(planner, planned->node, fragment),
            cut_expression_type(expression));
        plan->columns.items[id].is_label = cut_plan_reads_label(plan, expression);
        CUT_ARENA_PUSH(planner->arena, *out, (cut_computed){id, expression});
        if (!cut_planner_list(planner, stage == CUT_AT_INGEST ? &planned->own : &planned->visible,
                              id, fragment->line))
            return false;
    }
    return true;
}

bool cut_planner_filter(cut_planner *planner, const cut_planned *planned, cut_stage stage,
                        const cut_fragments *fragments, cut_filter_list *out) {
    CUT_EACH(fragment, *fragments) {
        const cut_expression *condition = cut_planner_bind(planner, planned, stage, fragment, NULL);
        if (!condition) return false;
        CUT_ARENA_PUSH(planner->arena, *out, condition);
    }
    return true;
}
