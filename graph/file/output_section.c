/* Reads the graph's `sink` and `snapshots`. */
#include "base/timestamp.h"
#include "graph/file/sections.h"

cut_sink_spec cut_read_sink(cut_document *document, const cut_yaml_map *graph) {
    static const char *const keys[] = {"to", "every", "kafka", "registry", NULL};
    cut_yaml value = cut_yaml_get(graph, "sink");
    if (!value) return (cut_sink_spec){0};
    cut_sink_spec sink = {.line = cut_yaml_line(value)};
    cut_yaml_map map = cut_yaml_as_map(document, value, "sink", keys);
    sink.uri =
        cut_yaml_as_word(document, cut_yaml_need(document, &map, "to", "sink", sink.line), "to")
            .text;
    sink.every_us = cut_yaml_as_duration(document, cut_yaml_get(&map, "every"), "every").us;
    if (sink.every_us == 0) sink.every_us = CUT_SECOND_US;
    sink.clients = cut_read_clients(document, graph, &map);
    return sink;
}

static const char *const formats[] = {"csv", "jsonl", "avro", "parquet", "arrow", NULL};

/* As in s3://bucket/path?format=parquet; or -1. */
static int format_in_address(const char *address) {
    const char *option = strstr(address, "?format=");
    if (!option) option = strstr(address, "&format=");
    for (int i = 0; option && formats[i]; i++) {
        if (strncmp(option + strlen("?format="), formats[i], strlen(formats[i])) == 0) return i;
    }
    return -1;
}

static cut_cadence read_cadence(cut_document *document, cut_yaml value) {
    cut_word word = cut_yaml_as_word(document, value, "every");
    cut_cadence cadence = {0};
    cut_error reason;
    if (word.text && cut_cadence_parse(word.text, &cadence, &reason) != CUT_OK)
        cut_fault(&document->faults, word.line, "every: %s", reason.message);
    if (cadence.months > 0 && document->settings->zone_conflict)
        cut_fault(
            &document->faults, word.line,
            "a month could begin in either of two zones, since %s; give the graph a `timezone`",
            document->settings->zone_conflict);
    return cadence;
}

cut_schedule_spec cut_read_schedule(cut_document *document, const cut_yaml_map *graph) {
    static const char *const keys[] = {"to", "every", "from", "format", NULL};
    const char *what = "snapshots";
    cut_yaml value = cut_yaml_get(graph, what);
    if (!value) return (cut_schedule_spec){0};
    cut_schedule_spec schedule = {.line = cut_yaml_line(value)};
    cut_yaml_map map = cut_yaml_as_map(document, value, what, keys);
    cut_yaml to = cut_yaml_need(document, &map, "to", what, schedule.line);
    cut_yaml every = cut_yaml_need(document, &map, "every", what, schedule.line);
    schedule.folder = cut_yaml_as_word(document, to, "to").text;
    schedule.every = read_cadence(document, every);
    schedule.zone = document->settings->cut_zone;
    schedule.has_first_cut =
        cut_yaml_as_time(document, cut_yaml_get(&map, "from"), "from", &schedule.first_cut_us);
    int format = cut_yaml_as_choice(document, cut_yaml_get(&map, "format"), "format", formats);
    if (format < 0 && schedule.folder) format = format_in_address(schedule.folder);
    schedule.format = formats[CUT_MAX(format, 0)];
    return schedule;
}
