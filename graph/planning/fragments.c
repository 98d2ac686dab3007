/* Binds each fragment of SQL, and makes a column of it. */
#include "graph/aggregates/function.h"
#include "graph/explain/formula.h"
#include "graph/planning/planner.h"
#include "graph/quoted_time.h"
#include "graph/sql/function.h"

#include <jansson.h>
#include <math.h>

typedef struct {
    cut_planner *planner;
    const cut_planned *planned;
    cut_column_kind kind;
    const cut_fragment *fragment;
    const cut_duration *window;
    cut_window_frame frame;
    bool reads_stand_in; /* Its fault is elsewhere, and is already noted. */
} binding;

static bool is_reduction(cut_column_kind kind) {
    return kind == CUT_KIND_FEATURE || kind == CUT_KIND_LABEL;
}

static cut_status find_column(void *context, const cut_syntax *column, bool in_aggregate,
                              const cut_expression **out, cut_error *err) {
    binding *at = context;
    const cut_plan *plan = at->planner->plan;
    cut_column_id id = column->column;
    if (id == 0)
        id =
            cut_planner_find_in_sql(at->planner, at->planned, at->kind, at->fragment, column->name);
    at->reads_stand_in = at->planner->notes.items[id].is_stand_in;
    if (at->reads_stand_in) return CUT_BAD_REQUEST;
    if (is_reduction(at->kind) && !in_aggregate && id != CUT_COLUMN_CUT) {
        return CUT_FAIL(
            err, CUT_BAD_REQUEST,
            "%s has a value for each row, so it must stand inside an aggregate, such as max(%s)",
            column->name, column->name);
    }
    /* By its bare name, so that a new prefix changes no definition. */
    const char *bare = cut_bare_name(plan, at->planned->node, id);
    const char *identity =
        bare ? cut_arena_printf(at->planner->arena, ".%s", bare) : cut_plan_name(plan, id);
    *out = cut_expression_column(at->planner->arena, id, cut_plan_type(plan, id), identity,
                                 plan->columns.items[id].expression);
    return CUT_OK;
}

static bool are_alike(const cut_aggregate *a, const cut_aggregate *b) {
    return a->function == b->function && a->parameter == b->parameter &&
           a->window_us == b->window_us && a->offset_us == b->offset_us &&
           cut_window_frames_are_alike(&a->frame, &b->frame) &&
           cut_expression_equal(a->argument, b->argument) &&
           (!a->inner || (a->inner->function == b->inner->function &&
                          a->inner->parameter == b->inner->parameter &&
                          !a->inner->argument == !b->inner->argument));
}

static const char *spell_aggregate(cut_planner *planner, const char *function,
                                   const cut_aggregate *aggregate) {
    cut_aggregate_form form = aggregate->function->form;
    cut_buffer text = {0};
    if (aggregate->inner) {
        cut_buffer_printf(&text, "%s by ", spell_aggregate(planner, function, aggregate->inner));
        cut_expression_describe(planner->plan, aggregate->argument->arguments[1], &text);
        const char *spelled = cut_arena_printf(planner->arena, "%s", cut_buffer_text(&text));
        cut_buffer_free(&text);
        return spelled;
    }
    cut_buffer_printf(&text, "%s(%s", function, form == CUT_WITH_DISTINCT ? "distinct " : "");
    if (aggregate->argument) cut_expression_describe(planner->plan, aggregate->argument, &text);
    if (!aggregate->argument) cut_buffer_add_byte(&text, '*');
    if (cut_aggregate_decays(aggregate->function)) {
        cut_buffer_printf(&text, ", interval '%.15g seconds'", fabs(aggregate->parameter) / 1e6);
    } else if (aggregate->parameter > 0 && strcmp(function, aggregate->function->name) == 0) {
        cut_buffer_printf(&text, ", %g", aggregate->parameter);
    }
    const char *spelled = cut_arena_printf(planner->arena, "%s)", cut_buffer_text(&text));
    cut_buffer_free(&text);
    return spelled;
}

/* The places of those of a node's features, or labels, that may be alike. */
static json_t *list_candidates(cut_planner *planner, const cut_reductions *among,
                               const cut_aggregate *aggregate) {
    cut_buffer key = {0};
    cut_buffer_add(&key, (const void *)&among, sizeof(const void *));
    cut_define_number(&key, aggregate->window_us, ',');
    if (aggregate->argument) cut_expression_define(aggregate->argument, &key);
    json_t *places = json_object_getn(planner->aggregates_by_argument, key.bytes, key.size);
    if (!places)
        json_object_setn_new_nocheck(planner->aggregates_by_argument, key.bytes, key.size,
                                     places = json_array());
    cut_buffer_free(&key);
    return places;
}

