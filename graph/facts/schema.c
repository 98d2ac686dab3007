/* The schema graph: the tables, their fields and the keys between them, as the file has them. */
#include "graph/facts/phases.h"

static void add_word(cut_facts *facts, const cut_draft_node *node, const char *key,
                     int64_t position, cut_word word) {
    CUT_ADD_FACT(facts, "node_keys", cut_text(node->name.text), cut_text(key), cut_number(position),
                 cut_text(word.text), cut_number(word.line));
}

static void add_words(cut_facts *facts, const cut_draft_node *node, const char *key,
                      const cut_words *words) {
    CUT_EACH(word, *words) add_word(facts, node, key, word - words->items + 1, *word);
}

static void add_offset(cut_facts *facts, const cut_draft_node *node, const cut_fragment *fragment) {
    cut_duration longest = {0};
    CUT_EACH(window, fragment->windows) longest = window->us > longest.us ? *window : longest;
    CUT_ADD_FACT(facts, "offsets", cut_text(node->name.text), cut_text(fragment->offset.spelling),
                 cut_seconds(fragment->offset.us), cut_text(longest.us ? longest.spelling : NULL),
                 cut_seconds(longest.us), cut_number(fragment->line));
}

static void add_fragments(cut_facts *facts, const cut_draft_node *node, const char *key,
                          const cut_fragments *fragments) {
    CUT_EACH(fragment, *fragments) {
        add_word(facts, node, key, fragment - fragments->items + 1,
                 (cut_word){fragment->name, fragment->line});
        if (fragment->offset.us > 0) add_offset(facts, node, fragment);
        CUT_EACH(frame, fragment->frames)
            CUT_ADD_FACT(facts, "window_frames", cut_text(node->name.text),
                         cut_text(cut_window_frame_key(frame)),
                         cut_seconds(cut_window_frame_reach_us(frame)), cut_number(fragment->line));
        CUT_EACH(window, fragment->windows)
            CUT_ADD_FACT(facts, "windows", cut_text(node->name.text), cut_text(key),
                         cut_text(window->spelling), cut_seconds(window->us),
                         cut_number(fragment->line));
    }
}

static void add_node_keys(cut_facts *facts, const cut_draft_node *node) {
    const struct {
        const char *key;
        cut_word word;
    } words[] = {{"prefix", node->prefix},
                 {"date_key", node->date_key},
                 {"date_lookup", {node->borrowed_date.node, node->borrowed_date.column.line}},
                 {"known_key", node->known_key},
                 {"version_key", node->version_key},
                 {"slice", node->slice},
                 {"rows", node->rows},
                 {"static", node->is_static},
                 {"envelope", {node->source.debezium ? "debezium" : NULL, node->name.line}}};
    for (size_t i = 0; i < CUT_COUNT_OF(words); i++) {
        if (words[i].word.text) add_word(facts, node, words[i].key, 1, words[i].word);
    }
    add_words(facts, node, "primary_key", &node->primary_key);
    add_words(facts, node, "label_column", &node->label_columns);
    add_words(facts, node, "exclude", &node->exclude);
    add_fragments(facts, node, "annotations", &node->annotations);
    add_fragments(facts, node, "filters", &node->filters);
    add_fragments(facts, node, "deleted", &node->deleted);
    add_fragments(facts, node, "post_join_annotations", &node->post_join_annotations);
    add_fragments(facts, node, "post_join_filters", &node->post_join_filters);
    add_fragments(facts, node, "reduce", &node->reduce);
    add_fragments(facts, node, "labels", &node->labels);
}

static void add_clients(cut_facts *facts, const char *owner, const cut_client_settings *clients) {
    const cut_settings *lists[] = {&clients->kafka, &clients->registry};
    for (size_t i = 0; i < CUT_COUNT_OF(lists); i++) {
        CUT_EACH(setting, *lists[i])
            CUT_ADD_FACT(facts, "settings", cut_text(owner), cut_text(i ? "registry" : "kafka"),
                         cut_text(setting->name), cut_text(setting->value),
                         cut_number(setting->line));
    }
}

static void add_node(cut_facts *facts, const cut_draft_node *node, cut_arena *arena) {
    const cut_source_spec *source = &node->source;
    cut_fact name = cut_text(node->name.text);
    CUT_ADD_FACT(facts, "nodes", name, cut_number(node->name.line), cut_text(node->prefix.text),
                 cut_seconds(source->retention.us));
    add_node_keys(facts, node);
    CUT_EACH(address, source->addresses) {
        bool ends = address->until_us != INT64_MAX;
        cut_time_text until = cut_time_text_of(ends ? address->until_us : 0);
        CUT_ADD_FACT(facts, "sources", name, cut_number(address - source->addresses.items + 1),
                     cut_text(address->uri), cut_text(ends ? until.text : NULL),
                     cut_number(address->line));
    }
    CUT_EACH(field, source->fields)
        CUT_ADD_FACT(facts, "fields", name, cut_text(field->name),
                     cut_text(cut_type_name(field->type).text),
                     cut_text(cut_field_path(field, arena)), cut_number(field->line));
    add_clients(facts, cut_arena_printf(arena, "node %s", node->name.text), &source->clients);
}

