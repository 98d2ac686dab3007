#include "engine/served/members.h"

#include <jansson.h>

static const char *skip_spaces(const char *at, const char *end) {
    while (at < end && (*at == ' ' || *at == '\t' || *at == '\r' || *at == '\n')) at++;
    return at;
}

/* From an opening quote to just after the closing one; NULL if there is none. */
static const char *skip_string(const char *at, const char *end) {
    for (at++; at < end; at++) {
        if (*at == '"') return at + 1;
        if (*at == '\\' && ++at == end) break;
    }
    return NULL;
}

static bool ends_value(char byte) {
    return byte == ',' || byte == ':' || byte == ']' || byte == '}' || (unsigned char)byte <= ' ';
}

/* Takes one value, and the spaces around it. It has no bytes if there is none. */
static cut_bytes take_value(const char **rest, const char *end) {
    const char *first = skip_spaces(*rest, end);
    const char *at = first;
    size_t depth = 0;
    while (at && at < end && (depth > 0 || !ends_value(*at))) {
        depth += *at == '[' || *at == '{';
        depth -= *at == ']' || *at == '}';
        at = *at == '"' ? skip_string(at, end) : at + 1;
    }
    if (!at || depth > 0) return (cut_bytes){0};
    *rest = skip_spaces(at, end);
    return (cut_bytes){first, (size_t)(at - first)};
}

static bool take_byte(const char **rest, const char *end, char byte) {
    if (*rest == end || **rest != byte) return false;
    *rest = skip_spaces(*rest + 1, end);
    return true;
}

static bool split(cut_bytes json, const char brackets[2], cut_arena *arena, cut_members *out) {
    *out = (cut_members){0};
    if (json.size == 0) return false;
    const char *end = json.bytes + json.size;
    const char *at = skip_spaces(json.bytes, end);
    if (!take_byte(&at, end, brackets[0])) return false;
    while (!take_byte(&at, end, brackets[1])) {
        cut_member member = {0};
        if (out->count > 0 && !take_byte(&at, end, ',')) return false;
        if (brackets[0] == '{' &&
            !(cut_read_json_string(take_value(&at, end), arena, &member.name) &&
              take_byte(&at, end, ':')))
            return false;
        member.value = take_value(&at, end);
        if (member.value.size == 0) return false;
        CUT_ARENA_PUSH(arena, *out, member);
    }
    return at == end;
}

bool cut_split_object(cut_bytes json, cut_arena *arena, cut_members *out) {
    return split(json, "{}", arena, out);
}

bool cut_split_array(cut_bytes json, cut_arena *arena, cut_members *out) {
    return split(json, "[]", arena, out);
}

bool cut_read_json_string(cut_bytes json, cut_arena *arena, cut_bytes *out) {
    if (json.size < 2 || json.bytes[0] != '"' || json.bytes[json.size - 1] != '"') return false;
    *out = (cut_bytes){json.bytes + 1, json.size - 2};
    if (!memchr(out->bytes, '\\', out->size)) return true;
    json_t *string = json_loadb(json.bytes, json.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    if (!string) return false;
    out->size = json_string_length(string);
    out->bytes = cut_arena_copy(arena, json_string_value(string), out->size);
    json_decref(string);
    return true;
}

bool cut_read_json_value(cut_type type, cut_bytes json, cut_arena *arena, cut_cell *out) {
    if (type == CUT_FLOAT) {
        char *text = cut_arena_copy(arena, json.bytes, json.size);
        char *end = NULL;
        out->real = strtod(text, &end);
        return json.size > 0 && end == text + json.size;
    }
    cut_bytes text = json;
    if ((type == CUT_STRING || type == CUT_TIMESTAMP) && !cut_read_json_string(json, arena, &text))
        return false;
    if (type != CUT_STRING) return text.size > 0 && cut_value_parse(type, text, out);
    out->string = cut_string_new(arena, text.bytes, text.size);
    return true;
}

cut_bytes cut_members_find(const cut_members *members, cut_bytes name, size_t likely) {
    for (size_t i = 0; i < members->count; i++) {
        const cut_member *member = &members->items[(likely + i) % members->count];
        if (cut_bytes_equal(member->name, name)) return member->value;
    }
    return (cut_bytes){0};
}
