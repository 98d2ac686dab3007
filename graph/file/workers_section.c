/* Reads the graph's `workers`. */
#include "base/number_text.h"
#include "base/timestamp.h"
#include "graph/file/sections.h"

enum { MOST_STANDBYS = 4 };

static uint32_t read_shards(cut_document *document, cut_yaml value) {
    cut_word word = cut_yaml_as_word(document, value, "shards");
    int64_t count = 0;
    if (word.text && !(cut_int_parse(word.text, strlen(word.text), &count) && count >= 1 &&
                       count <= CUT_MOST_SHARDS))
        cut_fault(&document->faults, word.line, "shards must be a whole number from 1 to %d",
                  CUT_MOST_SHARDS);
    return (uint32_t)count;
}

static uint32_t read_standbys(cut_document *document, cut_yaml value) {
    cut_word word = cut_yaml_as_word(document, value, "standbys");
    int64_t count = 0;
    if (word.text && !(cut_int_parse(word.text, strlen(word.text), &count) && count >= 0 &&
                       count <= MOST_STANDBYS))
        cut_fault(&document->faults, word.line, "standbys must be a whole number from 0 to %d",
                  MOST_STANDBYS);
    return (uint32_t)count;
}

cut_group_spec cut_read_group(cut_document *document, const cut_yaml_map *graph) {
    static const char *const keys[] = {
        "group",       "shards",          "standbys", "checkpoints", "checkpoint_every",
        "partitioner", "keyed_by_entity", "kafka",    NULL};
    const char *what = "workers";
    cut_yaml value = cut_yaml_get(graph, what);
    if (!value) return (cut_group_spec){0};
    cut_group_spec group = {.line = cut_yaml_line(value)};
    cut_yaml_map map = cut_yaml_as_map(document, value, what, keys);
    cut_yaml uri = cut_yaml_need(document, &map, "group", what, group.line);
    group.uri = cut_yaml_as_address(document, uri, "group").text;
    group.shards = read_shards(document, cut_yaml_need(document, &map, "shards", what, group.line));
    group.standbys = read_standbys(document, cut_yaml_get(&map, "standbys"));
    cut_yaml checkpoints = cut_yaml_need(document, &map, "checkpoints", what, group.line);
    group.checkpoints = cut_yaml_as_address(document, checkpoints, "checkpoints").text;
    group.checkpoint_every_us =
        cut_yaml_as_duration(document, cut_yaml_get(&map, "checkpoint_every"), "checkpoint_every")
            .us;
    if (group.checkpoint_every_us == 0) group.checkpoint_every_us = 60 * CUT_SECOND_US;
    int partitioner = cut_yaml_as_choice(document, cut_yaml_get(&map, "partitioner"), "partitioner",
                                         cut_partitioner_names);
    group.partitioner = partitioner < 0 ? CUT_MURMUR2 : (cut_partitioner)partitioner;
    cut_words keyed =
        cut_yaml_as_words(document, cut_yaml_get(&map, "keyed_by_entity"), "keyed_by_entity");
    CUT_EACH(node, keyed)
        CUT_ARENA_PUSH(document->arena, group.keyed_nodes,
                       (cut_setting){node->text, NULL, node->line});
    group.clients = cut_read_clients(document, graph, &map);
    return group;
}
