/* discover/graph_text.c: writes a tree as a graph file, with its schema and its doubts as
 * comments. */
#include "discover/primary_key.h"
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

/* `about` goes before a doubt that is said aloud, where it has no place in the file to show it. */
static void add_remarks(const writer *at, int indent, const char *about,
                        const cut_remarks *remarks) {
    CUT_EACH(remark, *remarks) {
        cut_yaml_add_comment(
            at->out, at->arena, indent,
            cut_arena_printf(at->arena, "%s%s", remark->is_doubt ? "CHECK: " : "", remark->text));
        if (remark->is_doubt) CUT_DOUBT(at->arena, *at->doubts, "%s%s", about, remark->text);
    }
}

static const char *join(const writer *at, const char *list, const char *item) {
    return *list ? cut_arena_printf(at->arena, "%s, %s", list, item) : item;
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
    if (tree->label_period) cut_buffer_printf(at->out, "label_period: %s\n", tree->label_period);
    cut_yaml_add_clients(at->out, at->arena, &at->schema->graph_clients);
}

/* A key cannot be a timestamp, so an annotation holds its text. No plain name has two underscores.
 */
static const char *key_name(const writer *at, const cut_found_column *column) {
    return column->type == CUT_TIMESTAMP ? cut_arena_printf(at->arena, "%s__key", column->name)
                                         : column->name;
}

static const char *write_key(const writer *at, const cut_tree_node *of,
                             const cut_key_parts *parts) {
    const char *list = "";
    for (size_t i = 0; i < parts->count; i++) {
        const char *name = key_name(at, parts->items[i]);
        if (of) name = cut_arena_printf(at->arena, "%s.%s", of->name, name);
        list = join(at, list, cut_yaml_scalar(at->arena, name));
    }
    return parts->count > 1 ? cut_arena_printf(at->arena, "[%s]", list) : list;
}

/* A reduced node needs none, and its key's parts get no features; so it has only a plain one. */
static const cut_key_parts *primary_key_of(const cut_tree_node *node) {
    const cut_found_table *table = node->table;
    if (node->is_looked_up) return cut_link_end(node->link, node->goes_to_key);
    if (table->keys.count == 0) return NULL;
    const cut_key_parts *parts = &table->keys.items[0].parts;
    return !node->above || table->envelope || table->version || cut_has_plain_key(table) ? parts
                                                                                         : NULL;
}

static bool is_in_a_key(const writer *at, const cut_tree_node *node,
                        const cut_found_column *column) {
    const cut_key_parts *primary = primary_key_of(node);
    if ((primary && cut_parts_hold(primary, column)) ||
        (node->link && cut_parts_hold(cut_link_end(node->link, node->goes_to_key), column)))
        return true;
    CUT_EACH(each, at->tree->nodes) {
        const cut_tree_node *below = *each;
        if (below->above == node &&
            cut_parts_hold(cut_link_end(below->link, !below->goes_to_key), column))
            return true;
    }
    return false;
}

static void add_column(const writer *at, const cut_found_column *column) {
    cut_arena *arena = at->arena;
    const char *more = "";
    if (strcmp(column->path, column->name) != 0)
        more = cut_arena_printf(arena, ", path: %s", cut_yaml_scalar(arena, column->path));
    if (column->format)
        more =
            cut_arena_printf(arena, "%s, format: %s", more, cut_yaml_scalar(arena, column->format));
    if (column->unit) more = cut_arena_printf(arena, "%s, unit: %s", more, column->unit);
    if (column->is_optional) more = cut_arena_printf(arena, "%s, optional: true", more);
    cut_buffer_printf(at->out, *more ? "      %s: {type: %s%s}\n" : "      %s: %s%s\n",
                      cut_yaml_scalar(arena, column->name), cut_type_name(column->type).text, more);
}

static void add_entry(const writer *at, const char *key, const char *text) {
    cut_buffer_printf(at->out, "    %s: %s\n", key, cut_yaml_scalar(at->arena, text));
}

