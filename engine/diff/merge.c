#include "engine/diff/merge.h"

#include "engine/inspect/report.h"

static void add_count(json_t *whole, const json_t *part, const char *name) {
    json_object_set_new(whole, name,
                        json_integer(cut_report_count(whole, name) + cut_report_count(part, name)));
}

static void add_tally(json_t *whole, const json_t *part, size_t most_examples) {
    add_count(whole, part, "rows");
    json_t *examples = json_object_get(whole, "examples");
    const json_t *more = json_object_get(part, "examples");
    for (size_t i = 0; i < json_array_size(more) && json_array_size(examples) < most_examples; i++)
        json_array_append(examples, json_array_get(more, i));
}

static json_t *find_changed(const json_t *report, const char *name) {
    const json_t *changed = json_object_get(report, "changed");
    for (size_t i = 0; i < json_array_size(changed); i++) {
        if (strcmp(cut_report_string(json_array_get(changed, i), "column"), name) == 0)
            return json_array_get(changed, i);
    }
    return NULL;
}

/* A column that only some shards have found changed keeps its place among the outputs. */
static void merge_columns(const cut_inspection *inspection, json_t *whole, const json_t *part) {
    json_int_t compared = cut_report_count(whole, "unchanged") +
                          (json_int_t)json_array_size(json_object_get(whole, "changed"));
    json_t *changed = json_array();
    CUT_EACH(id, inspection->graph->outputs) {
        json_t *first = find_changed(whole, cut_plan_name(inspection->graph, *id));
        json_t *second = find_changed(part, cut_plan_name(inspection->graph, *id));
        if (first && second) add_tally(first, second, inspection->limit);
        if (first || second) json_array_append(changed, first ? first : second);
    }
    json_object_set_new(whole, "unchanged",
                        json_integer(compared - (json_int_t)json_array_size(changed)));
    json_object_set_new(whole, "changed", changed);
}

void cut_diff_merge(const cut_inspection *inspection, json_t *whole, const json_t *part) {
    merge_columns(inspection, whole, part);
    add_count(whole, part, "rows");
    add_count(whole, part, "changed_rows");
    add_tally(json_object_get(whole, "entered"), json_object_get(part, "entered"),
              inspection->limit);
    add_tally(json_object_get(whole, "left"), json_object_get(part, "left"), inspection->limit);
}
