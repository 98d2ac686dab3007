/* Functions that measure, cut and join text. Positions count characters, from 1. */
#include "graph/sql/functions/text.h"

#include "base/memory.h"
#include "graph/sql/function.h"

#include <utf8proc.h>

enum { LONGEST_RESULT_BYTES = 64 << 20, LEFT = 1, RIGHT = 2 };

static cut_string *reserve(cut_arena *arena, size_t size) {
    cut_string *string = cut_arena_alloc(arena, sizeof *string + size);
    string->size = 0;
    return string;
}

static void append(cut_string *string, const char *bytes, size_t size) {
    memcpy(string->bytes + string->size, bytes, size);
    string->size += (uint32_t)size;
}

static bool give(cut_call *call, cut_bytes text, size_t first, size_t end, cut_cell *out) {
    out->string = cut_string_new(call->arena, text.bytes + first, end - first);
    return true;
}

static bool refuse_length(cut_call *call) {
    return cut_call_fail(call, "the text would be over %d MiB", LONGEST_RESULT_BYTES >> 20);
}

static int64_t count_characters(const cut_string *text) {
    int64_t count = 0;
    for (size_t i = 0; i < text->size; i++) count += (text->bytes[i] & 0xC0) != 0x80;
    return count;
}

static bool length(cut_call *call, const cut_cell *in, cut_cell *out) {
    (void)call;
    out->integer = count_characters(in[0].string);
    return true;
}

static bool word_count(cut_call *call, const cut_cell *in, cut_cell *out) {
    (void)call;
    const cut_string *text = in[0].string;
    out->integer = 0;
    for (size_t i = 0, was_space = true; i < text->size; i++) {
        bool is_space = text->bytes[i] == ' ' || (text->bytes[i] >= '\t' && text->bytes[i] <= '\r');
        out->integer += was_space && !is_space;
        was_space = is_space;
    }
    return true;
}

const cut_string *cut_text_change_case(const cut_string *text, bool upper, cut_arena *arena) {
    /* No character's other case takes over twice its bytes. */
    cut_string *result = reserve(arena, 2 * (size_t)text->size);
    for (size_t at = 0; at < text->size;) {
        int32_t character = 0;
        ssize_t size = utf8proc_iterate((const uint8_t *)text->bytes + at,
                                        (ssize_t)(text->size - at), &character);
        CUT_ASSERT(size > 0);
        at += (size_t)size;
        character = upper ? utf8proc_toupper(character) : utf8proc_tolower(character);
        result->size +=
            (uint32_t)utf8proc_encode_char(character, (uint8_t *)result->bytes + result->size);
    }
    return result;
}

static bool change_case(cut_call *call, const cut_cell *in, cut_cell *out) {
    out->string =
        cut_text_change_case(in[0].string, call->expression->function->variant, call->arena);
    return true;
}

static bool concatenate(cut_call *call, const cut_cell *in, cut_cell *out) {
    size_t size = (size_t)in[0].string->size + in[1].string->size;
    if (size > LONGEST_RESULT_BYTES) return refuse_length(call);
    cut_string *result = reserve(call->arena, size);
    append(result, in[0].string->bytes, in[0].string->size);
    append(result, in[1].string->bytes, in[1].string->size);
    out->string = result;
    return true;
}

static bool holds_character(cut_bytes set, cut_bytes text, size_t at) {
    return memmem(set.bytes, set.size, text.bytes + at, cut_text_next(text, at) - at) != NULL;
}

static bool trim(cut_call *call, const cut_cell *in, cut_cell *out) {
    cut_bytes text = cut_bytes_of_string(in[0].string);
    cut_bytes set =
        call->expression->count > 1 ? cut_bytes_of_string(in[1].string) : cut_bytes_of_text(" ");
    int sides = call->expression->function->variant;
    size_t first = 0;
    while (sides & LEFT && first < text.size && holds_character(set, text, first))
        first = cut_text_next(text, first);
    size_t end = sides & RIGHT ? first : text.size;
    for (size_t at = end; at < text.size; at = cut_text_next(text, at)) {
        if (!holds_character(set, text, at)) end = cut_text_next(text, at);
    }
    return give(call, text, first, end, out);
}

static size_t offset_of(cut_bytes text, int64_t characters) {
    size_t at = 0;
    for (; characters > 0 && at < text.size; characters--) at = cut_text_next(text, at);
    return at;
}

static int64_t clamp(int64_t value) { return CUT_MAX(CUT_MIN(value, INT32_MAX), INT32_MIN); }

