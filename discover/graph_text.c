/* discover/graph_text.c: writes a tree as a graph file, with its schema and its doubts as
 * comments. */
#include "discover/features.h"
#include "discover/steps.h"
#include "discover/tree.h"
#include "discover/words.h"
#include "discover/yaml_text.h"

typedef struct {
    const cut_found_schema *schema;
    const cut_tree *tree;
    cut_buffer *out;
    cut_remarks *doubts;
    cut_arena *arena;
} writer;

/* `about` goes before a doubt that is shown away from its place. A grave one is only at the top. */
static void add_remarks(const writer *at, int indent, const char *about,
                        const cut_remarks *remarks) {
    CUT_EACH(remark, *remarks) {
        if (remark->doubt != CUT_GRAVE_DOUBT)
            cut_yaml_add_comment(
                at->out, at->arena, indent,
                cut_arena_printf(at->arena, "%s%s",
                                 remark->doubt == CUT_NO_DOUBT ? "" : "CHECK: ", remark->text));
        if (remark->doubt != CUT_NO_DOUBT)
            CUT_REMARK(at->arena, *at->doubts, remark->doubt, "%s%s", about, remark->text);
    }
}

static const char *join(const writer *at, const char *list, const char *item) {
    return cut_list_with(at->arena, list, item);
}

static const char *list_parts(const writer *at, const cut_key_parts *parts) {
    const char *list = "";
    for (size_t i = 0; i < parts->count; i++) list = join(at, list, parts->items[i]->name);
    return list;
}

static void add_schema(const writer *at) {
    cut_buffer_add_text(at->out,
                        "#\n# The tables, with their primary keys and their foreign keys:\n");
    CUT_EACH(each, at->schema->tables) {
        const cut_found_table *table = *each;
        if (!table->source) continue;
        cut_buffer_printf(at->out, "#   %s (%s), %s%zu rows\n", table->name,
                          table->keys.count > 0 ? list_parts(at, &table->keys.items[0].parts)
                                                : "no key",
                          table->is_partial ? "over " : "", table->rows);
        CUT_EACH(link, at->schema->links) {
            if (link->from != table || !link->to->source) continue;
            cut_buffer_printf(at->out, "#     (%s) -> %s (%s)", list_parts(at, &link->parts),
                              link->to->name, list_parts(at, &link->key->parts));
            if (link->inclusion >= 0)
                cut_buffer_printf(at->out, ", %.0f%% found", 100 * link->inclusion);
            cut_buffer_add_byte(at->out, '\n');
        }
    }
}

static void add_settings(const writer *at) {
    const cut_tree *tree = at->tree;
    cut_buffer_printf(at->out, "parent: %s\n",
                      cut_yaml_scalar(at->arena, tree->nodes.items[0]->name));
    if (tree->cut_date) cut_buffer_printf(at->out, "cut_date: %s\n", tree->cut_date);
    if (tree->label_period.us > 0)
        cut_buffer_printf(at->out, "label_period: %s\n", tree->label_period.spelling);
    cut_yaml_add_clients(at->out, at->arena, &at->schema->graph_clients);
}

static const char *write_key(const writer *at, const cut_tree_node *of,
                             const cut_key_parts *parts) {
    const char *list = "";
    for (size_t i = 0; i < parts->count; i++) {
        const char *name = parts->items[i]->name;
        if (of) name = cut_arena_printf(at->arena, "%s.%s", of->name, name);
        list = join(at, list, cut_yaml_scalar(at->arena, name));
    }
    return parts->count > 1 ? cut_arena_printf(at->arena, "[%s]", list) : list;
}

const char *cut_declare_column(const cut_found_column *column, const cut_found_column *known_at,
                               cut_arena *arena) {
    const char *more = "";
    if (strcmp(column->path, column->name) != 0)
        more = cut_arena_printf(arena, ", path: %s", cut_yaml_scalar(arena, column->path));
    if (column->format)
        more =
            cut_arena_printf(arena, "%s, format: %s", more, cut_yaml_scalar(arena, column->format));
    if (column->unit) more = cut_arena_printf(arena, "%s, unit: %s", more, column->unit);
    if (column->is_optional) more = cut_arena_printf(arena, "%s, optional: true", more);
    if (known_at)
        more = cut_arena_printf(arena, "%s, known_at: %s", more,
                                cut_yaml_scalar(arena, known_at->name));
    return cut_arena_printf(arena, *more ? "%s: {type: %s%s}" : "%s: %s%s",
                            cut_yaml_verbatim(arena, column->name),
                            cut_type_name(column->type).text, more);
}

static void add_column(const writer *at, const cut_tree_node *node,
                       const cut_found_column *column) {
    const cut_found_column *known_at =
        column->known_at && !cut_tree_node_rests_on(node, column) ? column->known_at : NULL;
    cut_buffer_printf(at->out, "      %s\n", cut_declare_column(column, known_at, at->arena));
}

static void add_entry(const writer *at, const char *key, const char *text) {
    cut_buffer_printf(at->out, "    %s: %s\n", key, cut_yaml_scalar(at->arena, text));
}

