#include "ingest/decode/float_key.h"

#include "base/number_text.h"
#include "graph/shared_rows.h"
#include "ingest/uri.h"

#include <math.h>

/* Whether it is digits with no needless zero before them. */
static bool is_plain_int(cut_bytes text) {
    size_t start = text.size > 0 && text.bytes[0] == '-';
    if (start == text.size || (text.bytes[start] == '0' && text.size > 1)) return false;
    for (size_t i = start; i < text.size; i++) {
        if (text.bytes[i] < '0' || text.bytes[i] > '9') return false;
    }
    return true;
}

/* Programs write a sign in an exponent, which an id in hexadecimal does not have. */
static bool has_exponent(cut_bytes text) {
    return text.size > 4 && text.bytes[text.size - 3] == '+';
}

bool cut_key_is_whole_float(cut_bytes text) {
    return text.size > 2 && memcmp(text.bytes + text.size - 2, ".0", 2) == 0 &&
           is_plain_int((cut_bytes){text.bytes, text.size - 2});
}

bool cut_key_from_text(cut_bytes text, cut_bytes *out) {
    *out = text;
    bool is_whole = cut_key_is_whole_float(text);
    double number = 0;
    if (!(is_whole || has_exponent(text)) || !cut_float_parse(text.bytes, text.size, &number))
        return true;
    if (is_whole) out->size -= 2;
    return fabs(number) < (double)CUT_EXACT_FLOAT_LIMIT;
}

bool cut_is_part_of_a_key(const cut_node *node, cut_column_id id) {
    CUT_EACH(below, node->below) {
        if (cut_ids_hold(&(*below)->above_key.parts, id)) return true;
    }
    CUT_EACH(sharer, node->sharers) {
        if (cut_is_part_of_a_key(*sharer, cut_copy_in_sharer(*sharer, id))) return true;
    }
    return cut_ids_hold(&node->key.parts, id) || cut_ids_hold(&node->primary_key.parts, id) ||
           cut_ids_hold(&node->entity.parts, id);
}

bool cut_source_keeps_key_text(const cut_source_address *address) {
    cut_arena arena = {0};
    bool keeps = strcmp(cut_source_option(address, "keys", &arena), "text") == 0;
    cut_arena_free(&arena);
    return keeps;
}