/* A negative start counts from the end, and a negative length goes back from the start. */
static bool substring(cut_call *call, const cut_cell *in, cut_cell *out) {
    cut_bytes text = cut_bytes_of_string(in[0].string);
    int64_t start = clamp(in[1].integer);
    start = start >= 0 ? start - 1 : CUT_MAX(count_characters(in[0].string) + start, 0);
    int64_t stop = start + (call->expression->count > 2 ? clamp(in[2].integer) : INT32_MAX);
    return give(call, text, offset_of(text, CUT_MIN(start, stop)),
                offset_of(text, CUT_MAX(start, stop)), out);
}

/* Where `wanted`, which is not empty, next starts; else the text's size. */
static size_t find(cut_bytes text, size_t from, const cut_string *wanted) {
    const char *found = memmem(text.bytes + from, text.size - from, wanted->bytes, wanted->size);
    return found ? (size_t)(found - text.bytes) : text.size;
}

static size_t count_matches(cut_bytes text, const cut_string *wanted) {
    size_t count = 0;
    for (size_t at = 0; (at = find(text, at, wanted)) < text.size; at += wanted->size) count++;
    return count;
}

static bool replace(cut_call *call, const cut_cell *in, cut_cell *out) {
    cut_bytes text = cut_bytes_of_string(in[0].string);
    const cut_string *old = in[1].string;
    *out = in[0];
    if (old->size == 0) return true;
    size_t size = text.size + count_matches(text, old) * in[2].string->size;
    if (size > LONGEST_RESULT_BYTES) return refuse_length(call);
    cut_string *result = reserve(call->arena, size);
    for (size_t at = 0, found = 0; at < text.size; at = found + old->size) {
        found = find(text, at, old);
        append(result, text.bytes + at, found - at);
        if (found < text.size) append(result, in[2].string->bytes, in[2].string->size);
    }
    out->string = result;
    return true;
}

/* A negative part counts from the end. With no separator, each character is a part. */
static bool split_part(cut_call *call, const cut_cell *in, cut_cell *out) {
    cut_bytes text = cut_bytes_of_string(in[0].string);
    const cut_string *separator = in[1].string;
    int64_t parts = separator->size ? (int64_t)count_matches(text, separator) + 1
                                    : count_characters(in[0].string);
    int64_t part = in[2].integer < 0 ? parts + in[2].integer : in[2].integer - 1;
    if (part < 0 || part >= parts) return give(call, text, 0, 0, out);
    if (separator->size == 0)
        return give(call, text, offset_of(text, part), offset_of(text, part + 1), out);
    size_t first = 0;
    for (; part > 0; part--) first = find(text, first, separator) + separator->size;
    return give(call, text, first, find(text, first, separator), out);
}

static bool has_part(cut_call *call, const cut_cell *in, cut_cell *out) {
    const cut_string *text = in[0].string;
    const cut_string *part = in[1].string;
    int side = call->expression->function->variant;
    size_t reach = side ? CUT_MIN(part->size, text->size) : text->size;
    const char *from = text->bytes + (side == RIGHT ? text->size - reach : 0);
    out->integer = memmem(from, reach, part->bytes, part->size) != NULL;
    return true;
}

const cut_function cut_text_functions[] = {
    {"||", "ss>s", .each_row = concatenate},
    {"length", "s>i", .each_row = length},
    {"len", "s>i", .each_row = length},
    {"word_count", "s>i", .each_row = word_count},
    {"lower", "s>s", change_case, .variant = false},
    {"upper", "s>s", change_case, .variant = true},
    {"trim", "s>s", trim, .variant = LEFT | RIGHT},
    {"trim", "ss>s", trim, .variant = LEFT | RIGHT},
    {"ltrim", "s>s", trim, .variant = LEFT},
    {"ltrim", "ss>s", trim, .variant = LEFT},
    {"rtrim", "s>s", trim, .variant = RIGHT},
    {"rtrim", "ss>s", trim, .variant = RIGHT},
    {"substr", "si>s", .each_row = substring},
    {"substr", "sii>s", .each_row = substring},
    {"replace", "sss>s", .each_row = replace},
    {"split_part", "ssi>s", .each_row = split_part},
    {"starts_with", "ss>b", has_part, .variant = LEFT},
    {"ends_with", "ss>b", has_part, .variant = RIGHT},
    {"contains", "ss>b", .each_row = has_part},
    {0},
};
