#include "graph/planning/planner.h"

/* An envelope's own time orders the versions, unless the node names a column for that. */
static cut_column_id add_envelope_version(cut_planner *planner, cut_node *node) {
    const char *name = "$envelope.source.ts_ms";
    cut_field field = {.id = cut_planner_add_column(planner, node, name, CUT_TIMESTAMP),
                       .name = name,
                       .type = CUT_TIMESTAMP,
                       .origin = CUT_FROM_ENVELOPE,
                       .path = "source.ts_ms",
                       .unit = CUT_UNIT_MS,
                       .line = node->line};
    CUT_ARENA_PUSH(planner->arena, node->source.fields, field);
    return field.id;
}

static cut_column_id find_time(cut_planner *planner, const cut_planned *planned, cut_word name,
                               const char *key) {
    cut_column_id id =
        name.text ? cut_planner_find(planner, planned, &planned->own, name) : CUT_NO_COLUMN;
    if (id != CUT_NO_COLUMN && cut_plan_type(planner->plan, id) != CUT_TIMESTAMP) {
        cut_fault(&planner->faults, name.line,
                  "%s must be a timestamp, but %s is of type %s; for numbers, declare it as "
                  "{type: timestamp, unit: ms}",
                  key, name.text, cut_type_name(cut_plan_type(planner->plan, id)));
    }
    return id;
}

static cut_column_ids find_parts(cut_planner *planner, const cut_planned *planned,
                                 const cut_words *names) {
    cut_column_ids parts = {0};
    CUT_EACH(name, *names) {
        cut_column_id id = cut_planner_find(planner, planned, &planned->own, *name);
        if (id == CUT_NO_COLUMN) break;
        cut_type type = cut_plan_type(planner->plan, id);
        if (type != CUT_INT && type != CUT_STRING) {
            cut_fault(&planner->faults, name->line,
                      "a key must be an int or a string, but %s is of type %s", name->text,
                      cut_type_name(type));
        }
        if (cut_ids_hold(&parts, id))
            cut_fault(&planner->faults, name->line, "%s is in this key twice", name->text);
        CUT_ARENA_PUSH(planner->arena, parts, id);
    }
    return parts;
}

static cut_key make_key(cut_planner *planner, cut_planned *planned, cut_column_ids parts) {
    if (parts.count < 2) return (cut_key){parts.count ? parts.items[0] : CUT_NO_COLUMN, parts};
    CUT_EACH(known, planned->keys) {
        if (known->parts.count == parts.count &&
            memcmp(known->parts.items, parts.items, parts.count * sizeof *parts.items) == 0) {
            return *known;
        }
    }
    const char *name = cut_plan_name(planner->plan, parts.items[0]);
    for (size_t i = 1; i < parts.count; i++)
        name = cut_arena_printf(planner->arena, "%s|%s", name,
                                cut_plan_name(planner->plan, parts.items[i]));
    cut_key key = {cut_planner_add_column(planner, planned->node, name, CUT_STRING), parts};
    CUT_ARENA_PUSH(planner->arena, planned->keys, key);
    return key;
}

/* If `end` has the parts of `key`, brings it to their order, and the edge's other end with it. */
static bool align(cut_column_ids *end, cut_column_ids *other, const cut_key *key) {
    if (end->count != key->parts.count) return false;
    CUT_EACH(part, key->parts) {
        if (!cut_ids_hold(end, *part)) return false;
    }
    for (size_t i = 0; i < end->count; i++) {
        size_t at = i;
        while (end->items[at] != key->parts.items[i]) at++;
        cut_column_id moved = other->items[at];
        other->items[at] = other->items[i];
        other->items[i] = moved;
        end->items[at] = end->items[i];
        end->items[i] = key->parts.items[i];
    }
    return true;
}

static bool plan_edge(cut_planner *planner, cut_planned *planned) {
    const cut_draft_edge *edge = planned->edge;
    cut_node *node = planned->node;
    cut_planned *above = &planner->nodes[node->above->index];
    cut_column_ids from = find_parts(planner, above, &edge->from.columns);
    cut_column_ids to = find_parts(planner, planned, &edge->to.columns);
    if (planner->faults.failed) return false;
    for (size_t i = 0; i < from.count; i++) {
        cut_type from_type = cut_plan_type(planner->plan, from.items[i]);
        cut_type to_type = cut_plan_type(planner->plan, to.items[i]);
        if (from_type == to_type) continue;
        return cut_fault(&planner->faults, edge->line,
                         "%s.%s is of type %s but %s.%s is of type %s; declare both ends of an "
                         "edge with one type",
                         edge->from.node, edge->from.columns.items[i].text,
                         cut_type_name(from_type), edge->to.node, edge->to.columns.items[i].text,
                         cut_type_name(to_type));
    }
    align(&from, &to, &above->node->primary_key);
    node->role = edge->reduce                            ? CUT_REDUCED
                 : align(&to, &from, &node->primary_key) ? CUT_LOOKED_UP
                                                         : CUT_EXPANDED;
    node->as_of_event = edge->as_of_event;
    node->above_key = make_key(planner, above, from);
    node->key = make_key(planner, planned, to);
    return true;
}

static const char *why_not_as_of(const cut_node *node) {
    if (node->role != CUT_LOOKED_UP)
        return "needs a lookup: `reduce: false`, with the node's primary_key as `to`";
    if (node->above->date_key == CUT_NO_COLUMN) return "needs a date_key on the node above";
    if (cut_node_clock(node) == CUT_NO_COLUMN)
        return "needs a date_key on the node that is looked up";
    return node->below.count > 0 ? "cannot lead to a node that has others below it" : NULL;
}

