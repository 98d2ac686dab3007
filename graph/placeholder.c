#include "graph/placeholder.h"

#include "base/memory.h"

#include <string.h>

/* Text, XML and JSON have the word itself. So have bytes in Avro. */
static const char *const texts[] = {
    CUT_PLACEHOLDER, "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==", /* Bytes, in base64 */
    "5f5f646562657a69756d5f756e617661696c61626c655f76616c7565",  /* or in hex. */
};

/* Arrays of text, bytes, integers and UUIDs, and an hstore. */
static const char *const json_texts[] = {
    "[\"" CUT_PLACEHOLDER "\"]",
    "[\"X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==\"]",
    ("[95,95,100,101,98,101,122,105,117,109,95,117,110,97,118,97,105,108,97,98,108,101,95,118,97,"
     "108,117,101]"),
    "[\"b68a35a7-17ad-35b3-af2a-ae46edb4545a\"]",
    "{\"" CUT_PLACEHOLDER "\":\"" CUT_PLACEHOLDER "\"}",
};

static bool is_same_json(cut_bytes text, const char *compact) {
    for (size_t i = 0; i < text.size; i++) {
        if ((unsigned char)text.bytes[i] > ' ' && text.bytes[i] != *compact++) return false;
    }
    return *compact == '\0';
}

bool cut_is_placeholder(cut_cell text) {
    return text.string && cut_is_placeholder_text(cut_bytes_of_string(text.string));
}

bool cut_is_placeholder_text(cut_bytes bytes) {
    if (bytes.size < strlen(CUT_PLACEHOLDER)) return false;
    for (size_t i = 0; i < CUT_COUNT_OF(texts); i++) {
        if (cut_bytes_equal(bytes, cut_bytes_of_text(texts[i]))) return true;
    }
    for (size_t i = 0; i < CUT_COUNT_OF(json_texts); i++) {
        if (bytes.bytes[0] == json_texts[i][0] && is_same_json(bytes, json_texts[i])) return true;
    }
    return false;
}

cut_cell cut_placeholder_new(cut_arena *arena) {
    return (cut_cell){.string = cut_string_new(arena, CUT_PLACEHOLDER, strlen(CUT_PLACEHOLDER))};
}

static const char before_old_key[] = CUT_PLACEHOLDER " of the key ";
enum { PREFIX_BYTES = sizeof before_old_key - 1 };

cut_cell cut_placeholder_with_old_key(cut_bytes key, cut_arena *arena) {
    char *text = cut_arena_alloc(arena, PREFIX_BYTES + key.size);
    memcpy(text, before_old_key, PREFIX_BYTES);
    memcpy(text + PREFIX_BYTES, key.bytes, key.size);
    return (cut_cell){.string = cut_string_new(arena, text, PREFIX_BYTES + key.size)};
}

bool cut_placeholder_find_old_key(cut_cell text, cut_bytes *key) {
    if (!text.string || text.string->size < PREFIX_BYTES ||
        memcmp(text.string->bytes, before_old_key, PREFIX_BYTES) != 0)
        return false;
    *key = (cut_bytes){text.string->bytes + PREFIX_BYTES, text.string->size - PREFIX_BYTES};
    return true;
}
