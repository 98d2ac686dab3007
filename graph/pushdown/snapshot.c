/* Walks the tree: each node's rows at every cut, what is joined to them, and the labels.
 *
 * All cuts are computed at once, so every row has its cut, and every join is on the cut too. With a
 * slice or a spine, a node is read only under the cuts and keys that the rows above it ask for. */
#include "graph/pushdown/writer.h"

const char *const cut_dialect_names[] = {"duckdb",    "postgres",   "redshift",
                                         "snowflake", "databricks", NULL};
static const cut_dialect_rules *const all_rules[] = {&cut_duckdb_rules, &cut_postgres_rules,
                                                     &cut_redshift_rules, &cut_snowflake_rules,
                                                     &cut_databricks_rules};

/* The keys that one child of a parent with no source has at each cut. */
static const char *select_named_keys(cut_sql_writer *at, const cut_node *child, const char *asked) {
    const cut_key *key = &child->above->key;
    bool is_plain = !child->date_lookup && child->delayed_filters.count == 0;
    cut_sql_select select = {.from = is_plain ? asked : cut_sql_earlier_rows(at, child, asked),
                             .is_distinct = true};
    const char *cut = cut_sql_cut_of(at, select.from);
    CUT_ARENA_PUSH(at->arena, select.columns, cut);
    for (size_t i = 0; i < key->parts.count; i++) {
        const char *part = cut_sql_name(at, child->key.parts.items[i]);
        cut_sql_add_column(at, &select, part, cut_sql_name(at, key->parts.items[i]));
        CUT_SQL_ADD(at, select.conditions, "%s is not null", part);
    }
    cut_texts conditions = is_plain ? cut_sql_standing(at, child, asked) : (cut_texts){0};
    int64_t retention_us = child->source.retention.us;
    if (retention_us > 0)
        CUT_ARENA_PUSH(
            at->arena, *(is_plain ? &conditions : &select.conditions),
            cut_sql_strictly_after(at, cut_sql_name(at, child->date_key), cut, -retention_us));
    if (is_plain)
        cut_sql_add_join(at, &select, "join", cut_sql_records_of(at, child)->step, &conditions);
    return cut_sql_select_text(at, &select);
}

/* The entities of a parent with no source. */
static const char *write_named_keys(cut_sql_writer *at, const cut_node *parent, const char *pairs) {
    cut_texts selects = {0};
    CUT_EACH(child, parent->below) {
        if (cut_node_names_entities(*child) && cut_sees_node(at->request->audience, *child))
            CUT_ARENA_PUSH(at->arena, selects,
                           select_named_keys(at, *child, pairs ? pairs : at->cuts));
    }
    at->node = parent;
    at->line = parent->line;
    at->construct = "a parent with no source";
    if (selects.count == 0)
        cut_sql_refuse(at, "this role may read no node that names its entities");
    return cut_sql_step_of_text(at, parent, "at_cut", "as",
                                cut_sql_join(at, &selects, "\n    union\n    "));
}

/* The columns that tell apart the copies that expansions, at or below a node, make of one row. */
static void add_copy_order(cut_sql_writer *at, const cut_node *node, bool is_below,
                           cut_texts *order) {
    if (is_below && node->role == CUT_EXPANDED) cut_sql_add_order(at, node, order);
    CUT_EACH(child, node->below) {
        if (at->request->wanted_nodes[(*child)->index] && cut_node_multiplies(*child))
            add_copy_order(at, *child, true, order);
    }
}

static bool comes_through(const cut_plan_column *column, const cut_node *node) {
    bool is_own = column->kind == CUT_KIND_FIELD || column->kind == CUT_KIND_ANNOTATION ||
                  column->kind == CUT_KIND_POST_JOIN_ANNOTATION;
    if (!is_own && column->kind != CUT_KIND_FEATURE) return false;
    const cut_node *holder = is_own ? column->node : column->node->above;
    while (holder != node && holder->above && holder->role != CUT_REDUCED) holder = holder->above;
    return holder == node;
}

static void add_brought(cut_sql_writer *at, const cut_node *node, const char *step,
                        cut_sql_select *select) {
    cut_texts names = {0};
    for (cut_column_id id = 0; (size_t)id < at->plan->columns.count; id++) {
        if (at->request->wanted_columns[id] && comes_through(&at->plan->columns.items[id], node))
            CUT_ARENA_PUSH(at->arena, names, cut_sql_name(at, id));
    }
    add_copy_order(at, node, true, &names);
    CUT_EACH(name, names) CUT_SQL_ADD(at, select->columns, "%s.%s", step, *name);
}

