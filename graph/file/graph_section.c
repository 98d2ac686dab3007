/* Reads a graph file into a draft: its own keys, its nodes and its edges. */
#include "graph/file/sections.h"

static const char *const truths[] = {"false", "true", NULL};

static cut_word read_word(cut_document *document, const cut_yaml_map *map, const char *key) {
    return cut_yaml_as_word(document, cut_yaml_get(map, key), key);
}

/* A `roles` that was left empty by mistake must not open the node to all. */
static cut_name_set read_readers(cut_document *document, const cut_yaml_map *node) {
    CUT_EACH(entry, *node) {
        if (strcmp(entry->key.text, "roles") == 0)
            return cut_yaml_as_names(document, entry->value, "roles", &document->settings->roles);
    }
    return CUT_EVERY_NAME;
}

static cut_draft_node read_node(cut_document *document, const cut_yaml_map *graph,
                                const cut_yaml_entry *entry) {
    static const char *const keys[] = {"source",
                                       "prefix",
                                       "columns",
                                       "primary_key",
                                       "date_key",
                                       "known_key",
                                       "version_key",
                                       "deleted",
                                       "exclude",
                                       "annotations",
                                       "filters",
                                       "reduce",
                                       "labels",
                                       "post_join_annotations",
                                       "post_join_filters",
                                       "timezone",
                                       "null_values",
                                       "on_error",
                                       "envelope",
                                       "lateness",
                                       "retention",
                                       "kafka",
                                       "registry",
                                       "roles",
                                       "slice",
                                       "static",
                                       "rows",
                                       "unnest",
                                       NULL};
    const char *what = cut_arena_printf(document->arena, "node %s", entry->key.text);
    cut_yaml_map map = cut_yaml_as_map(document, entry->value, what, keys);
    cut_draft_node node = {.name = entry->key, .has_reduce = cut_yaml_get(&map, "reduce") != NULL};
    node.prefix = cut_yaml_as_word(
        document, cut_yaml_need(document, &map, "prefix", what, node.name.line), "prefix");
    node.rows = read_word(document, &map, "rows");
    if (node.rows.text) cut_check_keys_beside_rows(document, &map);
    node.source = cut_read_source(document, graph, &map, node.name.line);
    cut_inherit_zone(document->settings, &node.source);
    node.primary_key =
        cut_yaml_as_words(document, cut_yaml_get(&map, "primary_key"), "primary_key");
    node.exclude = cut_yaml_as_words(document, cut_yaml_get(&map, "exclude"), "exclude");
    node.date_key = read_word(document, &map, "date_key");
    node.known_key = read_word(document, &map, "known_key");
    node.version_key = read_word(document, &map, "version_key");
    node.readers = read_readers(document, &map);
    cut_yaml_as_choice(document, cut_yaml_get(&map, "slice"), "value for slice",
                       (const char *const[]){"required", NULL});
    node.slice = read_word(document, &map, "slice");
    if (cut_yaml_as_choice(document, cut_yaml_get(&map, "static"), "value for static", truths) == 1)
        node.is_static = (cut_word){"true", cut_yaml_line(cut_yaml_get(&map, "static"))};
    node.annotations = cut_read_fragments(document, &map, "annotations", CUT_ANNOTATIONS);
    node.filters = cut_read_fragments(document, &map, "filters", CUT_CONDITIONS);
    node.deleted = cut_read_fragments(document, &map, "deleted", CUT_CONDITIONS);
    node.post_join_annotations =
        cut_read_fragments(document, &map, "post_join_annotations", CUT_ANNOTATIONS);
    node.post_join_filters =
        cut_read_fragments(document, &map, "post_join_filters", CUT_CONDITIONS);
    node.reduce = cut_read_fragments(document, &map, "reduce", CUT_REDUCTIONS);
    node.labels = cut_read_labels(document, &map, &node.label_columns);
    return node;
}

static cut_edge_end read_edge_end(cut_document *document, const cut_yaml_map *edge, const char *key,
                                  int line) {
    cut_edge_end end = {.columns = cut_yaml_as_words(
                            document, cut_yaml_need(document, edge, key, "an edge", line), key)};
    if (end.columns.count == 0)
        cut_fault(&document->faults, line, "an edge's `%s` needs a column", key);
    CUT_EACH(column, end.columns) {
        size_t size = strcspn(column->text, ".");
        const char *node = cut_arena_copy(document->arena, column->text, size);
        if (!column->text[size] || (end.node && strcmp(end.node, node) != 0)) {
            cut_fault(&document->faults, column->line,
                      "write an edge's `%s` as node.column, or as a list of those "
                      "with one node, not \"%.200s\"",
                      key, column->text);
            break;
        }
        end.node = node;
        column->text += size + 1;
    }
    return end;
}

