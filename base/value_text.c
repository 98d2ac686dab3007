#include "base/value_text.h"

#include "base/decimal.h"
#include "base/macros.h"
#include "base/number_text.h"
#include "base/timestamp.h"

#include <stdio.h>
#include <utf8proc.h>

enum { MOST_QUOTED_BYTES = 80 };

static bool is_blank(char byte) { return byte == ' ' || byte == '\t'; }

cut_bytes cut_bytes_trim(cut_bytes text) {
    while (text.size > 0 && is_blank(text.bytes[text.size - 1])) text.size--;
    for (; text.size > 0 && is_blank(text.bytes[0]); text.size--) text.bytes++;
    return text;
}

/* Negative if the bytes at *at are not a character. */
static int32_t next_character(cut_bytes text, size_t *at) {
    const uint8_t *bytes = (const uint8_t *)text.bytes + *at;
    int32_t character = *bytes;
    ssize_t size =
        character < 0x80 ? 1 : utf8proc_iterate(bytes, (ssize_t)(text.size - *at), &character);
    *at += size > 0 ? (size_t)size : 1;
    return size > 0 ? character : -1;
}

static bool is_ascii(cut_bytes text) {
    uint64_t all_bits = 0;
    uint64_t word = 0;
    for (size_t i = 0; text.size < sizeof word && i < text.size; i++)
        all_bits |= (uint8_t)text.bytes[i];
    for (size_t i = 0; text.size >= sizeof word && i < text.size; i += sizeof word) {
        memcpy(&word, text.bytes + CUT_MIN(i, text.size - sizeof word), sizeof word);
        all_bits |= word;
    }
    return (all_bits & UINT64_C(0x8080808080808080)) == 0;
}

bool cut_bytes_are_utf8(cut_bytes text) {
    for (size_t at = is_ascii(text) ? text.size : 0; at < text.size;) {
        if (next_character(text, &at) < 0) return false;
    }
    return true;
}

size_t cut_value_format(cut_type type, cut_cell cell, char *out) {
    switch (cut_type_kind(type)) {
    case CUT_DECIMAL: return cut_decimal_format(cell.integer, cut_type_scale(type), out);
    case CUT_INT: return cut_int_format(cell.integer, out);
    case CUT_FLOAT: return cut_float_format(cell.real, out);
    case CUT_TIMESTAMP: return cut_timestamp_format(cell.integer, out);
    default:
        memcpy(out, cell.integer ? "true\0" : "false", sizeof "false");
        return cell.integer ? 4 : 5;
    }
}

bool cut_value_parse(cut_type type, cut_bytes text, cut_cell *out) {
    text = cut_bytes_trim(text);
    if (type == CUT_INT) return cut_int_parse(text.bytes, text.size, &out->integer);
    if (type == CUT_FLOAT) return cut_float_parse(text.bytes, text.size, &out->real);
    if (type == CUT_TIMESTAMP)
        return cut_timestamp_parse(text.bytes, text.size, NULL, &out->integer);
    if (cut_type_is_decimal(type))
        return cut_decimal_parse(text.bytes, text.size, type, &out->integer) == CUT_DECIMAL_EXACT;
    bool value = false;
    bool parsed = cut_bool_parse(text.bytes, text.size, &value);
    out->integer = value;
    return parsed;
}

/* Spaces that look like a plain one, or like nothing, would hide why a name or a value is wrong. */
static bool is_visible(int32_t character) {
    return character >= ' ' && (character < 0x7F || character > 0xA0) && character != 0x200B &&
           character != 0x202F && character != 0xFEFF;
}

cut_quoted cut_quote(cut_bytes text) {
    cut_quoted quoted = {"\""};
    char *end = quoted.text + 1;
    size_t at = 0;
    while (at < text.size && at < MOST_QUOTED_BYTES) {
        size_t start = at;
        int32_t character = next_character(text, &at);
        bool prints = is_visible(character);
        for (; start < at; start++) {
            end += snprintf(end, sizeof "\\xFF", prints ? "%c" : "\\x%02X",
                            (unsigned char)text.bytes[start]);
        }
    }
    (void)snprintf(end, sizeof "...\"", "%s\"", at < text.size ? "..." : "");
    return quoted;
}
