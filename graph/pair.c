#include "graph/pair.h"

#include <string.h>

enum { NULL_BIT = 0x80 };

static size_t value_bytes(cut_pair_part part) {
    if (part.is_null) return 0;
    return part.type == CUT_STRING ? sizeof(cut_string) + part.cell.string->size : sizeof(cut_cell);
}

static char *pack_part(cut_pair_part part, char *out) {
    *out++ = (char)(cut_type_kind(part.type) | (part.is_null ? NULL_BIT : 0));
    if (part.is_null) return out;
    const void *value = part.type == CUT_STRING ? (const void *)part.cell.string : &part.cell;
    return mempcpy(out, value, value_bytes(part));
}

const cut_string *cut_pair_pack(cut_pair pair, cut_arena *arena) {
    size_t size = 2 + value_bytes(pair.first) + value_bytes(pair.second);
    cut_string *packed = cut_arena_alloc(arena, sizeof *packed + size);
    packed->size = (uint32_t)size;
    pack_part(pair.second, pack_part(pair.first, packed->bytes));
    return packed;
}

static bool unpack_part(cut_bytes *rest, cut_pair_part *out) {
    if (rest->size == 0) return false;
    unsigned char tag = (unsigned char)*rest->bytes++;
    rest->size--;
    *out = (cut_pair_part){.type = (cut_type)(tag & ~NULL_BIT), .is_null = tag & NULL_BIT};
    if (out->is_null) return true;
    if (out->type > CUT_DECIMAL ||
        rest->size < (out->type == CUT_STRING ? sizeof(cut_string) : sizeof(cut_cell)))
        return false;
    if (out->type == CUT_STRING) {
        out->cell.string = (const cut_string *)rest->bytes;
    } else {
        memcpy(&out->cell, rest->bytes, sizeof out->cell);
    }
    size_t size = value_bytes(*out);
    if (size > rest->size) return false;
    *rest = (cut_bytes){rest->bytes + size, rest->size - size};
    return true;
}

bool cut_pair_unpack(const cut_string *packed, cut_pair *out) {
    cut_bytes rest = {packed->bytes, packed->size};
    *out = (cut_pair){0};
    return unpack_part(&rest, &out->first) && unpack_part(&rest, &out->second) && rest.size == 0;
}