static void add_edge(cut_facts *facts, const cut_draft_edge *edge, int64_t id) {
    CUT_ADD_FACT(facts, "edges", cut_number(id), cut_text(edge->from.node), cut_text(edge->to.node),
                 cut_number(edge->reduce), cut_number(edge->as_of_event), cut_number(edge->line));
    const cut_words *ends[] = {&edge->from.columns, &edge->to.columns};
    for (size_t i = 0; i < CUT_COUNT_OF(ends); i++) {
        CUT_EACH(column, *ends[i])
            CUT_ADD_FACT(facts, "edge_columns", cut_number(id), cut_text(i ? "to" : "from"),
                         cut_number(column - ends[i]->items + 1), cut_text(column->text));
    }
}

static void add_graph(cut_facts *facts, cut_word parent, const cut_plan *settings) {
    static const char *const closed[] = {"neither", "left", "right"};
    cut_time_text cut = cut_time_text_of(settings->cut_date_us);
    const cut_duration *compute = &settings->compute_period;
    const cut_duration *label = &settings->label_period;
    CUT_ADD_FACT(facts, "graph", cut_text(parent.text), cut_number(parent.line),
                 cut_text(settings->has_cut_date ? cut.text : NULL),
                 cut_text(closed[settings->closed]),
                 cut_text(compute->us ? compute->spelling : NULL), cut_seconds(compute->us),
                 cut_text(label->us ? label->spelling : NULL), cut_seconds(label->us));
}

static void add_outlets(cut_facts *facts, const cut_sink_spec *sink,
                        const cut_schedule_spec *snapshots) {
    if (sink->uri)
        CUT_ADD_FACT(facts, "outlets", cut_text("sink"), cut_text(sink->uri),
                     cut_seconds(sink->every_us), cut_number(sink->line));
    add_clients(facts, "sink", &sink->clients);
    if (snapshots->folder)
        CUT_ADD_FACT(facts, "outlets", cut_text("snapshots"), cut_text(snapshots->folder),
                     cut_seconds(snapshots->every.duration.us), cut_number(snapshots->line));
}

static void add_group(cut_facts *facts, const cut_group_spec *group) {
    if (!group->uri) return;
    CUT_ADD_FACT(facts, "outlets", cut_text("workers"), cut_text(group->uri), cut_seconds(0),
                 cut_number(group->line));
    CUT_ADD_FACT(facts, "outlets", cut_text("checkpoints"), cut_text(group->checkpoints),
                 cut_seconds(group->checkpoint_every_us), cut_number(group->line));
    add_clients(facts, "workers", &group->clients);
    CUT_EACH(node, group->keyed_nodes)
        CUT_ADD_FACT(facts, "node_keys", cut_text(node->name), cut_text("keyed_by_entity"),
                     cut_number(1), cut_text("workers"), cut_number(node->line));
}

void cut_add_schema_facts(cut_facts *facts, const cut_draft *draft, const cut_plan *settings) {
    cut_arena arena = {0};
    cut_facts_begin_phase(facts, "schema");
    CUT_ADD_FACT(facts, "graph_file", cut_text(settings->text));
    CUT_EACH(rule, draft->rules)
        CUT_ADD_FACT(facts, "user_rules", cut_text(rule->file.text), cut_number(rule->file.line),
                     cut_text(rule->sql));
    add_graph(facts, draft->parent, settings);
    add_clients(facts, "graph", &draft->clients);
    add_outlets(facts, &settings->sink, &settings->snapshots);
    add_group(facts, &settings->group);
    if (settings->log.folder)
        CUT_ADD_FACT(facts, "outlets", cut_text("log"), cut_text(settings->log.folder),
                     cut_seconds(0), cut_number(settings->log.line));
    CUT_EACH(node, draft->nodes) add_node(facts, node, &arena);
    const cut_draft_node parent = {.name = draft->parent};
    if (draft->grain.text) add_word(facts, &parent, "grain", 1, draft->grain);
    add_words(facts, &parent, "entity", &draft->entity);
    CUT_EACH(edge, draft->edges) add_edge(facts, edge, edge - draft->edges.items + 1);
    CUT_EACH(time, draft->unclear_times)
        CUT_ADD_FACT(facts, "unclear_times", cut_text(time->key), cut_text(time->word.text),
                     cut_text(time->node), cut_text(time->zone), cut_number(time->word.line));
    cut_arena_free(&arena);
}
