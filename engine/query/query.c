#include "engine/query/query.h"

#include "base/suggest.h"
#include "engine/query/departures.h"
#include "engine/query/rewrite.h"
#include "engine/query/row_moments.h"
#include "engine/query/selection.h"
#include "engine/query/timeline.h"
#include "graph/sql/bind.h"

#include "engine/query/backend.h"
#include <strings.h>

#define DEPARTURES "(departures)"
#define ELSEWHERE "for other SQL, export to Arrow in Python and query that with DuckDB"

typedef struct {
    const cut_query *query;
    const cut_plan *stored;
    cut_audience audience;
    cut_statement statement; /* As typed; and then, over the snapshot that answers it. */
    const cut_node *node;    /* The one that is reduced, or NULL. */
    cut_fragments reductions;
    const cut_syntax *row_filter;
    cut_arena arena;
} asking;

static const char *default_name(const cut_syntax *value, cut_arena *arena) {
    if (value->kind == CUT_SYNTAX_COLUMN) return value->name;
    if (value->kind == CUT_SYNTAX_CAST) return default_name(value->arguments[0], arena);
    if (value->kind != CUT_SYNTAX_CALL || value->name[0] < 'a' || value->name[0] > 'z' ||
        strchr(value->name, ' '))
        return NULL;
    const char *inner = value->count > 0 ? default_name(value->arguments[0], arena) : NULL;
    return inner ? cut_arena_printf(arena, "%s_%s", value->name, inner) : value->name;
}

static void name_terms(asking *at) {
    for (size_t i = 0; i < at->statement.select.count; i++) {
        cut_term *term = &at->statement.select.items[i];
        if (!term->alias) term->alias = default_name(term->value, &at->arena);
        if (!term->alias) term->alias = cut_arena_printf(&at->arena, "column_%zu", i + 1);
    }
}

static bool has_aggregate(const cut_syntax *value) {
    for (size_t i = 0; i < value->count; i++) {
        if (has_aggregate(value->arguments[i])) return true;
    }
    return value->kind == CUT_SYNTAX_CALL && cut_is_aggregate_name(value->name);
}

static cut_status check_pick(const asking *at, cut_error *err) {
    bool aggregates = at->statement.group_by.count > 0;
    CUT_EACH(term, at->statement.select) aggregates |= has_aggregate(term->value);
    if (aggregates)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "a query on features picks rows and columns, and does not aggregate over "
                        "entities; " ELSEWHERE);
    if (at->query->history)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "a history follows one node's events, so select from a node, and group by "
                        "its key; for features over time, export a range of cuts");
    return CUT_OK;
}

static cut_status find_node(asking *at, cut_error *err) {
    const char *name = at->statement.from;
    if (!name)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "the query needs `from features`, or `from` and a node's name");
    cut_suggestion suggestion = {.typed = name};
    cut_suggestion_consider(&suggestion, "features");
    CUT_EACH(node, at->stored->nodes) {
        if (strcmp((*node)->name, name) == 0 || (!at->node && strcasecmp((*node)->name, name) == 0))
            at->node = *node;
        cut_suggestion_consider(&suggestion, (*node)->name);
    }
    if (strcasecmp(name, "features") == 0 && (!at->node || at->statement.group_by.count == 0)) {
        at->node = NULL;
        return check_pick(at, err);
    }
    if (at->node && at->node->above && cut_node_names_entities(at->node)) return CUT_OK;
    if (at->node)
        return CUT_FAIL(
            err, CUT_BAD_REQUEST,
            "%s is not reduced or expanded by the entity's key, so it has no rows to group by "
            "entity; select from features, or from the node above it; " ELSEWHERE,
            name);
    cut_error_set(err, "there is no table \"%.200s\"", name);
    cut_suggestion_append(&suggestion, err);
    return CUT_BAD_REQUEST;
}

/* Which part of the node's key a term is, or -1. */
static int key_part(const asking *at, const cut_syntax *value) {
    for (size_t i = 0; value->kind == CUT_SYNTAX_COLUMN && i < at->node->key.parts.count; i++) {
        const char *name = cut_plan_name(at->stored, at->node->key.parts.items[i]);
        if (strcasecmp(value->name, name) == 0 ||
            strcasecmp(value->name, name + strlen(at->node->prefix) + 1) == 0)
            return (int)i;
    }
    return -1;
}

static cut_status check_groups(asking *at, cut_error *err) {
    const cut_statement *statement = &at->statement;
    const cut_column_ids *parts = &at->node->key.parts;
    bool *is_grouped = CUT_ZEROED(&at->arena, bool, parts->count);
    bool is_key = true;
    CUT_EACH(term, statement->group_by) {
        const cut_syntax *value = term->value;
        if (value->kind == CUT_SYNTAX_LITERAL &&
            (uint64_t)value->value.integer - 1 < statement->select.count)
            value = statement->select.items[value->value.integer - 1].value;
        int part = key_part(at, value);
        is_key &= part >= 0;
        if (part >= 0) is_grouped[part] = true;
    }
    if (is_key && !memchr(is_grouped, false, parts->count)) return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_REQUEST,
                    "a query on %s reduces its rows for each entity, so it must group by %s and "
                    "nothing else; " ELSEWHERE,
                    at->node->name,
                    cut_plan_name(at->stored, at->node->key.id) +
                        (parts->count == 1 ? strlen(at->node->prefix) + 1 : 0));
}

