#include "service/http/reservation.h"

enum { UNCOUNTED_BYTES = 32 << 10 };

static size_t counted(size_t bytes) {
    return bytes > UNCOUNTED_BYTES ? bytes - UNCOUNTED_BYTES : 0;
}

bool cut_reservation_resize(cut_reservation *reservation, size_t bytes) {
    cut_message_memory *memory = reservation->memory;
    size_t before = counted(reservation->bytes);
    size_t after = counted(bytes);
    for (size_t used = memory->used_bytes; after != before;) {
        if (used - before + after > memory->most_bytes) return false;
        if (atomic_compare_exchange_weak(&memory->used_bytes, &used, used - before + after)) break;
    }
    reservation->bytes = bytes;
    return true;
}

/* The sizes of jansson's values, with what malloc adds to them. */
size_t cut_parsed_json_bytes(cut_bytes text) {
    static const uint8_t sizes[UINT8_MAX + 1] = {
        [','] = 48, ['"'] = 24, [':'] = 80, [']'] = 128, ['}'] = 224};
    size_t bytes = text.size;
    for (size_t i = 0; i < text.size; i++) bytes += sizes[(uint8_t)text.bytes[i]];
    return bytes;
}