static void add_left_join(cut_sql_writer *at, cut_sql_select *select, const cut_node *node,
                          const char *step) {
    cut_texts conditions = {0};
    CUT_SQL_ADD(at, conditions, "%s = %s", cut_sql_cut_of(at, step), cut_sql_cut_of(at, "own"));
    cut_sql_add_match(at, node, step, "own", &conditions);
    if (node->as_of_event) {
        const char *event = cut_sql_name(at, node->above->date_key);
        const char *replaced = cut_sql_records_of(at, node)->replaced;
        if (node->version_key != CUT_NO_COLUMN)
            CUT_SQL_ADD(at, conditions, "%s <= %s", cut_sql_name(at, node->version_key), event);
        if (node->date_key != CUT_NO_COLUMN)
            CUT_SQL_ADD(at, conditions, "%s <= %s", cut_sql_name(at, node->date_key), event);
        if (node->known_key != CUT_NO_COLUMN)
            CUT_SQL_ADD(at, conditions, "%s <= %s", cut_sql_name(at, node->known_key), event);
        CUT_SQL_ADD(at, conditions, "(%s is null or %s > %s)", replaced, replaced, event);
    }
    cut_sql_add_join(at, select, "left join", step, &conditions);
}

static void check_way_to_labels(cut_sql_writer *at, const cut_node *node, const cut_node *top) {
    at->node = node;
    at->line = node->line;
    at->construct = NULL;
    if (cut_key_is_delayed(at->plan, &top->above_key))
        at->construct = "a label below a key of the parent that known_at may hide";
    for (; node->above; node = node->above) {
        for (const cut_node *step = node->date_lookup; step && step != node; step = step->above) {
            if (step->known_key != CUT_NO_COLUMN)
                at->construct = "a label that is dated through a lookup with a known_key";
        }
    }
    if (at->construct) cut_sql_refuse(at, "export from a store");
}

static void join_labels(cut_sql_writer *at, const cut_node *node, const char *entities,
                        cut_sql_select *joined) {
    bool is_wanted = false;
    CUT_EACH(label, node->labels.outputs) is_wanted |= at->request->wanted_columns[label->id];
    if (!is_wanted) return;
    const cut_node *top = node;
    while (top->above->above) top = top->above;
    check_way_to_labels(at, node, top);

    cut_sql_reduction reduction = {.node = node,
                                   .is_labels = true,
                                   .key = &top->key,
                                   .rows = cut_sql_label_rows(at, node, node, entities)};
    cut_sql_add_order(at, node, &reduction.order);
    const char *step = cut_sql_reduce(at, &reduction);
    add_left_join(at, joined, top, step);
    cut_sql_add_reductions(at, &node->labels, step, joined);
}

static const char *finish_rows(cut_sql_writer *at, const cut_node *node, const char *rows);

static void join_child(cut_sql_writer *at, const cut_node *node, const char *above_rows,
                       cut_sql_select *joined) {
    const char *step = finish_rows(at, node, cut_sql_rows_at_cuts(at, node, above_rows));
    if (node->role == CUT_REDUCED) {
        cut_sql_reduction reduction = {.node = node, .rows = step, .key = &node->key};
        cut_sql_add_order(at, node, &reduction.order);
        add_copy_order(at, node, false, &reduction.order);
        step = cut_sql_reduce(at, &reduction);
        cut_sql_add_reductions(at, &node->features, step, joined);
    } else {
        add_brought(at, node, step, joined);
    }
    add_left_join(at, joined, node, step);
}

static const char *filter_where_final(cut_sql_writer *at, const cut_expression *filter) {
    const char *condition = cut_sql_condition(at, filter);
    const char *is_final = cut_sql_filter_is_final(at, filter);
    return is_final ? CUT_SQL_TEXT(at, "case when %s then %s else true end", is_final,
                                   cut_sql_bare(at, condition))
                    : condition;
}

/* What a node's rows still lack. */
typedef struct {
    bool *nodes;   /* By node. */
    bool *columns; /* By column, of which only its post-join annotations matter. */
    bool labels;
} pending;

/* Joins the children whose keys can be had. *rows stays the same if there is nothing to join. */
static void join_next(cut_sql_writer *at, const cut_node *node, pending *left, const char **rows) {
    CUT_LIST(const cut_node *) ready = {0};
    CUT_EACH(child, node->below) {
        if (!left->nodes[(*child)->index] || !cut_node_can_be_joined(*child, left->nodes)) continue;
        CUT_ARENA_PUSH(at->arena, ready, *child);
        *rows = cut_sql_annotate(at, node, "with_key", *rows, &(*child)->key_annotations,
                                 left->columns);
        CUT_EACH(annotation, (*child)->key_annotations) left->columns[annotation->id] = false;
    }
    const char *alone = CUT_SQL_TEXT(at, "%s as own", *rows);
    cut_sql_select joined = {.from = alone};
    CUT_ARENA_PUSH(at->arena, joined.columns, "own.*");
    CUT_EACH(child, ready) {
        join_child(at, *child, *rows, &joined);
        left->nodes[(*child)->index] = false;
    }
    for (size_t i = 1; left->labels && i < at->plan->nodes.count; i++)
        join_labels(at, at->plan->nodes.items[i], *rows, &joined);
    left->labels = false;
    if (joined.from != alone) *rows = cut_sql_step(at, node, "joined", &joined);
}

