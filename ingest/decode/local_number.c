#include "ingest/decode/local_number.h"

#include "base/memory.h"
#include "base/number_text.h"

enum { GROUP_DIGITS = 3, LONGEST_NUMBER = 400 };

static size_t count_digits(cut_bytes text, size_t from) {
    size_t end = from;
    while (end < text.size && text.bytes[end] >= '0' && text.bytes[end] <= '9') end++;
    return end - from;
}

static size_t sign_size(cut_bytes text) {
    return text.size > 0 && (text.bytes[0] == '-' || text.bytes[0] == '+');
}

static bool may_lead_groups(cut_bytes text, size_t from) {
    size_t digits = count_digits(text, from);
    return digits > 0 && digits <= GROUP_DIGITS && text.bytes[from] != '0';
}

/* The size of the mark at `from` if a whole group follows it, and else 0. */
static size_t group_mark_size(cut_bytes text, size_t from, const char *other_mark) {
    const char *const marks[] = {other_mark, " ", "\u00A0", "\u202F", "'", "\u2019"};
    for (size_t i = 0; i < CUT_COUNT_OF(marks); i++) {
        size_t size = strlen(marks[i]);
        if (text.size - from >= size && memcmp(text.bytes + from, marks[i], size) == 0)
            return count_digits(text, from + size) == GROUP_DIGITS ? size : 0;
    }
    return 0;
}

/* plain has room for the text. */
static bool write_plain(cut_bytes text, char decimal_mark, char *plain, cut_bytes *out) {
    const char *other_mark = decimal_mark == ',' ? "." : ",";
    bool may_have_groups = may_lead_groups(text, sign_size(text));
    size_t at = sign_size(text) + count_digits(text, sign_size(text));
    char *end = mempcpy(plain, text.bytes, at);
    for (size_t mark = 0; may_have_groups && (mark = group_mark_size(text, at, other_mark));
         at += mark + GROUP_DIGITS)
        end = mempcpy(end, text.bytes + at + mark, GROUP_DIGITS);
    for (; at < text.size; at++) {
        if (text.bytes[at] == *other_mark) return false;
        *end++ = (char)(text.bytes[at] == decimal_mark ? '.' : text.bytes[at]);
    }
    *out = (cut_bytes){plain, (size_t)(end - plain)};
    return true;
}

bool cut_local_number_to_plain(cut_bytes text, char decimal_mark, cut_arena *arena,
                               cut_bytes *out) {
    return write_plain(text, decimal_mark, cut_arena_alloc(arena, text.size + 1), out);
}

static bool is_number_with(cut_bytes text, char decimal_mark) {
    char room[LONGEST_NUMBER];
    double number = 0;
    return text.size <= sizeof room && write_plain(text, decimal_mark, room, &text) &&
           cut_float_parse(text.bytes, text.size, &number);
}

cut_decimal_mark cut_decimal_mark_of(cut_bytes text) {
    text = cut_bytes_trim(text);
    if (text.size == 0 ||
        !(memchr(text.bytes, '.', text.size) || memchr(text.bytes, ',', text.size)))
        return CUT_MARK_NONE;
    if (is_number_with(text, '.'))
        return is_number_with(text, ',') ? CUT_MARK_EITHER : CUT_MARK_POINT;
    return is_number_with(text, ',') ? CUT_MARK_COMMA : CUT_MARK_NONE;
}