static bool check_role(cut_planner *planner, const cut_planned *planned) {
    const cut_node *node = planned->node;
    const cut_draft_node *draft = planned->draft;
    cut_faults *faults = &planner->faults;
    if (cut_node_replaces(node) && node->primary_key.id == CUT_NO_COLUMN) {
        return cut_fault(faults, node->line, "%s needs a primary_key, since it %s", node->name,
                         node->above ? "has versions" : "is the parent");
    }
    if (planned->edge && node->as_of_event && why_not_as_of(node))
        return cut_fault(faults, planned->edge->line, "`as_of: event` %s", why_not_as_of(node));
    if (draft->known_key.text && (node->role == CUT_PARENT || node->role == CUT_LOOKED_UP)) {
        return cut_fault(faults, draft->known_key.line,
                         "known_key is for reduced and expanded nodes; on a parent or a "
                         "lookup, make that column the version_key");
    }
    if (draft->deleted.count > 0 && !cut_node_replaces(node)) {
        return cut_fault(faults, draft->deleted.items[0].line,
                         "`deleted` needs a version_key, which says when the row went");
    }
    if (draft->deleted.count > 1)
        return cut_fault(faults, draft->deleted.items[1].line,
                         "`deleted` takes one condition; join them with `or`");
    if (draft->reduce.count > 0 && node->role != CUT_REDUCED) {
        return cut_fault(faults, draft->reduce.items[0].line,
                         "%s is not reduced, since %s; remove its `reduce`", node->name,
                         node->above ? "its edge says `reduce: false`" : "it is the parent");
    }
    bool has_only_key = planned->own.count == node->key.parts.count &&
                        node->annotations.count + draft->filters.count + draft->deleted.count == 0;
    if (cut_node_has_source(node) || (has_only_key && !node->source.debezium)) return true;
    return cut_fault(faults, node->line,
                     "%s has no source, so it can have only the columns of its primary_key, and no "
                     "annotations or filters",
                     node->name);
}

static void list_stored(cut_planner *planner, cut_node *node) {
    cut_column_ids *stored = &node->stored;
    CUT_EACH(field, node->source.fields) CUT_ARENA_PUSH(planner->arena, *stored, field->id);
    CUT_EACH(annotation, node->annotations) CUT_ARENA_PUSH(planner->arena, *stored, annotation->id);
    cut_ids_add(stored, node->key.id, planner->arena);
    cut_ids_add(stored, cut_node_stored_key(node)->id, planner->arena);
    cut_ids_add(stored, CUT_COLUMN_STREAM, planner->arena);
    cut_ids_add(stored, CUT_COLUMN_POSITION, planner->arena);
    if (!cut_node_replaces(node)) return;
    cut_ids_add(stored, CUT_COLUMN_GONE, planner->arena);
    cut_ids_add(stored, CUT_COLUMN_DELETES, planner->arena);
}

static bool plan_columns(cut_planner *planner, cut_planned *planned) {
    cut_node *node = planned->node;
    const cut_draft_node *draft = planned->draft;
    CUT_EACH(field, node->source.fields) {
        const char *name =
            cut_planner_full_name(planner, node, &(cut_fragment){.name = field->name});
        field->id = cut_planner_add_column(planner, node, name, field->type);
        CUT_ARENA_PUSH(planner->arena, planned->own, field->id);
    }
    if (!cut_planner_annotate(planner, planned, CUT_AT_INGEST, &draft->annotations,
                              &node->annotations))
        return false;
    node->date_key = find_time(planner, planned, draft->date_key, "date_key");
    node->known_key = find_time(planner, planned, draft->known_key, "known_key");
    node->version_key = find_time(planner, planned, draft->version_key, "version_key");
    if (node->source.debezium && !draft->version_key.text)
        node->version_key = add_envelope_version(planner, node);
    node->primary_key = node->key =
        make_key(planner, planned, find_parts(planner, planned, &draft->primary_key));
    node->above_key.id = CUT_NO_COLUMN;
    return !planner->faults.failed;
}

static bool plan_node(cut_planner *planner, cut_planned *planned) {
    cut_node *node = planned->node;
    cut_filter_list deleted = {0};
    if (!plan_columns(planner, planned) || (planned->edge && !plan_edge(planner, planned)) ||
        !check_role(planner, planned) ||
        !cut_planner_filter(planner, planned, CUT_AT_INGEST, &planned->draft->filters,
                            &node->filters) ||
        !cut_planner_filter(planner, planned, CUT_AT_INGEST, &planned->draft->deleted, &deleted)) {
        return false;
    }
    node->deleted = deleted.count > 0 ? deleted.items[0] : NULL;
    list_stored(planner, node);
    cut_sign_node(node);
    return true;
}

bool cut_plan_rows(cut_planner *planner) {
    for (size_t i = 0; i < planner->plan->nodes.count; i++) {
        if (!plan_node(planner, &planner->nodes[i])) return false;
    }
    const cut_node *parent = cut_plan_parent(planner->plan);
    bool has_entities = cut_node_has_source(parent);
    CUT_EACH(child, parent->below) has_entities = has_entities || cut_node_names_entities(*child);
    return has_entities || cut_fault(&planner->faults, parent->line,
                                     "%s has no source, so it needs a node that is reduced "
                                     "or expanded below it by its whole primary_key",
                                     parent->name);
}