static bool *copy_flags(cut_sql_writer *at, const bool *flags, size_t count) {
    return memcpy(CUT_ARRAY(at->arena, bool, count), flags, count);
}

/* Its joins and its post-join steps. */
static const char *finish_rows(cut_sql_writer *at, const cut_node *node, const char *rows) {
    const cut_sql_request *request = at->request;
    pending left = {copy_flags(at, request->wanted_nodes, at->plan->nodes.count),
                    copy_flags(at, request->wanted_columns, at->plan->columns.count), !node->above};
    for (const char *before = NULL; rows != before;) {
        before = rows;
        join_next(at, node, &left, &rows);
    }
    if (!node->above) rows = cut_sql_join_watermarks(at, rows);
    cut_sql_select kept = {.from = cut_sql_annotate(at, node, "post_annotated", rows,
                                                    &node->post_join_annotations, left.columns)};
    CUT_EACH(filter, node->post_join_filters) {
        if ((node->above || !request->spine) &&
            cut_sees_inputs(request->audience, at->plan, *filter))
            CUT_ARENA_PUSH(at->arena, kept.conditions, filter_where_final(at, *filter));
    }
    return kept.conditions.count > 0 ? cut_sql_step(at, node, "post_filtered", &kept) : kept.from;
}

static const char *write_entities(cut_sql_writer *at, const cut_node *parent) {
    const cut_sql_request *request = at->request;
    cut_texts cut = {0};
    cut_texts key = {0};
    CUT_ARENA_PUSH(at->arena, cut, cut_sql_name(at, CUT_COLUMN_CUT));
    cut_sql_add_key(at, &parent->key, &key);
    at->cuts = cut_sql_listed_rows(at, "cuts", &request->cuts, &cut);
    const char *pairs = NULL;
    if (request->keys) {
        cut_sql_select select = {.from = at->cuts};
        cut_sql_add_join(at, &select, "join", cut_sql_listed_rows(at, "slice", request->keys, &key),
                         &(cut_texts){0});
        pairs = cut_sql_step(at, NULL, "slice_at_cuts", &select);
    }
    return cut_node_has_source(parent) ? cut_sql_rows_at_cuts(at, parent, pairs)
                                       : write_named_keys(at, parent, pairs);
}

/* Each row of the spine, with the parent's own columns where it has a row. */
static const char *write_spine(cut_sql_writer *at, const cut_node *parent, cut_sql_select *result) {
    cut_texts names = {0};
    cut_sql_add_key(at, &parent->key, &names);
    CUT_ARENA_PUSH(at->arena, names, cut_sql_name(at, CUT_COLUMN_CUT));
    CUT_EACH(passed, at->request->passed) {
        CUT_ARENA_PUSH(at->arena, names,
                       cut_sql_new_name(at, *passed->name ? passed->name : "unnamed"));
        CUT_ARENA_PUSH(at->arena, result->columns, names.items[names.count - 1]);
    }
    CUT_ARENA_PUSH(at->arena, names, cut_sql_new_name(at, "spine_row"));
    CUT_ARENA_PUSH(at->arena, result->order, names.items[names.count - 1]);
    cut_batch rows = *at->request->spine;
    cut_column numbers = cut_column_new(at->arena, CUT_COLUMN_POSITION, CUT_INT, rows.rows);
    for (size_t row = 0; row < rows.rows; row++) numbers.cells[row].integer = (int64_t)row + 1;
    cut_batch_put(&rows, numbers, at->arena);
    const char *spine = cut_sql_listed_rows(at, "spine", &rows, &names);
    if (!cut_node_has_source(parent)) return spine;

    cut_sql_select select = {.from = CUT_SQL_TEXT(at, "%s as own", spine)};
    CUT_ARENA_PUSH(at->arena, select.columns, "own.*");
    CUT_EACH(id, parent->stored) {
        cut_column_kind kind = at->plan->columns.items[*id].kind;
        if ((kind == CUT_KIND_FIELD || kind == CUT_KIND_ANNOTATION) &&
            !cut_ids_hold(&parent->key.parts, *id))
            CUT_ARENA_PUSH(at->arena, select.columns, cut_sql_name(at, *id));
    }
    add_left_join(at, &select, parent, cut_sql_rows_at_cuts(at, parent, spine));
    return cut_sql_step(at, parent, "on_spine", &select);
}

