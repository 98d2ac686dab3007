#include "engine/diff/diff_text.h"

#include "engine/inspect/report_cuts.h"

enum { EXAMPLES_IN_TEXT = 3 };

static void write_examples(const json_t *tally, cut_buffer *out) {
    const json_t *examples = json_object_get(tally, "examples");
    for (size_t i = 0; i < CUT_MIN(json_array_size(examples), EXAMPLES_IN_TEXT); i++) {
        const json_t *example = json_array_get(examples, i);
        cut_report_write_member("    ", example, "key", out);
        cut_report_write_member(" at ", example, "cut", out);
        if (json_object_get(example, "old")) {
            cut_report_write_member(": ", example, "old", out);
            cut_report_write_member(" becomes ", example, "new", out);
        }
        cut_buffer_add_byte(out, '\n');
    }
}

static void write_rows(const json_t *tally, cut_buffer *out) {
    long long rows = cut_report_count(tally, "rows");
    cut_buffer_printf(out, "%lld row%s", rows, rows == 1 ? "" : "s");
}

static void write_if_other(const json_t *column, const char *old, const char *new,
                           cut_buffer *out) {
    if (json_equal(json_object_get(column, old), json_object_get(column, new))) return;
    cut_report_write_member("  was ", column, old, out);
    cut_report_write_member("\n  now ", column, new, out);
    cut_buffer_add_byte(out, '\n');
}

static void write_columns(const json_t *report, cut_buffer *out) {
    static const char *const kinds[] = {"added", "removed"};
    size_t index = 0;
    json_t *column = NULL;
    for (size_t i = 0; i < CUT_COUNT_OF(kinds); i++) {
        json_array_foreach(json_object_get(report, kinds[i]), index, column) {
            cut_report_write_member("", column, "column", out);
            cut_buffer_printf(out, " is %s\n", kinds[i]);
        }
    }
    json_array_foreach(json_object_get(report, "changed"), index, column) {
        cut_report_write_member("", column, "column", out);
        cut_buffer_add_text(out, " changes in ");
        write_rows(column, out);
        cut_buffer_add_byte(out, '\n');
        write_if_other(column, "old_type", "new_type", out);
        write_if_other(column, "old_sql", "new_sql", out);
        write_examples(column, out);
    }
}

static void write_moved(const json_t *tally, const char *how, cut_buffer *out) {
    if (cut_report_count(tally, "rows") == 0) return;
    cut_buffer_printf(out, "Only the %s graph gives ", how);
    write_rows(tally, out);
    cut_buffer_add_byte(out, '\n');
    write_examples(tally, out);
}

void cut_diff_write_text(const json_t *report, cut_buffer *out) {
    size_t index = 0;
    json_t *node = NULL;
    json_array_foreach(json_object_get(report, "rebuilt"), index, node) {
        cut_report_write_member("", node, "node", out);
        cut_report_write_member(" needs its source, since ", node, "reason", out);
        cut_buffer_add_text(out, ".\n");
    }
    if (index > 0) cut_buffer_add_text(out, "So both graphs read the sources as they are now.\n");
    write_columns(report, out);
    write_moved(json_object_get(report, "entered"), "new", out);
    write_moved(json_object_get(report, "left"), "old", out);
    cut_buffer_add_text(out, "Of the ");
    write_rows(report, out);
    long long unchanged = cut_report_count(report, "unchanged");
    cut_buffer_add_text(out, " that both graphs give");
    cut_report_write_cuts(report, out);
    cut_buffer_printf(out, ", %lld would change. %lld column%s the same.\n",
                      cut_report_count(report, "changed_rows"), unchanged,
                      unchanged == 1 ? " stays" : "s stay");
}