/* Makes a reduction of a term, and returns what reads it from the snapshot. */
static const cut_syntax *reduce(asking *at, const cut_syntax *value, const char *name) {
    int part = key_part(at, value);
    if (part >= 0)
        return cut_syntax_column(&at->arena, cut_isolated_key_name((size_t)part, &at->arena));
    /* The name shows in messages, and the number keeps it apart from every other. */
    name = cut_arena_printf(&at->arena, "%s (term %zu)", name, at->reductions.count + 1);
    CUT_ARENA_PUSH(
        &at->arena, at->reductions,
        (cut_fragment){.value = value, .name = name, .is_prefixed = true, .where = at->row_filter});
    return cut_syntax_column(&at->arena, name);
}

static bool names_selected(const asking *at, const cut_syntax *value) {
    CUT_EACH(term, at->statement.select) {
        if (value->kind == CUT_SYNTAX_COLUMN && strcasecmp(term->alias, value->name) == 0)
            return true;
    }
    return value->kind == CUT_SYNTAX_LITERAL;
}

static void select_cut_first(asking *at) {
    cut_terms *select = &at->statement.select;
    const cut_syntax *cut = cut_syntax_column(&at->arena, "cut_date");
    if (names_selected(at, cut)) return;
    cut_term *terms = CUT_ARRAY(&at->arena, cut_term, select->count + 1);
    terms[0] = (cut_term){.value = cut, .alias = "cut_date"};
    memcpy(terms + 1, select->items, select->count * sizeof *terms);
    *select = (cut_terms){terms, select->count + 1};
    CUT_EACH(term, at->statement.order_by) {
        if (term->value->kind == CUT_SYNTAX_LITERAL && term->value->type == CUT_INT &&
            term->value->value.integer > 0 && term->value->value.integer < INT32_MAX) {
            term->value = cut_syntax_literal(&at->arena, CUT_INT,
                                             (cut_cell){.integer = term->value->value.integer + 1});
        }
    }
}

static const cut_syntax *count_rows(cut_arena *arena) {
    cut_syntax *star = cut_syntax_column(arena, "*");
    star->kind = CUT_SYNTAX_STAR;
    return cut_syntax_call(arena, "count", star, NULL, NULL);
}

/* Moves the statement's work into reductions, and leaves it a pick from their snapshot. */
static void split_statement(asking *at, bool has_many_cuts) {
    cut_arena *arena = &at->arena;
    cut_statement *statement = &at->statement;
    at->row_filter = statement->where;
    CUT_EACH(term, statement->select) term->value = reduce(at, term->value, term->alias);
    if (has_many_cuts || at->query->history) select_cut_first(at);
    CUT_EACH(term, statement->order_by) {
        if (!names_selected(at, term->value)) term->value = reduce(at, term->value, "order by");
    }
    statement->where = NULL;
    if (at->query->history) return;
    const cut_syntax *count = reduce(at, count_rows(arena), "count");
    /* An entity that has lost its last matching row has changed too. */
    if (at->query->has_changed_since && cut_rows_may_depart(at->node))
        count = cut_syntax_call(arena, "+", count, cut_syntax_column(arena, DEPARTURES), NULL);
    statement->where =
        cut_syntax_call(arena, ">", count, cut_syntax_literal(arena, CUT_INT, (cut_cell){0}), NULL);
}

static void also_require(asking *at, const char *operator, const cut_syntax * value,
                         const cut_syntax *bound) {
    const cut_syntax *condition = cut_syntax_call(&at->arena, operator, value, bound, NULL);
    at->statement.where =
        at->statement.where
            ? cut_syntax_call(&at->arena, "and", at->statement.where, condition, NULL)
            : condition;
}

/* A history has a row where an event passed the query's filter; a version may also take one away.
 */
static void narrow_history(asking *at, const cut_node *node) {
    cut_arena *arena = &at->arena;
    const cut_syntax *cut = cut_syntax_column(arena, "cut_date");
    if (!cut_node_replaces(node) && !cut_changes_may_drop_rows(node))
        also_require(
            at, "=",
            reduce(at, cut_syntax_call(arena, "max", cut_syntax_moment(node, arena), NULL, NULL),
                   "event"),
            cut);
}

static bool keeps_only_changed(const cut_query *query) {
    return query->has_changed_since && !query->history;
}

static void count_departures(asking *at, cut_draft *draft) {
    cut_draft_node *departures = cut_draft_find_departures(draft, at->node);
    if (departures)
        CUT_ARENA_PUSH(&draft->settings.arena, departures->reduce,
                       (cut_fragment){.value = count_rows(&at->arena),
                                      .name = DEPARTURES,
                                      .is_prefixed = true});
}

