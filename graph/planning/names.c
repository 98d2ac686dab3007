/* Which column a name means. */
#include "base/suggest.h"
#include "graph/planning/planner.h"

#include <jansson.h>
#include <strings.h>

const char *cut_planner_full_name(cut_planner *planner, const cut_node *node,
                                  const cut_fragment *fragment) {
    return fragment->is_prefixed
               ? fragment->name
               : cut_arena_printf(planner->arena, "%s_%s", node->prefix, fragment->name);
}

const char *cut_bare_name(const cut_plan *plan, const cut_node *node, cut_column_id id) {
    const cut_plan_column *column = &plan->columns.items[id];
    if (column->node != node) return NULL;
    size_t size = strlen(node->prefix);
    bool has_prefix = strncmp(column->name, node->prefix, size) == 0 && column->name[size] == '_';
    return has_prefix ? column->name + size + 1 : NULL;
}

typedef struct {
    cut_column_id first, second; /* CUT_NO_COLUMN where there is no such match. */
} matches;

static matches match_with(int (*compare)(const char *, const char *), const cut_plan *plan,
                          const cut_node *node, const cut_column_ids *columns, const char *name) {
    matches found = {CUT_NO_COLUMN, CUT_NO_COLUMN};
    CUT_EACH(id, *columns) {
        const char *bare = cut_bare_name(plan, node, *id);
        if (compare(cut_plan_name(plan, *id), name) == 0 || (bare && compare(bare, name) == 0))
            found = (matches){*id, found.first};
    }
    return found;
}

static void add_namesakes(const cut_planner *planner, const cut_column_ids *columns,
                          const char *name, cut_column_ids *out, cut_arena *arena) {
    const json_t *latest = json_object_get(planner->latest_by_name, name);
    for (cut_column_id id = latest ? (cut_column_id)json_integer_value(latest) : CUT_NO_COLUMN;
         id != CUT_NO_COLUMN; id = planner->notes.items[id].namesake) {
        if (cut_ids_hold(columns, id)) CUT_ARENA_PUSH(arena, *out, id);
    }
}

/* Case matters only where it tells two columns apart. */
static matches match(const cut_planner *planner, const cut_node *node,
                     const cut_column_ids *columns, const char *name) {
    const cut_plan *plan = planner->plan;
    cut_arena *arena = planner->arena;
    cut_column_ids exact = {0};
    add_namesakes(planner, columns, name, &exact, arena);
    add_namesakes(planner, columns, cut_arena_printf(arena, "%s_%s", node->prefix, name), &exact,
                  arena);
    matches found = match_with(strcmp, plan, node, &exact, name);
    return found.first != CUT_NO_COLUMN ? found : match_with(strcasecmp, plan, node, columns, name);
}

/* CUT_NO_COLUMN unless one of the node's own columns has just that name without its prefix. */
static cut_column_id find_bare(int (*compare)(const char *, const char *), const cut_plan *plan,
                               const cut_node *node, const cut_column_ids *columns,
                               const char *name) {
    CUT_EACH(id, *columns) {
        const char *bare = cut_bare_name(plan, node, *id);
        if (bare && compare(bare, name) == 0) return *id;
    }
    return CUT_NO_COLUMN;
}

/* A fragment that was copied through `rows` means what it did where it was written. */
static cut_column_id find_copied(const cut_plan *plan, const cut_planned *planned,
                                 const char *prefix, const char *name) {
    int (*const ways[])(const char *, const char *) = {strcmp, strcasecmp};
    size_t size = strlen(prefix);
    bool has_prefix = strncasecmp(name, prefix, size) == 0 && name[size] == '_';
    cut_column_id id = CUT_NO_COLUMN;
    for (size_t i = 0; id == CUT_NO_COLUMN && i < CUT_COUNT_OF(ways); i++) {
        id = find_bare(ways[i], plan, planned->node, &planned->own, name);
        if (id == CUT_NO_COLUMN && has_prefix)
            id = find_bare(ways[i], plan, planned->node, &planned->own, name + size + 1);
    }
    return id;
}

