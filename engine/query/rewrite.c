#include "engine/query/rewrite.h"

#define ENTITY_PREFIX "query__"
#define CHANGED "changed__"

static bool is_under(const cut_plan *plan, const char *name, const cut_node *top) {
    CUT_EACH(node, plan->nodes) {
        for (const cut_node *step = *node; step && strcmp((*node)->name, name) == 0;
             step = step->above) {
            if (step == top) return true;
        }
    }
    return false;
}

const char *cut_isolated_key_name(size_t part, cut_arena *arena) {
    return cut_arena_printf(arena, ENTITY_PREFIX "_key%zu", part);
}

static void add_parent(cut_draft *draft, const cut_plan *stored, const cut_node *node) {
    cut_arena *arena = &draft->settings.arena;
    cut_draft_node parent = {
        .name = {"(the entities)", 0}, .prefix = {ENTITY_PREFIX, 0}, .readers = CUT_EVERY_NAME};
    cut_draft_edge edge = {.from.node = parent.name.text,
                           .to.node = cut_arena_printf(arena, "%s", node->name),
                           .reduce = true};
    for (size_t i = 0; i < node->key.parts.count; i++) {
        cut_column_id id = node->key.parts.items[i];
        const char *name = cut_isolated_key_name(i, arena) + strlen(ENTITY_PREFIX "_");
        CUT_ARENA_PUSH(arena, parent.source.fields,
                       (cut_field){.name = name, .path = name, .type = cut_plan_type(stored, id)});
        CUT_ARENA_PUSH(arena, parent.primary_key, (cut_word){name, 0});
        CUT_ARENA_PUSH(
            arena, edge.to.columns,
            (cut_word){
                cut_arena_printf(arena, "%s", cut_plan_name(stored, id) + strlen(node->prefix) + 1),
                0});
    }
    edge.from.columns = parent.primary_key;
    draft->parent = parent.name;
    CUT_ARENA_PUSH(arena, draft->nodes, parent);
    CUT_ARENA_PUSH(arena, draft->edges, edge);
}

/* The node that shares its rows may stay, and its base go. */
static void keep_what_base_decides(cut_draft_node *kept, const cut_node *stored) {
    if (!stored->shares.name) return;
    kept->readers = stored->readers;
    kept->shares.has_versions = stored->shares.has_versions;
    kept->shares.ranks_by_known = stored->shares.ranks_by_known;
    kept->shares.drops_repeats = stored->shares.drops_repeats;
}

cut_draft_node *cut_draft_isolate(cut_draft *draft, const cut_plan *stored, const cut_node *node) {
    size_t count = 0;
    draft->grain = (cut_word){0};
    draft->entity = (cut_words){0};
    CUT_EACH(kept, draft->nodes) {
        kept->labels.count = 0;
        keep_what_base_decides(kept, cut_plan_find(stored, kept->name.text));
        if (is_under(stored, kept->name.text, node)) draft->nodes.items[count++] = *kept;
    }
    draft->nodes.count = count;
    count = 0;
    CUT_EACH(edge, draft->edges) {
        if (is_under(stored, edge->from.node, node)) draft->edges.items[count++] = *edge;
    }
    draft->edges.count = count;
    add_parent(draft, stored, node);
    cut_error unused;
    cut_draft_node *isolated = cut_draft_find(draft, node->name, &unused);
    isolated->has_reduce = true;
    isolated->reduce = (cut_fragments){0};
    return isolated;
}

static const cut_syntax *later_of(const cut_syntax *a, const cut_syntax *b, cut_arena *arena) {
    return a && b ? cut_syntax_call(arena, "greatest", a, b, NULL) : a ? a : b;
}

static const cut_syntax *own_moment(const cut_node *node, cut_arena *arena) {
    const cut_column_id times[] = {node->date_key, node->effective_time, node->known_key,
                                   node->delayed.count > 0 ? node->revealed_at : CUT_NO_COLUMN};
    const cut_syntax *latest = NULL;
    for (size_t i = 0; i < CUT_COUNT_OF(times); i++) {
        if (times[i] == CUT_NO_COLUMN) continue;
        cut_syntax *column = cut_syntax_column(arena, "its time");
        column->column = times[i];
        latest = later_of(latest, column, arena);
    }
    return latest;
}

/* A row that a lookup dates counts only once that lookup's record does. */
const cut_syntax *cut_syntax_moment(const cut_node *node, cut_arena *arena) {
    const cut_syntax *latest = own_moment(node, arena);
    for (const cut_node *step = node->date_lookup; step && step != node; step = step->above)
        latest = later_of(latest, own_moment(step, arena), arena);
    return latest;
}

/* The latest moment of one of a node's rows, or of any below it. A lookup's rows are not the
 * entity's own. */
static const cut_syntax *latest_moment(cut_draft *draft, const cut_node *node,
                                       cut_audience audience) {
    cut_arena *arena = &draft->settings.arena;
    const cut_syntax *latest = cut_syntax_moment(node, arena);
    CUT_EACH(child, node->below) {
        if ((*child)->role == CUT_LOOKED_UP || !cut_sees_node(audience, *child)) continue;
        const cut_syntax *below = latest_moment(draft, *child, audience);
        if (!below) continue;
        cut_error unused;
        cut_draft_node *edited = cut_draft_find(draft, (*child)->name, &unused);
        bool is_reduced = (*child)->role == CUT_REDUCED;
        cut_fragments *list = is_reduced ? &edited->reduce : &edited->post_join_annotations;
        CUT_ARENA_PUSH(
            arena, *list,
            (cut_fragment){.value = is_reduced ? cut_syntax_call(arena, "max", below, NULL, NULL)
                                               : below,
                           .name = CHANGED});
        const char *name = cut_arena_printf(arena, "%s_" CHANGED, (*child)->prefix);
        CUT_ARENA_PUSH(arena, cut_draft_find(draft, node->name, &unused)->exclude,
                       (cut_word){name, 0});
        latest = later_of(latest, cut_syntax_column(arena, name), arena);
    }
    return latest;
}

bool cut_draft_keep_changed(cut_draft *draft, const cut_plan *plan, cut_audience audience,
                            int64_t since_us) {
    cut_arena *arena = &draft->settings.arena;
    const cut_syntax *latest = latest_moment(draft, cut_plan_parent(plan), audience);
    if (!latest) return false;
    cut_error unused;
    cut_draft_node *parent = cut_draft_find(draft, draft->parent.text, &unused);
    const cut_syntax *since =
        cut_syntax_literal(arena, CUT_TIMESTAMP, (cut_cell){.integer = since_us});
    CUT_ARENA_PUSH(arena, parent->post_join_filters,
                   (cut_fragment){.value = cut_syntax_call(arena, ">=", latest, since, NULL)});
    return true;
}