static void add_list(const writer *at, const char *key, const char *list) {
    if (*list) cut_buffer_printf(at->out, "    %s: [%s]\n", key, list);
}

static void add_reading(const writer *at, const cut_tree_node *node) {
    const cut_found_table *table = node->table;
    const cut_key_parts *key = cut_tree_node_primary_key(node);
    if (table->source)
        cut_buffer_printf(at->out, "    source: %s\n",
                          cut_yaml_verbatim(at->arena, table->graph_source));
    if (table->envelope) add_entry(at, "envelope", "debezium");
    add_entry(at, "prefix", node->prefix);
    if (key) cut_buffer_printf(at->out, "    primary_key: %s\n", write_key(at, NULL, key));
    if (cut_tree_node_date(node)) add_entry(at, "date_key", table->date->name);
    if (node->dating)
        add_entry(at, "date_key",
                  cut_arena_printf(at->arena, "%s.%s", node->dating->name,
                                   node->dating->table->date->name));
    if (table->version) add_entry(at, "version_key", table->version->name);
    /* A timeless graph plans without it. Once that gains a date, `plan` asks about each node. */
    if (cut_tree_node_is_static(node) && (table->is_static || !at->tree->is_timeless))
        cut_buffer_add_text(at->out, "    static: true\n");
    const char *nulls = "";
    CUT_EACH(word, table->null_values) nulls = join(at, nulls, cut_yaml_scalar(at->arena, *word));
    add_list(at, "null_values", nulls);
    if (table->quarantines && !table->is_topic) add_entry(at, "on_error", "quarantine");
}

static void add_block(const writer *at, const char *key, const cut_texts *items) {
    if (items->count > 0) cut_buffer_printf(at->out, "    %s:\n", key);
    CUT_EACH(item, *items) cut_yaml_add_wrapped(at->out, "      - ", *item);
}

/* An undated row counts once a row below it does. */
static const char *write_date_filter(const writer *at, const cut_tree_node *node) {
    const char *filter = "";
    CUT_EACH(each, at->tree->nodes) {
        const cut_tree_node *below = *each;
        if (below->above == node && cut_tree_node_dates_above(below))
            filter = cut_arena_printf(at->arena, "%s%s%s_count > 0", filter, *filter ? " or " : "",
                                      below->prefix);
    }
    return filter;
}

static void add_exclusions(const writer *at, const cut_tree_node *node) {
    const char *names = "";
    CUT_EACH(name, node->exclude) names = join(at, names, *name);
    if (!node->above && at->tree->redundant.count > 0) {
        cut_yaml_add_comment(
            at->out, at->arena, 4,
            cut_arena_printf(
                at->arena,
                "from %s on, these were constant in the sample, or equal to another column",
                at->tree->redundant.items[0]));
        CUT_EACH(name, at->tree->redundant)
            names = join(at, names, cut_yaml_scalar(at->arena, *name));
    }
    if (*names)
        cut_yaml_add_wrapped(at->out, "    exclude: ", cut_arena_printf(at->arena, "[%s]", names));
}

static void add_fragments(const writer *at, const cut_tree_node *node) {
    const char *filter = write_date_filter(at, node);
    add_block(at, "annotations", &node->annotations);
    add_block(at, "post_join_annotations", &node->post_join_annotations);
    if (*filter) add_entry(at, "post_join_filters", filter);
    add_block(at, "reduce", &node->reduce);
    add_exclusions(at, node);
    if (!node->above && at->tree->fixed_label)
        add_list(at, "labels", cut_yaml_scalar(at->arena, at->tree->fixed_label));
    if (node->label) add_entry(at, "labels", node->label);
}

/* A time such as updated_at that shows an undated row to have changed since the cut; or NULL. */
static const cut_found_column *find_later_time(const writer *at, const cut_tree_node *node) {
    if (cut_tree_node_is_dated(node) || node->table->version || at->tree->label_period.us == 0)
        return NULL;
    CUT_EACH(column, node->table->columns) {
        if (column->type == CUT_TIMESTAMP && column->example && !cut_is_birth_date(column) &&
            !column->known_at && column->range.greatest >= at->tree->cut_us)
            return column;
    }
    return NULL;
}