static cut_column_id add_aggregate(void *context, const char *function, cut_aggregate aggregate) {
    const binding *at = context;
    cut_planner *planner = at->planner;
    cut_node *node = at->planned->node;
    cut_reductions *into = at->kind == CUT_KIND_LABEL ? &node->labels : &node->features;
    if (at->window) aggregate.window_us = at->window->us;
    aggregate.offset_us = at->fragment->offset.us;
    aggregate.frame = at->frame;
    json_t *places = list_candidates(planner, into, &aggregate);
    for (size_t i = 0; i < json_array_size(places); i++) {
        const cut_aggregate *known =
            &into->aggregates.items[json_integer_value(json_array_get(places, i))];
        if (are_alike(known, &aggregate)) return known->id;
    }
    json_array_append_new(places, json_integer((json_int_t)into->aggregates.count));
    cut_plan_column column = {.name = spell_aggregate(planner, function, &aggregate),
                              .type = aggregate.type,
                              .kind = CUT_KIND_AGGREGATE,
                              .window_us = aggregate.window_us};
    if (aggregate.argument) cut_planner_trace(planner, aggregate.argument, &column);
    if (cut_aggregate_ends_with_cut(&aggregate))
        cut_ids_add(&column.inputs, CUT_COLUMN_CUT, planner->arena);
    aggregate.id = cut_planner_add_column(planner, node, column);
    aggregate.where = cut_planner_full_name(planner, node, at->fragment);
    if (aggregate.inner) {
        cut_aggregate *inner = CUT_ARRAY(planner->arena, cut_aggregate, 1);
        *inner = *aggregate.inner;
        inner->where = aggregate.where;
        aggregate.inner = inner;
    }
    CUT_ARENA_PUSH(planner->arena, into->aggregates, aggregate);
    return aggregate.id;
}

/* A store's own graph must still open, so of a trusted draft only what a query has added, which
 * has no line, is checked. */
static void check_quoted_time(void *context, const cut_string *quoted) {
    const binding *at = context;
    if (at->planner->trust == CUT_TRUST && at->fragment->line > 0) return;
    if (at->fragment->first_prefix) return;
    cut_error doubt;
    if (cut_check_quoted_time(at->planner->plan, quoted, &doubt) != CUT_OK)
        cut_planner_object(at->planner, at->fragment->line, "%s", doubt.message);
}

static const cut_syntax *name_date(cut_planner *planner, const cut_node *node) {
    if (node->date_key == CUT_NO_COLUMN) return NULL;
    cut_syntax *date =
        cut_syntax_column(planner->arena, cut_plan_name(planner->plan, node->date_key));
    date->column = node->date_key;
    return date;
}

/* NULL after a fault. A fragment with no name is a condition. */
static const cut_expression *bind_fragment(binding *at) {
    cut_planner *planner = at->planner;
    const cut_fragment *fragment = at->fragment;
    bool is_mistyped = false;
    cut_scope scope = {.arena = planner->arena,
                       .context = at,
                       .find_column = find_column,
                       .read_as_time = check_quoted_time,
                       .where = fragment->where,
                       .has_no_decimals = planner->plan->has_no_decimals,
                       .is_mistyped = &is_mistyped};
    if (is_reduction(at->kind)) {
        scope.add_aggregate = add_aggregate;
        scope.looks_ahead = at->kind == CUT_KIND_LABEL;
        scope.date = name_date(planner, at->planned->node);
        scope.by = fragment->by;
    }
    const cut_expression *expression = NULL;
    cut_error reason;
    if ((fragment->name ? cut_bind : cut_bind_condition)(&scope, fragment->value, &expression,
                                                         &reason) == CUT_OK)
        return expression;
    if (fragment->first_prefix) return NULL; /* Its first node reports the fault. */
    if (is_mistyped) {
        cut_planner_add_misfit(
            planner, (cut_misfit){at->planned->node, fragment->line, NULL, reason.message});
    } else if (!at->reads_stand_in) {
        cut_planner_object(planner, fragment->line, "%s", reason.message);
    }
    return NULL;
}

cut_computed cut_planner_compute(cut_planner *planner, const cut_planned *planned,
                                 cut_column_kind kind, const cut_fragment *fragment,
                                 const cut_duration *window, const cut_window_frame *frame) {
    const cut_node *node = planned->node;
    const char *name = fragment->name ? cut_planner_full_name(planner, node, fragment) : "";
    if (window) name = cut_arena_printf(planner->arena, "%s_%s", name, window->spelling);
    if (frame)
        name = cut_arena_printf(planner->arena, "%s%s", name,
                                cut_window_frame_suffix(frame, planner->arena));
    binding at = {planner, planned, kind, fragment, window, frame ? *frame : (cut_window_frame){0},
                  false};
    const cut_expression *expression = planner->has_given_up ? NULL : bind_fragment(&at);
    if (!expression)
        return (cut_computed){
            cut_planner_add_stand_in(planner, node, (cut_word){name, fragment->line}), NULL};
    cut_plan_column column = {.name = name,
                              .type = cut_expression_type(expression),
                              .kind = kind,
                              .line = fragment->line,
                              .expression = expression,
                              .offset_us = fragment->offset.us,
                              .frame = at.frame};
    cut_planner_trace(planner, expression, &column);
    return (cut_computed){cut_planner_add_column(planner, node, column), expression};
}

void cut_planner_annotate(cut_planner *planner, cut_planned *planned, cut_column_kind kind,
                          const cut_fragments *fragments, cut_computed_list *out) {
    CUT_EACH(fragment, *fragments) {
        cut_computed annotation = cut_planner_compute(planner, planned, kind, fragment, NULL, NULL);
        if (annotation.expression) CUT_ARENA_PUSH(planner->arena, *out, annotation);
        cut_planner_list(planner, kind == CUT_KIND_ANNOTATION ? &planned->own : &planned->visible,
                         annotation.id);
    }
}

void cut_planner_filter(cut_planner *planner, const cut_planned *planned, cut_column_kind kind,
                        const cut_fragments *fragments, cut_filter_list *out) {
    CUT_EACH(fragment, *fragments) {
        const cut_expression *condition =
            cut_planner_compute(planner, planned, kind, fragment, NULL, NULL).expression;
        if (condition) CUT_ARENA_PUSH(planner->arena, *out, condition);
    }
}