static cut_draft_edge read_edge(cut_document *document, cut_yaml value) {
    static const char *const keys[] = {"from", "to", "reduce", "as_of", NULL};
    static const char *const moments[] = {"cut", "event", NULL};
    cut_yaml_map map = cut_yaml_as_map(document, value, "an edge", keys);
    cut_draft_edge edge = {.line = cut_yaml_line(value)};
    edge.from = read_edge_end(document, &map, "from", edge.line);
    edge.to = read_edge_end(document, &map, "to", edge.line);
    edge.reduce =
        cut_yaml_as_choice(document, cut_yaml_get(&map, "reduce"), "value for reduce", truths) != 0;
    edge.as_of_event =
        cut_yaml_as_choice(document, cut_yaml_get(&map, "as_of"), "value for as_of", moments) == 1;
    return edge;
}

static void read_label(cut_document *document, cut_yaml value, cut_draft *draft) {
    static const char *const keys[] = {"node", "field", "operation", NULL};
    static const char *const operations[] = {"bool", "count", "sum", "avg", "min", "max", NULL};
    int line = cut_yaml_line(value);
    cut_yaml_map map = cut_yaml_as_map(document, value, "label", keys);
    cut_word name =
        cut_yaml_as_word(document, cut_yaml_need(document, &map, "node", "label", line), "node");
    cut_word field =
        cut_yaml_as_word(document, cut_yaml_need(document, &map, "field", "label", line), "field");
    int operation =
        cut_yaml_as_choice(document, cut_yaml_need(document, &map, "operation", "label", line),
                           "operation", operations);
    if (document->faults.failed) return;
    cut_error reason;
    cut_draft_node *node = cut_draft_find(draft, name.text, &reason);
    if (!node) {
        cut_fault(&document->faults, line, "label: %s", reason.message);
        return;
    }
    cut_arena *arena = document->arena;
    const cut_syntax *label = cut_syntax_call(arena, operations[CUT_MAX(operation, 1)],
                                              cut_syntax_column(arena, field.text), NULL, NULL);
    if (operation == 0)
        label = cut_syntax_call(arena, ">", label,
                                cut_syntax_literal(arena, CUT_INT, (cut_cell){0}), NULL);
    CUT_ARENA_PUSH(arena, node->labels,
                   (cut_fragment){.value = label,
                                  .name = cut_arena_printf(arena, "%s_label", field.text),
                                  .line = line});
}

static void read_time(cut_document *document, const cut_yaml_map *graph, cut_plan *settings) {
    static const char *const closed[] = {"neither", "left", "right", NULL};
    settings->has_cut_date = cut_yaml_as_time(document, cut_yaml_get(graph, "cut_date"), "cut_date",
                                              &settings->cut_date_us);
    settings->compute_period =
        cut_yaml_as_duration(document, cut_yaml_get(graph, "compute_period"), "compute_period");
    settings->label_period =
        cut_yaml_as_duration(document, cut_yaml_get(graph, "label_period"), "label_period");
    int side =
        cut_yaml_as_choice(document, cut_yaml_get(graph, "closed"), "value for closed", closed);
    settings->closed = side < 0 ? CUT_CLOSED_LEFT : (cut_closed)side;
}

static void read_grain(cut_document *document, const cut_yaml_map *graph, cut_draft *draft) {
    static const char *const grains[] = {"entity", "event", NULL};
    if (cut_yaml_as_choice(document, cut_yaml_get(graph, "grain"), "grain", grains) == 1)
        draft->grain = read_word(document, graph, "grain");
    draft->entity = cut_yaml_as_words(document, cut_yaml_get(graph, "entity"), "entity");
    CUT_EACH(node, draft->nodes) {
        node->holds_events = draft->grain.text && draft->parent.text &&
                             strcmp(node->name.text, draft->parent.text) == 0;
        if (node->holds_events && node->source.unnest)
            cut_fault(&document->faults, node->name.line,
                      "the parent of a graph with `grain: event` cannot have `unnest`, since an "
                      "event is one record; give the items a node of their own, with this source");
    }
}

