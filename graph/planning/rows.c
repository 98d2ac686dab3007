/* Each node's own rows: their columns, their keys and times, and their filters. */
#include "base/timestamp.h"
#include "graph/planning/planner.h"
#include "graph/sql/function.h"

cut_column_id cut_planner_add_hidden(cut_planner *planner, const cut_node *node, const char *name,
                                     cut_type type) {
    cut_plan_column column = {
        .name = name, .type = type, .kind = CUT_KIND_FIELD, .line = node->line};
    return cut_planner_add_column(planner, node, column);
}

/* Admitting a record puts the connector's time in this field. Its name and its path are those of
 * format 1, since they are part of the node's signature. */
static cut_column_id add_default_version(cut_planner *planner, cut_node *node) {
    cut_field field = {.id =
                           cut_planner_add_hidden(planner, node, "$envelope.ts_ms", CUT_TIMESTAMP),
                       .name = "$envelope.source.ts_ms",
                       .type = CUT_TIMESTAMP,
                       .origin = CUT_FROM_ENVELOPE,
                       .path = "source.ts_ms",
                       .is_optional = true,
                       .unit = CUT_UNIT_MS,
                       .line = node->line};
    CUT_ARENA_PUSH(planner->arena, node->source.fields, field);
    return field.id;
}

static cut_column_id add_item_number(cut_planner *planner, cut_node *node) {
    cut_field field = {.id = cut_planner_add_hidden(planner, node, "$item", CUT_INT),
                       .name = node->source.unnest,
                       .type = CUT_INT,
                       .path = node->source.unnest,
                       .line = node->line};
    CUT_ARENA_PUSH(planner->arena, node->source.fields, field);
    return field.id;
}

cut_column_id cut_planner_find_time(cut_planner *planner, const cut_planned *planned,
                                    cut_word name) {
    if (!name.text) return CUT_NO_COLUMN;
    cut_column_id id = cut_planner_find(planner, planned, &planned->own, name);
    if (cut_expression_is_local_time(planner->plan->columns.items[id].expression))
        cut_planner_object(planner, name.line,
                           "%s is a local time, which cannot be compared with a cut; use the time "
                           "that it was made from",
                           name.text);
    return id;
}

