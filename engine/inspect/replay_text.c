/* A replay's report, for people. */
#include "engine/inspect/replay_report.h"
#include "engine/inspect/report.h"

static void write_late_records(const json_t *row, cut_buffer *out) {
    const json_t *records = json_object_get(row, "late_records");
    for (size_t i = 0; i < json_array_size(records); i++) {
        cut_report_write_member("  late record of ", json_array_get(records, i), "node", out);
        cut_report_write_member(": ", json_array_get(records, i), "place", out);
        cut_buffer_add_byte(out, '\n');
    }
    long long more = cut_report_count(row, "more_late_records");
    if (more > 0) cut_buffer_printf(out, "  and up to %lld more\n", more);
}

static void write_row(const json_t *row, cut_buffer *out) {
    bool is_wrong = strcmp(cut_report_string(row, "verdict"), "wrong") == 0;
    cut_buffer_add_text(out, is_wrong ? "Wrong: " : "Changed since: ");
    json_is_null(json_object_get(row, "key")) ? cut_buffer_add_text(out, "a request")
                                              : cut_report_write_member("key ", row, "key", out);
    cut_report_write_member(" at the cut ", row, "cut", out);
    cut_report_write_member(" (", row, "line", out);
    cut_buffer_add_text(out, ")\n");
    const json_t *values = json_object_get(row, "columns");
    for (size_t i = 0; i < json_array_size(values); i++) {
        const json_t *value = json_array_get(values, i);
        cut_report_write_member("  ", value, "column", out);
        cut_report_write_member(": served ", value, "served", out);
        if (is_wrong) cut_report_write_member(", as of its commit ", value, "then", out);
        cut_report_write_member(", today ", value, "today", out);
        cut_buffer_add_byte(out, '\n');
    }
    if (json_is_string(json_object_get(row, "failure"))) {
        cut_report_write_member("  it cannot be computed: ", row, "failure", out);
        cut_buffer_add_byte(out, '\n');
    }
    write_late_records(row, out);
    cut_buffer_add_byte(out, '\n');
}

static void write_count(const json_t *report, const char *name, const char *what, cut_buffer *out) {
    long long count = cut_report_count(report, name);
    if (count > 0) cut_buffer_printf(out, "%s: %lld\n", what, count);
}

void cut_replay_report_write_text(const json_t *report, cut_buffer *out) {
    const json_t *rows = json_object_get(report, "differences");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        if (json_is_null(json_object_get(json_array_get(rows, i), "cause")))
            write_row(json_array_get(rows, i), out);
    }
    cut_buffer_printf(out, "Served rows: %lld\n", cut_report_count(report, "rows"));
    write_count(report, "equal", "Equal as of their commit", out);
    write_count(report, "wrong", "Wrong", out);
    write_count(report, "changed", "Changed since by late records", out);
    const json_t *causes = json_object_get(report, "causes");
    for (size_t i = 0; i < json_array_size(causes); i++) {
        const json_t *cause = json_array_get(causes, i);
        cut_buffer_printf(out, "Unknown (%s): %lld, since %s\n", cut_report_string(cause, "cause"),
                          cut_report_count(cause, "rows"), cut_report_string(cause, "message"));
    }
    write_count(report, "dropped", "Served, but dropped from the log", out);
    write_count(report, "torn_lines", "Unfinished last lines", out);
}