/* What the table's place in the tree gives cause for. */
static cut_remarks remark_on_role(const writer *at, const cut_tree_node *node) {
    const cut_found_table *table = node->table;
    cut_remarks remarks = {0};
    const cut_found_column *later = find_later_time(at, node);
    if (!table->source) {
        CUT_NOTE(at->arena, remarks,
                 "no table lists these, so they are the keys seen before the cut");
    } else if (table->envelope) {
        CUT_DOUBT(at->arena, remarks,
                  "a row is known only from its first change event, so no cut "
                  "before Debezium's first snapshot has any");
    } else if (cut_tree_node_is_reduced(node) && table->is_dated_late) {
        CUT_DOUBT(at->arena, remarks, "rows are dated by %s, which may be long after they began",
                  table->date->name);
    } else if (node->dating && !node->follows_lookup) {
        CUT_DOUBT(at->arena, remarks,
                  "has no date of its own, so each row counts from the date of its row in %s; if "
                  "rows come later than that, they leak the future",
                  node->dating->table->name);
    } else if (*write_date_filter(at, node)) {
        CUT_DOUBT(at->arena, remarks,
                  "has no date, so each row counts from the first dated row that refers to it");
    } else if (cut_tree_node_is_static(node) && table->is_static) {
        CUT_NOTE(at->arena, remarks,
                 "you have said that its rows hold at all times, so every cut sees them all");
    } else if (cut_tree_node_is_static(node) && !cut_tree_node_is_part(node)) {
        CUT_DOUBT(at->arena, remarks,
                  "has no date, like all of the graph, so features read all of its rows; before "
                  "you add a label, give it a date_key if some came after the outcome");
    } else if (node->chooser) {
        CUT_NOTE(at->arena, remarks, "the one that the entity's newest row of %s refers to",
                 node->chooser->name);
    } else if (later) {
        CUT_DOUBT_GRAVELY(
            at->arena, remarks,
            "%s runs past the cut, yet every cut sees a row's latest values; exclude any "
            "column that may have changed, since it would leak the future",
            later->name);
    } else if (!cut_tree_node_is_reduced(node) && !table->version && !node->only_dates) {
        CUT_NOTE(at->arena, remarks,
                 "every cut sees a row's latest values, so exclude any that tell of the outcome");
    }
    return remarks;
}

static bool is_read(const writer *at, const cut_tree_node *node, const cut_found_column *column) {
    if (!node->only_dates) return !column->is_secret;
    return column == node->table->date || column == node->table->version ||
           cut_tree_node_has_key(at->tree, node, column);
}

static void add_node(const writer *at, const cut_tree_node *node) {
    const cut_found_table *table = node->table;
    bool is_first = cut_tree_find(at->tree, table) == node;
    cut_remarks of_role = remark_on_role(at, node);
    cut_buffer_printf(at->out, "%s  %s:\n", node->above ? "\n" : "",
                      cut_yaml_verbatim(at->arena, node->name));
    if (is_first)
        add_remarks(at, 4, cut_arena_printf(at->arena, "%s: ", table->name), &table->remarks);
    add_remarks(at, 4, cut_arena_printf(at->arena, "%s: ", node->name), &of_role);
    add_reading(at, node);
    cut_buffer_add_text(at->out, "    columns:\n");
    CUT_EACH(column, table->columns) {
        if (!is_read(at, node, column)) continue;
        if (is_first)
            add_remarks(at, 6, cut_arena_printf(at->arena, "%s.%s: ", table->name, column->name),
                        &column->remarks);
        add_column(at, node, column);
    }
    add_fragments(at, node);
}

static void add_edge(const writer *at, const cut_tree_node *node) {
    const char *from = write_key(at, node->above, cut_link_end(node->link, !node->goes_to_key));
    if (node->chooser)
        from = cut_yaml_scalar(at->arena, cut_arena_printf(at->arena, "%s.%s", node->above->name,
                                                           cut_current_key_name(node, at->arena)));
    cut_buffer_printf(at->out, "  - {from: %s, to: %s%s}\n", from,
                      write_key(at, node, cut_link_end(node->link, node->goes_to_key)),
                      node->is_looked_up ? ", reduce: false" : "");
}

static void add_body(const writer *at) {
    const cut_tree *tree = at->tree;
    add_schema(at);
    cut_buffer_add_byte(at->out, '\n');
    add_remarks(at, 0, "", &at->schema->remarks);
    add_settings(at);
    cut_buffer_add_text(at->out, "\nnodes:\n");
    CUT_EACH(node, tree->nodes) add_node(at, *node);
    if (tree->nodes.count > 1) cut_buffer_add_text(at->out, "\nedges:\n");
    for (size_t i = 1; i < tree->nodes.count; i++) add_edge(at, tree->nodes.items[i]);
}

void cut_write_graph(const cut_found_schema *schema, const cut_tree *tree, cut_buffer *out,
                     cut_remarks *doubts) {
    cut_arena *arena = schema->arena;
    cut_buffer body = {0};
    cut_remarks found = {0};
    add_body(&(writer){schema, tree, &body, &found, arena});
    cut_yaml_add_comment(
        out, arena, 0,
        "Written by `cutline discover` from a sample. The doubts that matter most come first, and "
        "each of the others is above the line that it is about. Times with no offset are read as "
        "UTC, unless you give the graph or their node a `timezone`.");
    CUT_EACH(remark, found) {
        if (remark->doubt != CUT_GRAVE_DOUBT) continue;
        cut_buffer_add_text(out, "#\n");
        cut_yaml_add_comment(out, arena, 0, cut_arena_printf(arena, "CHECK: %s", remark->text));
        CUT_ARENA_PUSH(arena, *doubts, *remark);
    }
    CUT_EACH(remark, found) {
        if (remark->doubt == CUT_MINOR_DOUBT) CUT_ARENA_PUSH(arena, *doubts, *remark);
    }
    cut_buffer_add(out, body.bytes, body.size);
    cut_buffer_free(&body);
}
