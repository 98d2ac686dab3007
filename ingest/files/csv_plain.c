#include "ingest/files/csv_plain.h"

#include "base/byte_search.h"
#include "base/value_text.h"
#include "ingest/decode/short_number.h"
#include "ingest/files/plain_lines.h"

/* Walks the bytes of a line that mean something: delimiters, quotes and carriage returns. */
typedef struct {
    const char *stretch, *end;
    uint64_t bits; /* Those of the stretch at hand that are still to come. */
    char delimiter, quote;
} marks;

/* Most lines fit in one stretch, and then no branch waits on a field's length. */
static inline uint64_t find_marks(const marks *at) {
    uint64_t bits = 0;
    for (int i = 0; i < CUT_BYTES_AFTER_LINE; i += CUT_VECTOR_BYTES) {
        cut_byte_vector bytes = cut_byte_vector_at(at->stretch + i);
        bits |= (uint64_t)cut_byte_vector_bits((bytes == (signed char)at->delimiter) |
                                               (bytes == (signed char)at->quote) | (bytes == '\r'))
                << i;
    }
    return bits;
}

/* The line's end, if there are no more. */
static inline const char *next_mark(marks *at) {
    while (at->bits == 0) {
        if (at->end - at->stretch <= CUT_BYTES_AFTER_LINE) return at->end;
        at->stretch += CUT_BYTES_AFTER_LINE;
        at->bits = find_marks(at);
    }
    const char *mark = at->stretch + __builtin_ctzll(at->bits);
    at->bits &= at->bits - 1;
    return CUT_MIN(mark, at->end);
}

/* Goes on from an opening quote, and returns the mark after the closing one; NULL if that is not
 * plain. Doubled quotes are plain only in a column that is not read. */
static inline const char *pass_quoted(marks *at, bool is_read) {
    for (;;) {
        const char *mark = next_mark(at);
        if (mark == at->end || *mark == '\r') return NULL;
        if (*mark != '"') continue;
        const char *after = next_mark(at);
        if (after != mark + 1) return NULL;
        if (after == at->end || *after != '"') return after;
        if (is_read) return NULL;
    }
}

/* A row with no value is passed over. */
static bool is_blank(const cut_csv_shape *shape, cut_bytes line) {
    for (size_t i = 0; i < line.size; i++) {
        char byte = line.bytes[i];
        if (byte != shape->delimiter && byte != '"' && byte != ' ' && byte != '\t') return false;
    }
    return true;
}

static inline bool put_text(const cut_plain_row *row, size_t field, cut_bytes text) {
    uint64_t word = 0;
    memcpy(&word, text.bytes, sizeof word);
    return cut_plain_put_word(row, field, text, word << (-text.size % sizeof word * 8));
}

bool cut_csv_decode_plain(const void *context, cut_bytes line, const cut_plain_row *row) {
    const cut_csv_shape *shape = context;
    if (is_blank(shape, line) || cut_bytes_equal(cut_without_bom(line), shape->header))
        return false;
    marks at = {line.bytes, line.bytes + line.size, 0, shape->delimiter,
                shape->has_quotes ? '"' : '\r'};
    at.bits = find_marks(&at);
    const char *start = line.bytes;
    for (size_t column = 0; column < shape->width; column++) {
        size_t field = shape->fields[column];
        const char *end = next_mark(&at);
        bool is_quoted = end == start && end < at.end && *end == '"';
        if (is_quoted) end = pass_quoted(&at, field != CUT_CSV_UNREAD);
        bool is_last = column + 1 == shape->width;
        if (!end || (is_last ? end != at.end : end == at.end || *end != shape->delimiter))
            return false;
        cut_bytes text = {start + is_quoted, (size_t)(end - start) - (is_quoted ? 2 : 0)};
        if (field != CUT_CSV_UNREAD &&
            !(end == start ? cut_plain_put_null(row, field) : put_text(row, field, text)))
            return false;
        start = end + 1;
    }
    return true;
}