static cut_column_ids find_parts(cut_planner *planner, const cut_planned *planned,
                                 const cut_column_ids *columns, const cut_words *names) {
    cut_column_ids parts = {0};
    CUT_EACH(name, *names) {
        cut_column_id id = cut_planner_find(planner, planned, columns, *name);
        if (cut_ids_hold(&parts, id)) {
            cut_planner_object(planner, name->line, "%s is in this key twice", name->text);
            id = cut_planner_add_stand_in(planner, planned->node, *name);
        }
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
    cut_plan_column column = {.name = name,
                              .type = CUT_STRING,
                              .kind = CUT_KIND_KEY,
                              .line = planned->node->line,
                              .inputs = parts};
    cut_key key = {cut_planner_add_column(planner, planned->node, column), parts};
    CUT_ARENA_PUSH(planner->arena, planned->keys, key);
    return key;
}

/* If `end` has the parts of `key`, brings it to their order, and the edge's other end with it. */
static bool align(cut_column_ids *end, cut_column_ids *other, const cut_key *key) {
    CUT_ASSERT(end->count == other->count);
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

static bool is_cut_to_a_day(const cut_expression *time) {
    if (!time || !time->function || strcmp(time->function->name, "date_trunc") != 0) return false;
    const cut_calendar_unit *unit =
        cut_calendar_unit_find(cut_bytes_of_string(time->arguments[0]->value.string));
    return unit->months > 0 || unit->us >= CUT_DAY_US;
}

/* A date that is read in a zone is that zone's midnight, which no computed day would equal. */
static void check_days_can_match(cut_planner *planner, int line, cut_column_id computed,
                                 cut_column_id read) {
    const cut_plan_column *columns = planner->plan->columns.items;
    const cut_expression *formula = columns[computed].expression;
    const char *zone = columns[read].node->source.timezone;
    if (columns[read].kind == CUT_KIND_FIELD && zone && strcmp(zone, "UTC") != 0 &&
        (cut_expression_is_local_time(formula) || is_cut_to_a_day(formula)))
        cut_planner_object(planner, line,
                           "%s is a day or a clock's time, but %s is an instant that is read in "
                           "%s; make the first an instant, as in date_trunc('day', t at time zone "
                           "z) at time zone z, or "
                           "join on an annotation, %s at time zone '%s'",
                           columns[computed].name, columns[read].name, zone, columns[read].name,
                           zone);
}

static void set_above_key(cut_planner *planner, cut_planned *planned, cut_column_ids from,
                          const cut_column_ids *to) {
    for (size_t i = 0; i < from.count; i++) {
        check_days_can_match(planner, planned->edge->line, from.items[i], to->items[i]);
        check_days_can_match(planner, planned->edge->line, to->items[i], from.items[i]);
    }
    planned->node->above_key =
        make_key(planner, &planner->nodes[planned->node->above->index], from);
}

void cut_plan_above_key(cut_planner *planner, cut_planned *planned, const cut_column_ids *columns,
                        const cut_words *names) {
    const cut_planned *above = &planner->nodes[planned->node->above->index];
    set_above_key(planner, planned, find_parts(planner, above, columns, names),
                  &planned->node->key.parts);
}

static bool are_own_columns(const cut_planner *planner, const cut_planned *planned,
                            const cut_words *names) {
    CUT_EACH(name, *names) {
        if (!cut_planner_has(planner, planned, &planned->own, name->text)) return false;
    }
    return true;
}

/* Stands in for the parts of a key that has yet to be computed, to follow how they are aligned. */
static cut_column_ids list_places(cut_planner *planner, size_t count) {
    cut_column_ids places = {0};
    for (size_t i = 0; i < count; i++) CUT_ARENA_PUSH(planner->arena, places, (cut_column_id)i);
    return places;
}

static void plan_edge(cut_planner *planner, cut_planned *planned) {
    const cut_draft_edge *edge = planned->edge;
    cut_node *node = planned->node;
    cut_planned *above = &planner->nodes[node->above->index];
    const cut_words *names = &edge->from.columns;
    node->has_computed_key = !are_own_columns(planner, above, names);
    cut_column_ids from = node->has_computed_key ? list_places(planner, names->count)
                                                 : find_parts(planner, above, &above->own, names);
    cut_column_ids to = find_parts(planner, planned, &planned->own, &edge->to.columns);
    if (!node->has_computed_key && !align(&from, &to, &above->node->primary_key))
        align(&from, &to, &above->node->entity);
    node->role = edge->reduce                            ? CUT_REDUCED
                 : align(&to, &from, &node->primary_key) ? CUT_LOOKED_UP
                                                         : CUT_EXPANDED;
    node->as_of_event = edge->as_of_event;
    if (node->has_computed_key) {
        CUT_EACH(place, from)
            CUT_ARENA_PUSH(planner->arena, planned->computed_from, names->items[*place]);
    } else {
        set_above_key(planner, planned, from, &to);
    }
    node->key = make_key(planner, planned, to);
}

/* The annotations that are computed from such a column are labels too. */
static void mark_label_columns(cut_planner *planner, const cut_planned *planned) {
    CUT_EACH(name, planned->draft->label_columns) {
        cut_column_id id = cut_planner_find(planner, planned, &planned->own, *name);
        planner->plan->columns.items[id].is_label = true;
    }
    cut_plan_column *columns = planner->plan->columns.items;
    CUT_EACH(id, planned->own) {
        CUT_EACH(input, columns[*id].inputs) columns[*id].is_label |= columns[*input].is_label;
    }
}

/* The parent is planned first, and a copy has the place of its original among the own columns. */
static void mark_copied_labels(cut_planner *planner, const cut_planned *planned) {
    const cut_node *node = planned->node;
    if (node->shares.base != cut_plan_parent(planner->plan) || planned->draft->known_key.text)
        return;
    const cut_column_ids *originals = &planner->nodes[0].own;
    cut_plan_column *columns = planner->plan->columns.items;
    for (size_t i = 0; i < planned->own.count; i++) {
        cut_plan_column *column = &columns[planned->own.items[i]];
        if (i < originals->count && columns[originals->items[i]].is_label && !column->is_delayed)
            column->copied_label = originals->items[i];
        CUT_EACH(input, column->inputs) {
            if (!column->copied_label) column->copied_label = columns[*input].copied_label;
        }
    }
}

static void plan_parent(cut_planner *planner, cut_planned *planned) {
    cut_node *node = planned->node;
    const cut_words *entity = &planner->draft->entity;
    node->entity = entity->count > 0 ? make_key(planner, planned,
                                                find_parts(planner, planned, &planned->own, entity))
                                     : node->key;
    if (!node->holds_events) return;
    node->latest_stream = cut_planner_add_hidden(planner, node, "$latest_stream", CUT_INT);
    node->latest_position = cut_planner_add_hidden(planner, node, "$latest_position", CUT_INT);
}

static void plan_columns(cut_planner *planner, cut_planned *planned) {
    cut_node *node = planned->node;
    const cut_draft_node *draft = planned->draft;
    CUT_EACH(field, node->source.fields) {
        cut_plan_column column = {
            .name = cut_planner_full_name(planner, node, &(cut_fragment){.name = field->name}),
            .type = field->type,
            .kind = CUT_KIND_FIELD,
            .line = field->line,
            .tags = field->tags};
        field->id = cut_planner_add_column(planner, node, column);
        CUT_ARENA_PUSH(planner->arena, planned->own, field->id);
    }
    cut_planner_annotate(planner, planned, CUT_KIND_ANNOTATION, &draft->annotations,
                         &node->annotations);
    if (!node->above) mark_label_columns(planner, planned);
    node->date_key = cut_planner_find_time(planner, planned, draft->date_key);
    node->known_key = cut_planner_find_time(planner, planned, draft->known_key);
    node->version_key = cut_planner_find_time(planner, planned, draft->version_key);
    cut_plan_delayed_columns(planner, planned);
    if (node->above) mark_copied_labels(planner, planned);
    node->has_default_version = node->source.debezium && !draft->version_key.text;
    if (node->has_default_version) node->version_key = add_default_version(planner, node);
    if (node->source.unnest) node->item_number = add_item_number(planner, node);
    node->effective_time =
        node->source.debezium
            ? cut_planner_add_hidden(planner, node, "$effective_time", CUT_TIMESTAMP)
            : node->version_key;
    node->primary_key = node->key = make_key(
        planner, planned, find_parts(planner, planned, &planned->own, &draft->primary_key));
    node->above_key.id = CUT_NO_COLUMN;
}

static void list_key_inputs(cut_planner *planner, cut_node *node) {
    cut_column_ids *found = &node->key_inputs;
    cut_ids_add(found, node->key.id, planner->arena);
    for (size_t i = 0; i < found->count; i++) {
        const cut_column_ids *inputs = &planner->plan->columns.items[found->items[i]].inputs;
        CUT_EACH(input, *inputs) cut_ids_add(found, *input, planner->arena);
    }
}

static void plan_node(cut_planner *planner, cut_planned *planned) {
    cut_node *node = planned->node;
    cut_filter_list deleted = {0};
    plan_columns(planner, planned);
    (planned->edge ? plan_edge : plan_parent)(planner, planned);
    cut_planner_filter(planner, planned, CUT_KIND_FILTER, &planned->draft->filters, &node->filters);
    cut_planner_filter(planner, planned, CUT_KIND_FILTER, &planned->draft->deleted, &deleted);
    node->deleted = deleted.count > 0 ? deleted.items[0] : NULL;
    cut_plan_delayed_filters(planner, planned);
    list_key_inputs(planner, node);
}

/* An event parent keeps one row for each event, so its sharers need no versions. */
static void follow_base(cut_planner *planner, cut_node *node) {
    const cut_node *base = node->shares.base;
    if (!base) return;
    node->shares.has_versions = cut_node_replaces(base) && !base->holds_events;
    node->shares.ranks_by_known = cut_node_ranks_by_known(base);
    node->shares.drops_repeats = cut_node_drops_repeats(base);
    if (cut_node_replaces(node) && !cut_node_replaces(base) && base->delayed_filters.count > 0)
        cut_planner_object(planner, node->line,
                           "%s is a lookup, so it cannot take the rows of %s, which a filter on a "
                           "column with known_at decides anew at each cut; give it a source",
                           node->name, base->name);
}

void cut_plan_rows(cut_planner *planner) {
    CUT_EACH(node, planner->plan->nodes) plan_node(planner, &planner->nodes[(*node)->index]);
    CUT_EACH(node, planner->plan->nodes) follow_base(planner, *node);
    CUT_EACH(node, planner->plan->nodes)
        cut_plan_borrowed_date(planner, &planner->nodes[(*node)->index]);
}