static void note_unknown(cut_planner *planner, const cut_node *node, const cut_column_ids *columns,
                         cut_word name) {
    cut_suggestion suggestion = {.typed = name.text};
    bool typed_prefix = strncmp(name.text, node->prefix, strlen(node->prefix)) == 0;
    CUT_EACH(id, *columns) {
        const char *bare = cut_bare_name(planner->plan, node, *id);
        cut_suggestion_consider(&suggestion,
                                bare && !typed_prefix ? bare : cut_plan_name(planner->plan, *id));
    }
    cut_error hint = {""};
    cut_suggestion_append(&suggestion, &hint);
    cut_planner_add_misfit(planner, (cut_misfit){node, name.line, name.text, hint.message});
}

static cut_column_id settle(cut_planner *planner, const cut_node *node,
                            const cut_column_ids *columns, cut_word name, matches found) {
    if (found.first != CUT_NO_COLUMN && found.second == CUT_NO_COLUMN) return found.first;
    if (found.second != CUT_NO_COLUMN) {
        cut_planner_object(
            planner, name.line,
            "\"%s\" could mean %s or %s; rename one, with `path` if it is a source's column",
            name.text, cut_plan_name(planner->plan, found.second),
            cut_plan_name(planner->plan, found.first));
    } else if (!planner->has_given_up) {
        note_unknown(planner, node, columns, name);
    }
    return cut_planner_add_stand_in(planner, node, name);
}

cut_column_id cut_planner_find(cut_planner *planner, const cut_planned *planned,
                               const cut_column_ids *columns, cut_word name) {
    if (planner->has_given_up) return cut_planner_add_stand_in(planner, planned->node, name);
    /* Outside SQL a bare name is the usual one, so it wins: `order_id` beside `id`, with prefix
     * `order`. */
    cut_column_id id = find_bare(strcmp, planner->plan, planned->node, columns, name.text);
    if (id != CUT_NO_COLUMN) return id;
    return settle(planner, planned->node, columns, name,
                  match(planner, planned->node, columns, name.text));
}

bool cut_planner_has(const cut_planner *planner, const cut_planned *planned,
                     const cut_column_ids *columns, const char *name) {
    return match(planner, planned->node, columns, name).first != CUT_NO_COLUMN;
}

/* A label that is out of reach is bound all the same, so that the leak shows in the lineage. */
static cut_column_id find_label(cut_planner *planner, const cut_node *node, const char *name) {
    cut_column_id id = match(planner, node, &planner->labels, name).first;
    planner->has_doubts |= id != CUT_NO_COLUMN;
    return id;
}

cut_column_id cut_planner_find_in_sql(cut_planner *planner, const cut_planned *planned,
                                      cut_column_kind reader, const cut_fragment *fragment,
                                      const char *text) {
    cut_word name = {text, fragment->line};
    if (fragment->first_prefix) {
        cut_column_id id = find_copied(planner->plan, planned, fragment->first_prefix, text);
        return id != CUT_NO_COLUMN ? id : cut_planner_add_stand_in(planner, planned->node, name);
    }
    bool is_at_ingest = reader == CUT_KIND_ANNOTATION || reader == CUT_KIND_FILTER;
    const cut_column_ids *columns = is_at_ingest               ? &planned->own
                                    : reader == CUT_KIND_LABEL ? &planned->labelled
                                                               : &planned->visible;
    matches found = match(planner, planned->node, columns, name.text);
    /* A node with `rows` cannot rename its columns, so `card_id` wins over `id` with prefix `card`.
     */
    cut_column_id bare = found.second != CUT_NO_COLUMN && planned->node->shares.name
                             ? find_bare(strcmp, planner->plan, planned->node, columns, text)
                             : CUT_NO_COLUMN;
    if (bare != CUT_NO_COLUMN) found = (matches){bare, CUT_NO_COLUMN};
    bool is_cut = strcasecmp(name.text, "cut_date") == 0;
    if (is_cut && !is_at_ingest) found = (matches){CUT_COLUMN_CUT, found.first};
    if (is_cut && found.first == CUT_NO_COLUMN) {
        cut_planner_object(planner, name.line,
                           "cut_date cannot be read in annotations or filters, which run once, at "
                           "ingest; use post_join_annotations or post_join_filters");
        return cut_planner_add_stand_in(planner, planned->node, name);
    }
    if (found.first == CUT_NO_COLUMN) found.first = find_label(planner, planned->node, name.text);
    return settle(planner, planned->node, columns, name, found);
}