static void add_list(const writer *at, const char *key, const char *list) {
    if (*list) cut_buffer_printf(at->out, "    %s: [%s]\n", key, list);
}

static void add_reading(const writer *at, const cut_tree_node *node) {
    const cut_found_table *table = node->table;
    const cut_key_parts *key = primary_key_of(node);
    if (table->source) add_entry(at, "source", table->graph_source);
    if (table->envelope) add_entry(at, "envelope", "debezium");
    add_entry(at, "prefix", node->prefix);
    if (key) cut_buffer_printf(at->out, "    primary_key: %s\n", write_key(at, NULL, key));
    if (cut_tree_node_date(node)) add_entry(at, "date_key", table->date->name);
    if (table->version) add_entry(at, "version_key", table->version->name);
    if (cut_tree_node_is_static(node)) cut_buffer_add_text(at->out, "    static: true\n");
    const char *nulls = "";
    CUT_EACH(word, table->null_values) nulls = join(at, nulls, cut_yaml_scalar(at->arena, *word));
    add_list(at, "null_values", nulls);
    if (table->quarantines && !table->is_topic) add_entry(at, "on_error", "quarantine");
}

/* Automatic features skip times, but with no reduction on the way a column is exported as it is.
 * They would also add up any identifier whose name does not end in _id. */
static bool is_excluded(const writer *at, const cut_tree_node *node,
                        const cut_found_column *column) {
    const cut_found_table *table = node->table;
    if (column->type == CUT_TIMESTAMP)
        return node->reductions == 0 && column != cut_tree_node_date(node) && !table->version &&
               !table->envelope && !cut_is_birth_date(column) && column != at->tree->fixed_label;
    return node->reductions > 0 && column->type == CUT_INT && column->is_linked &&
           strcmp(cut_last_word(column->name), "id") != 0 && !is_in_a_key(at, node, column);
}

/* A lookup brings NULLs until its row is dated before the cut. */
static const char *list_date_filters(const writer *at, const cut_tree_node *node) {
    const char *filters = "";
    CUT_EACH(each, at->tree->nodes) {
        const cut_tree_node *below = *each;
        if (below->above != node || !cut_tree_node_dates_above(below)) continue;
        filters = join(at, filters,
                       cut_arena_printf(at->arena, "%s_%s is not null", below->prefix,
                                        below->table->date->name));
    }
    return filters;
}

static void add_fragments(const writer *at, const cut_tree_node *node) {
    const char *annotations = "";
    const char *excluded = "";
    CUT_EACH(column, node->table->columns) {
        if (is_excluded(at, node, column))
            excluded = join(at, excluded, cut_yaml_scalar(at->arena, column->name));
        if (column->type != CUT_TIMESTAMP || !is_in_a_key(at, node, column)) continue;
        const char *cast = cut_arena_printf(at->arena, "%s_%s::text as \"%s\"", node->prefix,
                                            column->name, key_name(at, column));
        annotations = join(at, annotations, cut_yaml_scalar(at->arena, cast));
    }
    if (*annotations)
        cut_yaml_add_comment(at->out, at->arena, 4,
                             "a key cannot be a timestamp, so its text is used");
    add_list(at, "annotations", annotations);
    if (*excluded && node->reductions == 0)
        cut_yaml_add_comment(at->out, at->arena, 4,
                             "these times may tell of what came after the cut");
    add_list(at, "exclude", excluded);
    add_list(at, "post_join_filters", list_date_filters(at, node));
    if (!node->above && at->tree->fixed_label)
        add_list(at, "labels", cut_yaml_scalar(at->arena, at->tree->fixed_label->name));
    /* It has no ": " or " #", and starts with a letter. */
    if (node->label) cut_buffer_printf(at->out, "    labels: %s\n", node->label);
}

