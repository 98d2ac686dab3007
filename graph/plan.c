#include "graph/plan.h"

#include "base/key_text.h"
#include "base/number_text.h"

void cut_plan_free(cut_plan *plan) {
    if (plan) cut_arena_free(&plan->arena);
    free(plan);
}

cut_status cut_plan_cut_zone(const cut_plan *plan, const char **zone, cut_error *err) {
    *zone = plan->cut_zone;
    if (!plan->zone_conflict) return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_REQUEST,
                    "a time with no offset could be in either of two zones, since %s; write its "
                    "offset, as in 2025-01-01T00:00:00Z, or give the graph a `timezone`",
                    plan->zone_conflict);
}

int64_t cut_node_lookback_us(const cut_plan *plan, const cut_node *node) {
    int64_t longest_us = plan->compute_period.us;
    CUT_EACH(other, plan->nodes) {
        if (longest_us == 0 || cut_node_base(*other) != cut_node_base(node)) continue;
        CUT_EACH(aggregate, (*other)->features.aggregates)
            longest_us = CUT_MAX(longest_us, cut_window_frame_reach_us(&aggregate->frame));
    }
    return longest_us;
}

const char *cut_role_name(cut_role role) {
    static const char *const names[] = {"parent", "reduced", "looked up", "expanded"};
    return names[role];
}

const char *cut_column_kind_name(cut_column_kind kind) {
    static const char *const names[] = {
        "system",           "field",     "key",     "annotation", "filter", "post-join annotation",
        "post-join filter", "aggregate", "feature", "label"};
    return names[kind];
}

const cut_node *cut_node_label_clock(const cut_node *node) {
    while (node->above && node->date_key == CUT_NO_COLUMN) node = node->above;
    return node->above ? node : NULL;
}

const char *cut_node_why_whole(const cut_node *node) {
    if (node->is_on_every_worker) return "each worker of a group has all of an event graph";
    if (node->shares.name) return "it shares the rows of a node that is kept whole";
    if (node->sharers.count > 0) return "other nodes share its rows, under other keys";
    if (!node->above && cut_node_is_keyed_by_entity(node)) return NULL;
    if (!node->above) return "a later record may move an event to another entity";
    if (node->role == CUT_LOOKED_UP) return "it is a lookup, whose rows any entity may need";
    if (node->above->above) return "its records do not carry the parent's key";
    if (!cut_node_is_keyed_by_entity(node))
        return cut_node_is_keyed_by_entity(node->above)
                   ? "it is not joined on the parent's whole key"
                   : "it is not joined on the graph's entity";
    if (node->date_lookup) return "its watermark comes from the lookups of all of its rows";
    return cut_node_replaces(node) ? "a later version may move a row to another entity" : NULL;
}

cut_route_kind cut_source_route(const cut_plan *plan, const cut_node *node, size_t address) {
    if (cut_node_why_whole(node)) return CUT_ROUTE_COPIED;
    const char *uri = node->source.addresses.items[address].uri;
    /* A change stream's truncate concerns every shard, whichever partition it is in. */
    if (node->source.debezium || address + 1 < node->source.addresses.count ||
        strncmp(uri, "kafka://", strlen("kafka://")) != 0)
        return CUT_ROUTE_SIFTED;
    CUT_EACH(keyed, plan->group.keyed_nodes) {
        if (strcmp(keyed->name, node->name) == 0) return CUT_ROUTE_IN_PLACE;
    }
    return CUT_ROUTE_REPARTITIONED;
}

void cut_key_add_column(const cut_key *key, cut_batch *rows, cut_arena *arena) {
    if (cut_batch_find(rows, key->id)) return;
    cut_batch parts = cut_batch_project(rows, key->parts.items, key->parts.count, arena);
    cut_batch_put(rows, cut_key_text_join(&parts, key->id, arena), arena);
}

static cut_batch empty_parts(const cut_plan *plan, const cut_key *key, size_t rows,
                             cut_arena *arena) {
    cut_batch parts = {.rows = rows};
    CUT_EACH(id, key->parts)
        cut_batch_put(&parts,
                      cut_column_repeat(arena, *id, cut_plan_type(plan, *id), (cut_cell){0}, rows),
                      arena);
    return parts;
}

void cut_key_add_parts(const cut_plan *plan, const cut_key *key, cut_batch *rows,
                       cut_arena *arena) {
    if (key->parts.count < 2) return;
    cut_column texts = *cut_batch_column(rows, key->id);
    cut_batch parts = empty_parts(plan, key, rows->rows, arena);
    for (size_t row = 0; row < rows->rows; row++) {
        CUT_ASSERT(cut_is_null(&texts, row) ||
                   cut_key_text_split(texts.cells[row].string, &parts, row, NULL, arena));
    }
    for (size_t i = 0; i < parts.width; i++) {
        parts.columns[i].nulls = texts.nulls;
        cut_batch_put(rows, parts.columns[i], arena);
    }
}

