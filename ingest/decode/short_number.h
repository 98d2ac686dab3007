/* ingest/decode/short_number.h: reads a number of up to eight characters from one word. Numbers
 * differ in length, so a loop over their digits would end where the processor cannot guess. It
 * gives just what cut_plain_put_text would, and leaves anything unusual to that. */
#ifndef CUT_INGEST_DECODE_SHORT_NUMBER_H
#define CUT_INGEST_DECODE_SHORT_NUMBER_H

#include "base/number_text_digits.h"
#include "ingest/decode/plain_value.h"

enum { CUT_SHORT_NUMBER_BYTES = sizeof(uint64_t) };

/* digits has the text, less its zeros, in its last `size` bytes. */
static inline bool cut_read_short_float(const cut_plain_row *row, uint64_t digits, size_t size,
                                        double *out) {
    static const double powers[] = {1e7, 1e6, 1e5, 1e4, 1e3, 1e2, 1e1, 1, 1};
    enum { POINT = '.' ^ '0', BEFORE_THREE_DECIMALS = 4 };
    uint64_t others = cut_non_digits(digits);
    size_t point = others ? (size_t)__builtin_ctzll(others) / 8 : CUT_SHORT_NUMBER_BYTES;
    if (others) {
        uint64_t before = (UINT64_C(1) << 8 * point) - 1;
        if ((uint8_t)(digits >> 8 * point) != POINT || point == CUT_SHORT_NUMBER_BYTES - size ||
            row->doubts_points ||
            (point == BEFORE_THREE_DECIMALS && !row->records->source_fields.has_three_decimals))
            return false;
        digits = (digits & before) << 8 | (digits & ~before << 8);
    }
    *out = cut_value_of_digits(digits) / powers[point];
    return !cut_non_digits(digits);
}

/* Returns whether the text is plain. Unless it is longer than one, `word` ends with it. */
static inline bool cut_plain_put_word(const cut_plain_row *row, size_t field, cut_bytes text,
                                      uint64_t word) {
    cut_type type = row->records->fields[field].type;
    if ((type != CUT_INT && type != CUT_FLOAT) || text.size - 1 >= CUT_SHORT_NUMBER_BYTES ||
        row->records->node->source.null_values.count > 0)
        return cut_plain_put_text(row, field, text);
    uint64_t digits = (word ^ CUT_ASCII_ZEROS) & UINT64_MAX
                                                     << 8 * (CUT_SHORT_NUMBER_BYTES - text.size);
    const cut_column *column = &row->columns[field];
    cut_cell *out = &column->cells[row->row];
    if (type == CUT_INT) out->integer = cut_value_of_digits(digits);
    if (type == CUT_INT ? cut_non_digits(digits) != 0
                        : !cut_read_short_float(row, digits, text.size, &out->real))
        return cut_plain_put_text(row, field, text);
    column->nulls[row->row] = 0;
    return true;
}

#endif