static void read_graph(cut_document *document, cut_yaml root, cut_draft *draft) {
    static const char *const keys[] = {"parent",         "nodes",        "edges",    "cut_date",
                                       "compute_period", "label_period", "closed",   "label",
                                       "kafka",          "registry",     "lateness", "sink",
                                       "snapshots",      "workers",      "rules",    "timezone",
                                       "grain",          "entity",       "log",      NULL};
    cut_yaml_map graph = cut_yaml_as_map(document, root, "the graph", keys);
    draft->parent = cut_yaml_as_word(
        document, cut_yaml_need(document, &graph, "parent", "the graph", 1), "parent");
    draft->settings.timezone = draft->settings.cut_zone = cut_read_zone(document, &graph);
    draft->clients = cut_read_clients(document, &graph, &(cut_yaml_map){0});
    cut_words rules = cut_yaml_as_words(document, cut_yaml_get(&graph, "rules"), "rules");
    if (rules.count > CUT_MOST_RULES)
        cut_fault(&document->faults, rules.items[CUT_MOST_RULES].line,
                  "a graph may have at most %d rules", CUT_MOST_RULES);
    CUT_EACH(file, rules)
        CUT_ARENA_PUSH(document->arena, draft->rules, (cut_user_rule){*file, NULL});
    draft->settings.sink = cut_read_sink(document, &graph);
    draft->settings.log = cut_read_log(document, &graph);
    draft->settings.group = cut_read_group(document, &graph);
    cut_yaml_map nodes = cut_yaml_as_map(
        document, cut_yaml_need(document, &graph, "nodes", "the graph", 1), "nodes", NULL);
    if (nodes.count > CUT_MOST_NODES) {
        cut_fault(&document->faults, nodes.items[CUT_MOST_NODES].key.line,
                  "a graph may have at most %d nodes", CUT_MOST_NODES);
    }
    CUT_EACH(entry, nodes) {
        CUT_ARENA_PUSH(document->arena, draft->nodes, read_node(document, &graph, entry));
        cut_note_unclear_handovers(document, draft);
    }
    read_grain(document, &graph, draft);
    cut_split_date_keys(document, draft);
    cut_copy_shared_rows(document, draft);
    cut_settle_cut_zone(draft);
    read_time(document, &graph, &draft->settings);
    draft->settings.snapshots = cut_read_schedule(document, &graph);
    cut_note_unclear_cuts(document, draft);
    cut_yaml_list edges = cut_yaml_as_list(document, cut_yaml_get(&graph, "edges"));
    CUT_EACH(edge, edges) CUT_ARENA_PUSH(document->arena, draft->edges, read_edge(document, *edge));
    cut_yaml label = cut_yaml_get(&graph, "label");
    if (label) read_label(document, label, draft);
}

/* Fills a draft that is empty but for `has_no_decimals`. With a substitution, it adds to
 * `substituted` the text with the variables' values, if any. */
static cut_status read_text(const char *text, const char *path, const char *folder,
                            cut_substitution *substitution, cut_buffer *substituted, cut_draft *out,
                            cut_error *err) {
    size_t size = strlen(text);
    if (size > CUT_LARGEST_GRAPH_BYTES) {
        return CUT_FAIL(err, CUT_BAD_REQUEST, "%s is over %d MiB, the limit for a graph file", path,
                        CUT_LARGEST_GRAPH_BYTES >> 20);
    }
    cut_plan *settings = &out->settings;
    settings->text = cut_arena_copy(&settings->arena, text, size);
    settings->path = cut_arena_copy(&settings->arena, path, strlen(path));
    settings->folder = cut_arena_copy(&settings->arena, folder, strlen(folder));
    cut_document document = {.faults = {.path = path, .err = err},
                             .arena = &settings->arena,
                             .settings = settings,
                             .substitution = substitution};
    if (substitution)
        *substitution = (cut_substitution){&document.yaml, &document.faults, document.arena,
                                           .reads_environment = substitution->reads_environment};
    read_graph(&document, cut_document_load(&document, text), out);
    if (substitution && !document.faults.failed)
        cut_add_substituted_text(substitution, text, substituted);
    yaml_document_delete(&document.yaml);
    return document.faults.failed ? CUT_BAD_REQUEST : CUT_OK;
}

cut_status cut_draft_read(const char *text, const char *path, const char *folder, cut_draft *out,
                          cut_error *err) {
    return cut_draft_read_stored(text, path, folder, false, out, err);
}

cut_status cut_draft_read_stored(const char *text, const char *path, const char *folder,
                                 bool is_of_format_1, cut_draft *out, cut_error *err) {
    *out = (cut_draft){.settings.has_no_decimals = is_of_format_1};
    return read_text(text, path, folder, NULL, NULL, out, err);
}

cut_status cut_draft_substitute(const char *text, const char *path, const char *folder,
                                bool reads_environment, cut_draft *out, cut_error *err) {
    cut_substitution substitution = {.reads_environment = reads_environment};
    cut_buffer substituted = {0};
    *out = (cut_draft){0};
    cut_status status = read_text(text, path, folder, &substitution, &substituted, out, err);
    /* The plan is made from the text that is kept, so a store cannot recall another. */
    if (substituted.size > 0) {
        cut_arena_free(&out->settings.arena);
        status = cut_draft_read(cut_buffer_text(&substituted), path, folder, out, err);
    }
    cut_buffer_free(&substituted);
    return status;
}