const char *cut_key_zone(const cut_plan *plan, const cut_key *key) {
    CUT_EACH(part, key->parts) {
        const cut_plan_column *column = &plan->columns.items[*part];
        if (column->type == CUT_TIMESTAMP && column->kind == CUT_KIND_FIELD)
            return column->node->source.timezone;
    }
    return NULL;
}

static cut_status parse_key_in(cut_zone *zone, const cut_plan *plan, const cut_key *key,
                               cut_bytes text, cut_arena *arena, cut_cell *out, cut_error *err) {
    const char *name = cut_plan_name(plan, key->id);
    if (cut_plan_type(plan, key->id) == CUT_TIMESTAMP) {
        if (cut_timestamp_parse(text.bytes, text.size, zone, &out->integer)) return CUT_OK;
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "the key %s is not a timestamp such as 2025-01-31, which %s is",
                        cut_quote(text).text, name);
    }
    if (cut_plan_type(plan, key->id) == CUT_INT) {
        if (cut_value_parse(CUT_INT, text, out) &&
            !cut_int_text_is_rounded(text.bytes, text.size, out->integer))
            return CUT_OK;
        return CUT_FAIL(err, CUT_BAD_REQUEST, "the key %s is not an int, which %s is",
                        cut_quote(text).text, name);
    }
    if (!cut_bytes_are_utf8(text))
        return CUT_FAIL(err, CUT_BAD_REQUEST, "the key %s is not UTF-8", cut_quote(text).text);
    out->string = cut_string_new(arena, text.bytes, text.size);
    if (key->parts.count == 1) return CUT_OK;
    cut_batch parts = empty_parts(plan, key, 1, arena);
    if (!cut_key_text_split(out->string, &parts, 0, zone, arena)) {
        return CUT_FAIL(
            err, CUT_BAD_REQUEST,
            "the key %s does not fit %s; write each part, in its type, with | between them",
            cut_quote(text).text, name);
    }
    *out = cut_key_text_join(&parts, key->id, arena).cells[0];
    return CUT_OK;
}

cut_status cut_key_parse(const cut_plan *plan, const cut_key *key, cut_bytes text, cut_arena *arena,
                         cut_cell *out, cut_error *err) {
    const char *zone_name = cut_key_zone(plan, key);
    cut_zone *zone = NULL;
    cut_status status = zone_name ? cut_zone_open(zone_name, &zone, err) : CUT_OK;
    if (status == CUT_OK) status = parse_key_in(zone, plan, key, text, arena, out, err);
    cut_zone_free(zone);
    return status;
}

bool cut_node_multiplies(const cut_node *node) {
    if (node->role != CUT_LOOKED_UP) return node->role == CUT_EXPANDED;
    CUT_EACH(child, node->below) {
        if (cut_node_multiplies(*child)) return true;
    }
    return false;
}

static bool has_labels_dated_elsewhere(const cut_node *node, const cut_node *top) {
    if (node->labels.outputs.count > 0 && cut_node_label_clock(node) != top) return true;
    CUT_EACH(child, node->below) {
        if (has_labels_dated_elsewhere(*child, top)) return true;
    }
    return false;
}

bool cut_node_leads_to_labels(const cut_node *node) {
    return node->above && has_labels_dated_elsewhere(node, node);
}

const cut_node *cut_plan_find(const cut_plan *plan, const char *name) {
    CUT_EACH(node, plan->nodes) {
        if (strcmp((*node)->name, name) == 0) return *node;
    }
    return NULL;
}

const cut_node *cut_node_child_towards(const cut_node *node, const cut_node *lower) {
    while (lower && lower->above != node) lower = lower->above;
    return lower;
}

bool cut_node_can_be_joined(const cut_node *node, const bool *is_left) {
    CUT_EACH(earlier, node->joined_after) {
        if (is_left[(*earlier)->index]) return false;
    }
    return true;
}

const cut_node *cut_node_next_join(const cut_node *node, cut_column_id order, const bool *is_left) {
    const cut_node *best = NULL;
    int best_rank = 3;
    CUT_EACH(child, node->below) {
        int rank = cut_node_multiplies(*child) ? 2 : (*child)->above_key.id != order;
        if (!is_left[(*child)->index] || rank >= best_rank ||
            !cut_node_can_be_joined(*child, is_left))
            continue;
        best = *child;
        best_rank = rank;
    }
    return best;
}

bool cut_key_is_delayed(const cut_plan *plan, const cut_key *key) {
    CUT_EACH(part, key->parts) {
        if (plan->columns.items[*part].is_delayed) return true;
    }
    return false;
}

void cut_plan_mark_inputs(const cut_plan *plan, bool *is_marked) {
    for (size_t id = plan->columns.count; id-- > 0;) {
        if (!is_marked[id]) continue;
        CUT_EACH(input, plan->columns.items[id].inputs) is_marked[*input] = true;
    }
}