/* first is NULL, or a plan from an earlier call, which gives the ids of the nodes' times. */
static cut_status make_plan(asking *at, const cut_plan *first, cut_plan **out, cut_error *err) {
    cut_draft draft;
    const cut_query *query = at->query;
    cut_status status = cut_draft_read_stored(at->stored->text, "the query", at->stored->folder,
                                              at->stored->has_no_decimals, &draft, err);
    if (status == CUT_OK && at->node) {
        if (first && query->history) narrow_history(at, first->nodes.items[1]);
        if (query->history) draft.settings.closed = CUT_CLOSED_RIGHT;
        cut_draft_isolate(&draft, at->stored, at->node)->reduce =
            (cut_fragments){at->reductions.items, at->reductions.count, at->reductions.count};
    }
    if (status == CUT_OK && keeps_only_changed(query)) {
        cut_draft_add_departures(&draft, at->stored, at->audience);
        if (at->node) count_departures(at, &draft);
    }
    if (status == CUT_OK && first && keeps_only_changed(query) &&
        !cut_draft_keep_changed(&draft, first, at->audience, query->changed_since_us)) {
        status = CUT_FAIL(
            err, CUT_BAD_REQUEST,
            "nothing that the query reads has a date_key, so nothing says when it changed");
    }
    if (status == CUT_OK) status = cut_plan_make(&draft, CUT_TRUST, out, err);
    cut_arena_free(&draft.settings.arena);
    return status;
}

static cut_status replan(asking *at, cut_snapshot_request *request, cut_error *err) {
    bool reads_times = at->query->history || at->query->has_changed_since;
    cut_plan *first = NULL;
    cut_status status = reads_times ? make_plan(at, NULL, &first, err) : CUT_OK;
    if (status == CUT_OK && (at->node || reads_times))
        status = make_plan(at, first, &request->plan, err);
    cut_plan_free(first);
    return status;
}

static cut_status follow_timeline(const asking *at, cut_snapshot_request *request, cut_error *err) {
    const cut_store *store = request->view->store;
    if (request->cuts.count > 1)
        return CUT_FAIL(err, CUT_BAD_REQUEST, "a history runs up to one cut; give only one");
    if (cut_node_clock(at->node) == CUT_NO_COLUMN && !at->node->date_lookup)
        return CUT_FAIL(err, CUT_BAD_REQUEST, "%s has no date_key, so it has no history",
                        at->node->name);
    if (!request->slice) request->slice = cut_slice_copy(cut_store_slice(store));
    request->spine =
        cut_timeline_open(store, at->stored, at->node, request->slice,
                          at->query->has_changed_since ? at->query->changed_since_us : INT64_MIN,
                          request->cuts.items[0] - (at->stored->closed != CUT_CLOSED_RIGHT));
    return CUT_OK;
}

static cut_status prepare(asking *at, cut_snapshot_request *request, cut_error *err) {
    cut_status status =
        cut_statement_parse(at->query->sql, "select", &at->arena, &at->statement, err);
    if (status != CUT_OK) {
        cut_error reason = *err;
        return CUT_FAIL(err, status,
                        "%s. A query is one select from features, or from a node grouped by its "
                        "key; " ELSEWHERE,
                        reason.message);
    }
    if (at->statement.select.count == 0)
        return CUT_FAIL(err, CUT_BAD_REQUEST, "the query selects nothing; name a column, or *");
    name_terms(at);
    status = find_node(at, err);
    if (status == CUT_OK && at->node) status = cut_check_node_role(at->audience, at->node, err);
    if (status == CUT_OK && at->node) status = check_groups(at, err);
    if (status == CUT_OK && at->query->history) status = follow_timeline(at, request, err);
    if (status == CUT_OK && at->node) split_statement(at, request->cuts.count > 1);
    return status == CUT_OK ? replan(at, request, err) : status;
}

/* A group's shards each find their own departures. */
static cut_status open_selection(asking *at, cut_snapshot_request *request, cut_result **out,
                                 cut_error *err) {
    bool finds_departures =
        keeps_only_changed(at->query) && !cut_backend_of(request->view)->applies_queries;
    if (finds_departures) cut_departures_prepare(request);
    cut_status status = cut_selection_open(request, &at->statement, at->arena, out, err);
    if (finds_departures) *out = cut_departures_wrap(*out, request);
    return status;
}

cut_status cut_query_open(const cut_query *query, cut_snapshot_request *request, cut_result **out,
                          cut_error *err) {
    asking at = {.query = query,
                 .stored = cut_store_plan(request->view->store),
                 .audience = request->audience};
    request->query = *query;
    request->query.sql = cut_copy_text(query->sql);
    cut_status status = prepare(&at, request, err);
    if (status == CUT_OK) return open_selection(&at, request, out, err);
    *out = NULL;
    cut_snapshot_request_free(request);
    cut_arena_free(&at.arena);
    return status;
}
