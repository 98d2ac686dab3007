/* Reads the graph's `sink`, `snapshots` and `log`. */
#include "base/timestamp.h"
#include "base/value_text.h"
#include "graph/file/sections.h"

cut_sink_spec cut_read_sink(cut_document *document, const cut_yaml_map *graph) {
    static const char *const keys[] = {"to", "every", "kafka", "registry", NULL};
    cut_yaml value = cut_yaml_get(graph, "sink");
    if (!value) return (cut_sink_spec){0};
    cut_sink_spec sink = {.line = cut_yaml_line(value)};
    cut_yaml_map map = cut_yaml_as_map(document, value, "sink", keys);
    sink.uri =
        cut_yaml_as_address(document, cut_yaml_need(document, &map, "to", "sink", sink.line), "to")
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
    schedule.folder = cut_yaml_as_address(document, to, "to").text;
    schedule.every = read_cadence(document, every);
    schedule.zone = document->settings->cut_zone;
    schedule.has_first_cut =
        cut_yaml_as_time(document, cut_yaml_get(&map, "from"), "from", &schedule.first_cut_us);
    int format = cut_yaml_as_choice(document, cut_yaml_get(&map, "format"), "format", formats);
    if (format < 0 && schedule.folder) format = format_in_address(schedule.folder);
    schedule.format = formats[CUT_MAX(format, 0)];
    return schedule;
}

typedef struct {
    const char *key;
    double usual, least, most;
} number_range;

static double read_number(cut_document *document, const cut_yaml_map *map, number_range range) {
    cut_word word = cut_yaml_as_word(document, cut_yaml_get(map, range.key), range.key);
    cut_cell number = {0};
    if (!word.text) return range.usual;
    if (cut_value_parse(CUT_FLOAT, cut_bytes_of_text(word.text), &number) &&
        number.real >= range.least && number.real <= range.most)
        return number.real;
    cut_fault(&document->faults, word.line, "%s must be a number from %g to %.0f", range.key,
              range.least, range.most);
    return range.usual;
}

cut_log_spec cut_read_log(cut_document *document, const cut_yaml_map *graph) {
    static const char *const keys[] = {"to", "percent", "keep", "megabytes", NULL};
    cut_yaml value = cut_yaml_get(graph, "log");
    if (!value) return (cut_log_spec){0};
    cut_log_spec log = {.line = cut_yaml_line(value)};
    cut_yaml_map map = cut_yaml_as_map(document, value, "log", keys);
    cut_yaml to = cut_yaml_need(document, &map, "to", "log", log.line);
    log.folder = cut_yaml_as_address(document, to, "to").text;
    log.percent = read_number(document, &map, (number_range){"percent", 100, 0.1, 100});
    double megabytes = read_number(document, &map, (number_range){"megabytes", 1000, 0.1, 1e7});
    log.most_bytes = (int64_t)(megabytes * 1e6);
    log.keep_us = cut_yaml_as_duration(document, cut_yaml_get(&map, "keep"), "keep").us;
    if (log.keep_us == 0) log.keep_us = 7 * CUT_DAY_US;
    if (log.folder && strstr(log.folder, "://"))
        cut_fault(&document->faults, log.line,
                  "the log goes to a folder on this machine, where `forget` can erase from it; "
                  "give `to` a path");
    return log;
}
