/* The logical compute graph: the tree of nodes, and every column with its lineage. */
#include "graph/explain/formula.h"
#include "graph/facts/phases.h"

static bool has_stand_in(const cut_planner *planner, const cut_key *key) {
    CUT_EACH(part, key->parts) {
        if (planner->notes.items[*part].is_stand_in) return true;
    }
    return false;
}

static void add_key_part(cut_facts *facts, const cut_node *node, const char *use, int64_t position,
                         cut_column_id id, int line) {
    if (id != CUT_NO_COLUMN)
        CUT_ADD_FACT(facts, "keys", cut_text(node->name), cut_text(use), cut_number(position),
                     cut_number(id), cut_number(line));
}

static void add_key(cut_facts *facts, const cut_node *node, const char *use, const cut_key *key,
                    int line) {
    CUT_EACH(part, key->parts)
        add_key_part(facts, node, use, part - key->parts.items + 1, *part, line);
}

static void add_node(cut_facts *facts, const cut_planner *planner, const cut_planned *planned) {
    const cut_node *node = planned->node;
    const cut_draft_node *draft = planned->draft;
    int line = planned->edge ? planned->edge->line : node->line;
    bool is_role_known = !has_stand_in(planner, &node->key) &&
                         !has_stand_in(planner, &node->above_key) &&
                         !has_stand_in(planner, &node->primary_key);
    CUT_ADD_FACT(facts, "tree", cut_text(node->name),
                 cut_text(node->above ? node->above->name : NULL),
                 cut_text(is_role_known ? cut_role_name(node->role) : NULL),
                 cut_number(node->as_of_event), cut_number(line));
    if (draft->primary_key.count > 0)
        add_key(facts, node, "primary_key", &node->primary_key, draft->primary_key.items[0].line);
    const cut_words *entity = &planner->draft->entity;
    if (!node->above && entity->count > 0)
        add_key(facts, node, "entity", &node->entity, entity->items[0].line);
    if (node->shares.name)
        CUT_ADD_FACT(facts, "shared_rows", cut_text(node->name), cut_text(node->shares.name),
                     cut_number(node->shares.has_versions), cut_number(draft->rows.line));
    add_key(facts, node, "from", &node->above_key, line);
    if (node->above) add_key(facts, node, "to", &node->key, line);
    add_key_part(facts, node, "date_key", 1, cut_node_stored_date(node), draft->date_key.line);
    if (node->date_lookup)
        add_key_part(facts, node, "date_key", 1, node->date_in_lookup,
                     draft->borrowed_date.column.line);
    add_key_part(facts, node, "known_key", 1, node->known_key, draft->known_key.line);
    add_key_part(facts, node, "version_key", 1, node->version_key, draft->version_key.line);
}

static void add_names(cut_facts *facts, const char *table, cut_column_id id, const cut_names *names,
                      cut_name_set set) {
    for (size_t i = 0; i < names->count; i++) {
        if (set & cut_name_bit(i))
            CUT_ADD_FACT(facts, table, cut_number(id), cut_text(names->items[i]));
    }
}

static void add_column(cut_facts *facts, const cut_planner *planner, cut_column_id id,
                       cut_buffer *formula) {
    const cut_plan *plan = planner->plan;
    const cut_plan_column *column = &plan->columns.items[id];
    bool is_restricted = column->readers != CUT_EVERY_NAME;
    formula->size = 0;
    cut_column_describe(plan, column, formula);
    CUT_ADD_FACT(
        facts, "columns", cut_number(id), cut_text(column->node ? column->node->name : NULL),
        cut_text(*column->name ? column->name : NULL), cut_text(cut_column_kind_name(column->kind)),
        cut_text(planner->notes.items[id].is_stand_in ? NULL : cut_type_name(column->type).text),
        cut_text(formula->size > 0 ? cut_buffer_text(formula) : NULL), cut_number(column->is_label),
        cut_number(is_restricted), cut_number(column->line));
    CUT_EACH(input, column->inputs)
        CUT_ADD_FACT(facts, "lineage", cut_number(id), cut_number(*input));
    if (column->copied_label)
        CUT_ADD_FACT(facts, "copied_labels", cut_number(id), cut_number(column->copied_label));
    if (column->known_at)
        CUT_ADD_FACT(facts, "known_times", cut_number(id), cut_number(column->known_at));
    if (column->is_delayed) CUT_ADD_FACT(facts, "delayed_columns", cut_number(id));
    if (column->offset_us > 0)
        CUT_ADD_FACT(facts, "column_offsets", cut_number(id), cut_seconds(column->offset_us));
    add_names(facts, "column_tags", id, &plan->tags, column->tags);
    if (is_restricted) add_names(facts, "column_roles", id, &plan->roles, column->readers);
}

void cut_add_logical_facts(cut_facts *facts, const cut_planner *planner) {
    const cut_plan *plan = planner->plan;
    cut_facts_begin_phase(facts, "logical");
    for (size_t i = 0; i < plan->nodes.count; i++) add_node(facts, planner, &planner->nodes[i]);
    cut_buffer formula = {0};
    for (cut_column_id id = 0; (size_t)id < plan->columns.count; id++) {
        bool is_internal = id != CUT_COLUMN_CUT && id < CUT_FIRST_PLAN_COLUMN;
        if (!is_internal && plan->columns.items[id].kind != CUT_KIND_AGGREGATE)
            add_column(facts, planner, id, &formula);
    }
    cut_buffer_free(&formula);
    CUT_EACH(misfit, planner->misfits)
        CUT_ADD_FACT(facts, "misfits", cut_text(misfit->node->name), cut_number(misfit->line),
                     cut_text(misfit->name), cut_text(misfit->remark));
    CUT_EACH(id, plan->outputs)
        CUT_ADD_FACT(facts, "outputs", cut_number(id - plan->outputs.items + 1), cut_number(*id));
}