/* The columns start with the outputs. Annotations were blanked as they were computed. */
static void blank_unfinished_labels(cut_sql_writer *at, cut_texts *columns) {
    for (size_t i = 0; i < columns->count && i < at->request->outputs.count; i++) {
        cut_column_id id = at->request->outputs.items[i];
        if (at->plan->columns.items[id].kind != CUT_KIND_LABEL) continue;
        const char *name = columns->items[i];
        columns->items[i] = CUT_SQL_TEXT(at, "case when %s then %s end as %s",
                                         cut_sql_column_is_final(at, id), name, name);
    }
}

/* The message has a cut in it, or the database might fail while it plans the query. */
static const char *check_session(cut_sql_writer *at) {
    const char *message = CUT_SQL_TEXT(at, "%s That is not so at the cut ", at->rules->notice);
    return CUT_SQL_TEXT(at, "case when not %s then %s end is null",
                        CUT_SQL_SAY(at, "suits_session", CUT_BOOL, ""),
                        CUT_SQL_SAY(at, "fail_quoting", CUT_STRING, cut_sql_text(at, message),
                                    cut_sql_name(at, CUT_COLUMN_CUT), "''"));
}

static void write_query(cut_sql_writer *at) {
    const cut_sql_request *request = at->request;
    const cut_node *parent = cut_plan_parent(at->plan);
    cut_sql_select result = {0};
    /* The outputs have the first choice of names, and no step may hide a table. */
    CUT_EACH(id, request->outputs) CUT_ARENA_PUSH(at->arena, result.columns, cut_sql_name(at, *id));
    CUT_EACH(node, at->plan->nodes) {
        if (request->sources[(*node)->index].kind == CUT_SQL_STAND_IN)
            cut_sql_new_name(at, (*node)->name);
    }
    if (at->rules->notice) cut_buffer_printf(at->out, "-- %s\n", at->rules->notice);
    result.from = finish_rows(
        at, parent, request->spine ? write_spine(at, parent, &result) : write_entities(at, parent));
    blank_unfinished_labels(at, &result.columns);
    if (cut_sql_has_phrase(at, "suits_session", CUT_BOOL))
        CUT_ARENA_PUSH(at->arena, result.conditions, check_session(at));
    if (!request->spine) {
        cut_sql_add_key(at, &parent->key, &result.order);
        CUT_ARENA_PUSH(at->arena, result.order, cut_sql_name(at, CUT_COLUMN_CUT));
    }
    add_copy_order(at, parent, false, &result.order);
    cut_buffer_printf(at->out, "\n    %s\n", cut_sql_select_text(at, &result));
}

static const char *find_unwritten_construct(const cut_plan *plan, const cut_node *node) {
    if (node->item_number != CUT_NO_COLUMN) return "`unnest`";
    if (node->as_of_event && node->delayed.count > 0) return "`known_at` under `as_of: event`";
    CUT_EACH(field, node->source.fields) {
        if (cut_type_is_decimal(field->type)) return "a decimal column";
        if (field->is_from_now_on && cut_node_drops_repeats(node))
            return "`from_now_on` under a primary_key";
    }
    const cut_key *keys[] = {&node->key, &node->primary_key};
    for (size_t i = 0; i < CUT_COUNT_OF(keys); i++) {
        CUT_EACH(part, keys[i]->parts) {
            if (cut_plan_type(plan, *part) == CUT_TIMESTAMP) return "a timestamp in a key";
        }
    }
    return NULL;
}

/* False if it refuses one. */
static bool check_sources(cut_sql_writer *at) {
    bool can_write = true;
    CUT_EACH(node, at->plan->nodes) {
        at->node = *node;
        at->line = (*node)->line;
        at->construct = find_unwritten_construct(at->plan, *node);
        if (at->construct) cut_sql_refuse(at, "export from a store");
        can_write &= !at->construct;
    }
    at->node = NULL;
    at->line = 0;
    return can_write;
}

cut_status cut_plan_write_sql(const cut_sql_request *request, cut_buffer *out, cut_error *err) {
    const cut_plan *plan = request->plan;
    cut_arena arena = {0};
    cut_sql_writer at = {.request = request,
                         .plan = plan,
                         .rules = all_rules[request->dialect],
                         .arena = &arena,
                         .out = out,
                         .taken_names = json_object(),
                         .names = CUT_ZEROED(&arena, const char *, plan->columns.count),
                         .stand_ins = CUT_ZEROED(&arena, const char *, plan->columns.count),
                         .records = CUT_ZEROED(&arena, cut_sql_records, plan->nodes.count),
                         .watermarks = CUT_ZEROED(&arena, const char *, plan->nodes.count),
                         .refusals.arena = &arena};
    if (check_sources(&at)) write_query(&at);
    cut_status status = cut_violations_report(&at.refusals, plan->path, err);
    json_decref(at.taken_names);
    cut_arena_free(&arena);
    return status;
}
