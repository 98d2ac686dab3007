#include "engine/profile/profile_text.h"

#include "engine/inspect/report.h"

enum { SHOWN_VALUES = 4, LEAST_CUT_WIDTH = 20, NUMBER_WIDTH = 10 };

/* Ends a cell of the table, which began at an offset in out. */
static void pad(cut_buffer *out, size_t start, size_t width) {
    size_t size = out->size - start;
    cut_buffer_printf(out, "%*s", (int)(2 + (size < width ? width - size : 0)), "");
}

static void write_value(const json_t *value, cut_buffer *out) {
    if (json_is_real(value)) {
        cut_buffer_printf(out, "%.6g", json_real_value(value));
    } else if (!value || json_is_null(value)) {
        cut_buffer_add_byte(out, '-');
    } else {
        cut_report_write_plain(value, out);
    }
}

static void write_cell(const json_t *value, size_t width, cut_buffer *out) {
    size_t start = out->size;
    write_value(value, out);
    pad(out, start, width);
}

static void write_commonest(const json_t *period, const json_t *distribution, cut_buffer *out) {
    const json_t *commonest = json_object_get(distribution, "commonest");
    for (size_t i = 0; i < CUT_MIN(json_array_size(commonest), SHOWN_VALUES); i++) {
        const json_t *entry = json_array_get(commonest, i);
        if (i > 0) cut_buffer_add_text(out, ", ");
        write_value(json_object_get(entry, "value"), out);
        cut_buffer_printf(out, " (%.1f%%)",
                          100.0 * (double)cut_report_count(entry, "count") /
                              (double)cut_report_count(period, "sampled_rows"));
    }
}

static const char *const shown_numbers[] = {"min", "p25", "p50", "p75", "max"};

static void write_numbers(const json_t *distribution, size_t width, cut_buffer *out) {
    const json_t *quantiles = json_object_get(distribution, "quantiles");
    for (size_t i = 0; i < CUT_COUNT_OF(shown_numbers); i++) {
        const json_t *holder = shown_numbers[i][0] == 'p' ? quantiles : distribution;
        write_cell(json_object_get(holder, shown_numbers[i]), width, out);
    }
}

static void end_line(cut_buffer *out) {
    while (out->bytes[out->size - 1] == ' ') out->size--;
    cut_buffer_add_byte(out, '\n');
}

/* value_width is 0 for categories. */
static void write_row(const json_t *period, const json_t *distribution, size_t value_width,
                      cut_buffer *out) {
    cut_buffer_add_text(out, "  ");
    write_cell(json_object_get(period, "cut"), LEAST_CUT_WIDTH, out);
    cut_buffer_printf(out, "%9lld  ", cut_report_count(period, "rows"));
    const json_t *stability = json_object_get(distribution, "psi");
    if (json_is_null(stability)) {
        cut_buffer_add_text(out, cut_report_count(period, "rows") > 0 ? "not final" : "");
    } else {
        cut_buffer_printf(out, "%5.1f%%  %6.3f  ",
                          100 * json_real_value(json_object_get(distribution, "null_share")),
                          json_real_value(stability));
        value_width > 0 ? write_numbers(distribution, value_width, out)
                        : write_commonest(period, distribution, out);
    }
    end_line(out);
}

static void write_column(const json_t *periods, const json_t *column, cut_buffer *out) {
    const char *kind = cut_report_string(column, "kind");
    size_t value_width = strcmp(kind, "category") == 0 ? 0
                         : strcmp(kind, "time") == 0   ? LEAST_CUT_WIDTH
                                                       : NUMBER_WIDTH;
    write_value(json_object_get(column, "name"), out);
    cut_buffer_printf(out, ": %s%s%s\n  %-*s  %9s  %6s  %6s  %s", cut_report_string(column, "type"),
                      strcmp(kind, "length") == 0 ? ", by its length" : "",
                      json_is_true(json_object_get(column, "is_label")) ? ", a label" : "",
                      LEAST_CUT_WIDTH, "cut", "rows", "NULL", "PSI",
                      value_width > 0 ? "" : "commonest");
    for (size_t i = 0; value_width > 0 && i < CUT_COUNT_OF(shown_numbers); i++)
        cut_buffer_printf(out, "%-*s  ", (int)value_width, shown_numbers[i]);
    end_line(out);
    for (size_t i = 0; i < json_array_size(periods); i++)
        write_row(json_array_get(periods, i), json_array_get(json_object_get(column, "cuts"), i),
                  value_width, out);
}

void cut_profile_write_text(const json_t *profile, cut_buffer *out) {
    const json_t *periods = json_object_get(profile, "cuts");
    const json_t *columns = json_object_get(profile, "columns");
    for (size_t i = 0; i < json_array_size(columns); i++) {
        if (i > 0) cut_buffer_add_byte(out, '\n');
        write_column(periods, json_array_get(columns, i), out);
    }
    for (size_t i = 0; i < json_array_size(periods); i++) {
        const json_t *period = json_array_get(periods, i);
        if (json_is_true(json_object_get(period, "exact"))) continue;
        cut_buffer_printf(out,
                          "\nRows, NULLs, min and max are exact. Where a cut has over %lld rows, "
                          "the rest is from a sample of that many.\n",
                          cut_report_count(period, "sampled_rows"));
        return;
    }
}
