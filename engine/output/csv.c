/* engine/output/csv.c: CSV in which NULL is nothing, and an empty string is two quotes. */
#include "base/number_text.h"
#include "engine/output/format.h"

#include <csv.h>

static void add_text(cut_buffer *out, cut_bytes text) {
    bool needs_quotes = text.size == 0;
    for (size_t i = 0; i < text.size; i++)
        needs_quotes |= text.bytes[i] == ',' || text.bytes[i] == '"' || text.bytes[i] == '\n' ||
                        text.bytes[i] == '\r';
    if (!needs_quotes) {
        cut_buffer_add(out, text.bytes, text.size);
        return;
    }
    size_t most = 2 * text.size + 2;
    char *room = cut_buffer_room(out, most);
    out->size += csv_write(room, most, text.bytes, text.size);
}

/* Spreadsheets for East Asia take the full-width signs too. */
static bool starts_with_sign(cut_bytes text) {
    static const char *const signs[] = {"=", "+", "-", "@", "\uFF1D", "\uFF0B", "\uFF0D", "\uFF20"};
    for (size_t i = 0; i < CUT_COUNT_OF(signs); i++) {
        size_t size = strlen(signs[i]);
        if (text.size >= size && memcmp(text.bytes, signs[i], size) == 0) return true;
    }
    return false;
}

/* A spreadsheet that splits at semicolons or tabs does not see our quotes, so a cell may also begin
 * after one of those, or after a line's end. It may drop the spaces and quotes that come first. */
static void add_inert_text(cut_buffer *out, cut_bytes text) {
    cut_buffer inert = {0};
    bool begins_cell = true;
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.bytes[i];
        if (begins_cell && starts_with_sign((cut_bytes){text.bytes + i, text.size - i}))
            cut_buffer_add_byte(&inert, '\'');
        cut_buffer_add_byte(&inert, byte);
        begins_cell = byte == ';' || byte == '\t' || byte == '\n' || byte == '\r' ||
                      (begins_cell && ((unsigned char)byte <= ' ' || byte == '"'));
    }
    add_text(out, cut_bytes_of(&inert));
    cut_buffer_free(&inert);
}

typedef void text_writer(cut_buffer *out, cut_bytes text);

static void add_bytes(cut_buffer *out, cut_type type, cut_cell value, text_writer *add) {
    cut_buffer list = {0};
    if (type != CUT_STRING) cut_json_add_value(&list, type, value);
    add(out, type == CUT_STRING ? cut_bytes_of_string(value.string) : cut_bytes_of(&list));
    if (type != CUT_STRING) cut_buffer_free(&list);
}

static void add_header(const cut_headings *headings, cut_buffer *out, text_writer *add) {
    for (size_t i = 0; i < headings->count; i++) {
        add(out, cut_bytes_of_text(headings->items[i].name));
        cut_buffer_add_byte(out, i + 1 < headings->count ? ',' : '\n');
    }
}

/* Where a recent value's text is in the output. Cuts repeat down a column, and so do values from
 * one cut to the next; floats repeat along a row too, since over one event the sum, the mean and
 * both extremes are equal. */
typedef struct {
    int64_t bits;
    size_t start, size;
} remembered;

enum { SLOT_BITS = 7, SLOTS = 1 << SLOT_BITS };

static inline char *add_remembered(const cut_buffer *out, char *at, remembered *slots,
                                   cut_type type, cut_cell value) {
    remembered *last = &slots[cut_cell_slot(value, SLOT_BITS)];
    if (last->size == 0 || last->bits != value.integer) {
        *last = (remembered){value.integer, (size_t)(at - out->bytes),
                             type == CUT_FLOAT ? cut_float_format(value.real, at)
                                               : cut_value_format(type, value, at)};
    } else {
        char text[CUT_VALUE_TEXT_BYTES]; /* The two places may overlap. */
        memcpy(text, out->bytes + last->start, sizeof text);
        memcpy(at, text, sizeof text);
    }
    return at + last->size;
}

static void add_rows(const cut_headings *headings, const cut_batch *rows, cut_buffer *out,
                     text_writer *add) {
    size_t width = headings->count;
    size_t row_room = width * (CUT_VALUE_TEXT_BYTES + 1);
    remembered recent[CUT_TIMESTAMP + 1][SLOTS];
    for (size_t i = 0; i < SLOTS; i++)
        recent[CUT_BOOL][i].size = recent[CUT_FLOAT][i].size = recent[CUT_TIMESTAMP][i].size = 0;
    for (size_t row = 0; row < rows->rows; row++) {
        char *at = cut_buffer_room(out, row_room);
        for (size_t i = 0; i < width; i++, *at++ = ',') {
            const cut_column *column = &rows->columns[i];
            if (cut_is_null(column, row)) continue;
            cut_cell value = column->cells[row];
            if (column->type == CUT_INT && (uint64_t)value.integer < 10) {
                *at++ = (char)('0' + value.integer);
            } else if (column->type == CUT_INT) {
                at += cut_int_format(value.integer, at);
            } else if (cut_type_is_decimal(column->type)) {
                at += cut_value_format(column->type, value, at);
            } else if (!cut_type_has_bytes(column->type)) {
                at = add_remembered(out, at, recent[column->type], column->type, value);
            } else {
                out->size = (size_t)(at - out->bytes);
                add_bytes(out, column->type, value, add);
                at = cut_buffer_room(out, row_room);
            }
        }
        at[-1] = '\n';
        out->size = (size_t)(at - out->bytes);
    }
}

static cut_status begin_exact(const cut_headings *headings, cut_buffer *out, cut_error *err) {
    (void)err;
    add_header(headings, out, add_text);
    return CUT_OK;
}

static void encode_exact(const cut_headings *headings, const cut_batch *rows, cut_buffer *out) {
    add_rows(headings, rows, out, add_text);
}

static cut_status begin_inert(const cut_headings *headings, cut_buffer *out, cut_error *err) {
    (void)err;
    add_header(headings, out, add_inert_text);
    return CUT_OK;
}

static void encode_inert(const cut_headings *headings, const cut_batch *rows, cut_buffer *out) {
    add_rows(headings, rows, out, add_inert_text);
}

const cut_format cut_csv_format = {begin_exact, encode_exact};
const cut_format cut_spreadsheet_format = {begin_inert, encode_inert};
