/* engine/output/table.c: aligned columns, for a person at a terminal. */
#include "engine/output/format.h"

#include <utf8proc.h>

/* A result of up to MOST_ROWS is shown whole, and a longer one by its first few. */
enum { MOST_ROWS = 500, FEW_ROWS = 40, WIDEST_CELL = 60 };

/* Users' text must not move the cursor, or pass for a tab or a newline of ours. */
static void add_visible(cut_buffer *out, cut_bytes text) {
    for (size_t at = 0, count = 0; at < text.size; count++) {
        utf8proc_int32_t letter = 0;
        utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)text.bytes + at,
                                                 (utf8proc_ssize_t)(text.size - at), &letter);
        if (count == WIDEST_CELL) {
            cut_buffer_add_text(out, "...");
            return;
        }
        bool is_control = size < 0 || utf8proc_category(letter) == UTF8PROC_CATEGORY_CC;
        is_control ? cut_buffer_printf(out, "\\x%02x", (unsigned)letter & 0xFF)
                   : cut_buffer_add(out, text.bytes + at, (size_t)size);
        at += (size_t)CUT_MAX(size, 1);
    }
}

static void add_cell(cut_buffer *out, cut_type type, cut_cell value) {
    cut_buffer text = {0};
    if (type == CUT_FLOAT) {
        cut_buffer_printf(&text, "%.10g", value.real);
    } else if (cut_type_is_nested(type)) {
        cut_json_add_value(&text, type, value);
    } else if (type != CUT_STRING) {
        char *room = cut_buffer_room(&text, CUT_VALUE_TEXT_BYTES);
        text.size = cut_value_format(type, value, room);
    }
    add_visible(out, type == CUT_STRING ? cut_bytes_of_string(value.string) : cut_bytes_of(&text));
    cut_buffer_free(&text);
}

static cut_status begin(const cut_headings *headings, cut_buffer *out, cut_error *err) {
    (void)err;
    CUT_EACH(heading, *headings) {
        add_visible(out, cut_bytes_of_text(heading->name));
        cut_buffer_add_byte(out, '\t');
    }
    cut_buffer_add_byte(out, '\n');
    return CUT_OK;
}

/* A batch's later rows cannot be among the first, so they are only counted. */
static void encode(const cut_headings *headings, const cut_batch *rows, cut_buffer *out) {
    for (size_t row = 0; row < rows->rows; row++) {
        for (size_t i = 0; row < MOST_ROWS && i < headings->count; i++) {
            const cut_column *column = &rows->columns[i];
            cut_is_null(column, row) ? cut_buffer_add_text(out, "NULL")
                                     : add_cell(out, column->type, column->cells[row]);
            cut_buffer_add_byte(out, '\t');
        }
        cut_buffer_add_byte(out, '\n');
    }
}

const cut_format cut_table_format = {begin, encode};

void cut_table_text_add(cut_table_text *table, cut_bytes encoded) {
    for (size_t i = 0; i < encoded.size; i++) {
        if (table->line_count <= MOST_ROWS) cut_buffer_add_byte(&table->lines, encoded.bytes[i]);
        table->line_count += encoded.bytes[i] == '\n';
    }
}

static size_t width_of(const char *cell, size_t size) {
    size_t width = 0;
    for (size_t at = 0; at < size;) {
        utf8proc_int32_t letter = 0;
        at += (size_t)utf8proc_iterate((const uint8_t *)cell + at, (utf8proc_ssize_t)(size - at),
                                       &letter);
        width += (size_t)utf8proc_charwidth(letter);
    }
    return width;
}

static const char *add_line(cut_buffer *out, const char *cell, const cut_headings *headings,
                            const size_t *widths) {
    for (size_t i = 0; i < headings->count; i++) {
        size_t size = strcspn(cell, "\t");
        int padding = (int)(widths[i] - width_of(cell, size));
        bool is_number = cut_type_is_number(headings->items[i].type);
        bool is_last = i + 1 == headings->count;
        cut_buffer_printf(out, "%*s%.*s%*s", is_number ? padding : 0, "", (int)size, cell,
                          is_last ? 0 : 2 + (is_number ? 0 : padding), "");
        cell += size + 1;
    }
    cut_buffer_add_byte(out, '\n');
    return cell + 1;
}

void cut_table_text_finish(cut_table_text *table, const cut_headings *headings, cut_buffer *out) {
    size_t *widths = cut_alloc(headings->count, sizeof *widths);
    size_t rows = table->line_count - 1;
    char *text = cut_buffer_text(&table->lines);
    if (rows > MOST_ROWS) {
        char *end = text;
        for (size_t line = 0; line <= FEW_ROWS; line++) end += strcspn(end, "\n") + 1;
        *end = '\0';
    }
    const char *lines = text;
    for (const char *cell = lines; *cell; cell++) {
        for (size_t i = 0; i < headings->count; i++, cell += strcspn(cell, "\t") + 1)
            widths[i] = CUT_MAX(widths[i], width_of(cell, strcspn(cell, "\t")));
    }
    lines = add_line(out, lines, headings, widths);
    for (size_t i = 0; i < headings->count; i++) {
        memset(cut_buffer_room(out, widths[i]), '-', widths[i]);
        out->size += widths[i];
        cut_buffer_add_text(out, i + 1 < headings->count ? "  " : "\n");
    }
    while (*lines) lines = add_line(out, lines, headings, widths);
    cut_buffer_printf(out,
                      rows > MOST_ROWS ? "(%zu row%s; the first %d are shown)\n" : "(%zu row%s)\n",
                      rows, rows == 1 ? "" : "s", FEW_ROWS);
    free(widths);
}
