/* Makes one report from those of a group's shards. */
#include "engine/inspect/replay_report.h"
#include "engine/inspect/report.h"

static void add_counts(json_t *whole, const json_t *part) {
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)part, name, value) {
        if (json_is_integer(value))
            json_object_set_new(
                whole, name,
                json_integer(cut_report_count(whole, name) + json_integer_value(value)));
    }
}

/* Each item of the lists has a name under `key`, and counts. */
static void add_by_name(json_t *whole, const json_t *part, const char *key) {
    for (size_t i = 0; i < json_array_size(part); i++) {
        json_t *item = json_array_get(part, i);
        size_t same = 0;
        while (same < json_array_size(whole) &&
               !json_equal(json_object_get(json_array_get(whole, same), key),
                           json_object_get(item, key)))
            same++;
        if (same < json_array_size(whole)) {
            add_counts(json_array_get(whole, same), item);
        } else {
            json_array_append(whole, item);
        }
    }
}

static int64_t time_in(const json_t *object, const char *name, int64_t otherwise) {
    cut_cell time;
    return cut_value_parse(CUT_TIMESTAMP, cut_bytes_of_text(cut_report_string(object, name)), &time)
               ? time.integer
               : otherwise;
}

static void widen_times(json_t *whole, const json_t *part) {
    if (time_in(part, "first_served", INT64_MAX) < time_in(whole, "first_served", INT64_MAX))
        json_object_set(whole, "first_served", json_object_get(part, "first_served"));
    if (time_in(part, "last_served", INT64_MIN) > time_in(whole, "last_served", INT64_MIN))
        json_object_set(whole, "last_served", json_object_get(part, "last_served"));
}

static int list_of(const json_t *difference) {
    const char *verdict = cut_report_string(difference, "verdict");
    if (strcmp(verdict, "unknown") == 0) return CUT_UNKNOWN_ROWS;
    return strcmp(verdict, "wrong") == 0 ? CUT_WRONG_ROWS : CUT_CHANGED_ROWS;
}

static bool comes_first(const json_t *a, const json_t *b) {
    if (!a || !b) return a != NULL;
    if (list_of(a) != list_of(b)) return list_of(a) < list_of(b);
    return time_in(a, "served_at", 0) <= time_in(b, "served_at", 0);
}

static void merge_differences(json_t *whole, const json_t *part, size_t limit) {
    const json_t *left = json_object_get(whole, "differences");
    const json_t *right = json_object_get(part, "differences");
    size_t count = json_array_size(left) + json_array_size(right);
    json_t *merged = json_array();
    for (size_t i = 0, j = 0; i + j < CUT_MIN(count, limit);) {
        bool is_left = comes_first(json_array_get(left, i), json_array_get(right, j));
        json_array_append(merged, is_left ? json_array_get(left, i++) : json_array_get(right, j++));
    }
    json_int_t more = (json_int_t)(count - json_array_size(merged));
    json_object_set_new(whole, "differences", merged);
    json_object_set_new(whole, "more_differences",
                        json_integer(cut_report_count(whole, "more_differences") + more));
}

void cut_replay_report_merge(json_t *whole, const json_t *part, size_t limit) {
    add_counts(whole, part);
    widen_times(whole, part);
    add_by_name(json_object_get(whole, "causes"), json_object_get(part, "causes"), "cause");
    add_by_name(json_object_get(whole, "columns"), json_object_get(part, "columns"), "column");
    merge_differences(whole, part, limit);
}