/* A time such as updated_at that shows an undated row to have changed since the cut; or NULL. */
static const cut_found_column *find_later_time(const writer *at, const cut_tree_node *node) {
    if (cut_tree_node_date(node) || node->table->version || !at->tree->label_period) return NULL;
    CUT_EACH(column, node->table->columns) {
        if (column->type == CUT_TIMESTAMP && column->example && !cut_is_birth_date(column) &&
            column->range.greatest >= at->tree->cut_us)
            return column;
    }
    return NULL;
}

/* What the table's place in the tree gives cause for. */
static cut_remarks remark_on_role(const writer *at, const cut_tree_node *node) {
    const cut_found_table *table = node->table;
    cut_remarks remarks = {0};
    bool is_dated_above = node->above && node->above->above && cut_tree_node_date(node->above) &&
                          !node->above->is_looked_up;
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
    } else if (*list_date_filters(at, node)) {
        CUT_DOUBT(at->arena, remarks,
                  "has no date key, so its post_join_filters count a row from the date of the row "
                  "that it looks up; if rows come later than that, they leak the future");
    } else if (cut_tree_node_is_reduced(node) && !table->date &&
               (!is_dated_above || cut_tree_node_is_static(node))) {
        CUT_DOUBT(
            at->arena, remarks,
            "has no date key, so every cut sees all of its rows, even those that came later%s",
            cut_tree_node_is_static(node) ? "; keep `static` only if none did" : "");
    } else if (later) {
        CUT_DOUBT(at->arena, remarks,
                  "%s runs past the cut, yet every cut sees a row's latest values; exclude any "
                  "column that may have changed, since it would leak the future",
                  later->name);
    } else if (!cut_tree_node_is_reduced(node) && !table->version) {
        CUT_NOTE(at->arena, remarks,
                 "every cut sees a row's latest values, so exclude any that tell of the outcome");
    }
    return remarks;
}

static void add_node(const writer *at, const cut_tree_node *node) {
    const cut_found_table *table = node->table;
    bool is_first = cut_tree_find(at->tree, table) == node;
    cut_remarks of_role = remark_on_role(at, node);
    cut_buffer_printf(at->out, "%s  %s:\n", node->above ? "\n" : "",
                      cut_yaml_scalar(at->arena, node->name));
    if (is_first)
        add_remarks(at, 4, cut_arena_printf(at->arena, "%s: ", table->name), &table->remarks);
    add_remarks(at, 4, cut_arena_printf(at->arena, "%s: ", node->name), &of_role);
    add_reading(at, node);
    cut_buffer_add_text(at->out, "    columns:\n");
    CUT_EACH(column, table->columns) {
        if (is_first)
            add_remarks(at, 6, cut_arena_printf(at->arena, "%s.%s: ", table->name, column->name),
                        &column->remarks);
        add_column(at, column);
    }
    add_fragments(at, node);
}

static void add_edge(const writer *at, const cut_tree_node *node) {
    cut_buffer_printf(at->out, "  - {from: %s, to: %s%s}\n",
                      write_key(at, node->above, cut_link_end(node->link, !node->goes_to_key)),
                      write_key(at, node, cut_link_end(node->link, node->goes_to_key)),
                      node->is_looked_up ? ", reduce: false" : "");
}

void cut_write_graph(const cut_found_schema *schema, const cut_tree *tree, cut_buffer *out,
                     cut_remarks *doubts) {
    writer at = {schema, tree, out, doubts, schema->arena};
    cut_yaml_add_comment(
        out, at.arena, 0,
        "Written by `cutline discover` from a sample. Each doubt is marked above the "
        "line that it is about. Times with no offset are read as UTC, unless you "
        "give the graph or their node a `timezone`.");
    add_schema(&at);
    cut_buffer_add_byte(out, '\n');
    add_remarks(&at, 0, "", &schema->remarks);
    add_settings(&at);
    cut_buffer_add_text(out, "\nnodes:\n");
    CUT_EACH(node, tree->nodes) add_node(&at, *node);
    if (tree->nodes.count > 1) cut_buffer_add_text(out, "\nedges:\n");
    for (size_t i = 1; i < tree->nodes.count; i++) add_edge(&at, tree->nodes.items[i]);
}
