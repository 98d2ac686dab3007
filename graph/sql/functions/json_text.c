#include "graph/sql/functions/json_text.h"

#include <jansson.h>
#include <string.h>

/* Moves *rest past one mark, such as a brace or a comma. Returns that, or 0 at the end. */
static char take_mark(cut_bytes *rest) {
    for (char mark = 0; rest->size > 0;) {
        rest->size--;
        mark = *rest->bytes++;
        if ((unsigned char)mark > ' ') return mark;
    }
    return 0;
}

/* Moves *rest past one value, which the caller frees. It is NULL where a list ends instead. */
static json_t *take_value(cut_bytes *rest, cut_bytes *text) {
    json_error_t outcome;
    json_t *value = json_loadb(rest->bytes, rest->size,
                               JSON_DECODE_ANY | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL |
                                   JSON_DISABLE_EOF_CHECK,
                               &outcome);
    *text = (cut_bytes){rest->bytes, value ? (size_t)outcome.position : 0};
    *rest = (cut_bytes){rest->bytes + text->size, rest->size - text->size};
    return value;
}

cut_bytes cut_json_text_member(cut_bytes document, cut_bytes name) {
    cut_bytes found = {0};
    for (bool has_more = take_mark(&document) == '{'; has_more;) {
        cut_bytes text;
        json_t *key = take_value(&document, &text);
        if (!key) break;
        take_mark(&document);
        json_decref(take_value(&document, &text));
        if (cut_bytes_equal(name, (cut_bytes){json_string_value(key), json_string_length(key)}))
            found = text;
        json_decref(key);
        has_more = take_mark(&document) == ',';
    }
    return found;
}

cut_bytes cut_json_text_item(cut_bytes document, size_t index) {
    for (bool has_more = take_mark(&document) == '['; has_more; index--) {
        cut_bytes text;
        json_decref(take_value(&document, &text));
        if (index == 0 && text.size > 0) return text;
        has_more = take_mark(&document) == ',';
    }
    return (cut_bytes){0};
}

const cut_string *cut_json_text_compact(cut_bytes text, cut_arena *arena) {
    char *kept = cut_arena_alloc(arena, text.size);
    size_t size = 0;
    bool is_quoted = false;
    for (size_t i = 0; i < text.size; i++) {
        char next = text.bytes[i];
        if (is_quoted || (unsigned char)next > ' ') kept[size++] = next;
        if (next == '\\') kept[size++] = text.bytes[++i];
        is_quoted ^= next == '"';
    }
    return cut_string_new(arena, kept, size);
}
