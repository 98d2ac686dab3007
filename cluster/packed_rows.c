#include "cluster/packed_rows.h"

cut_batch cut_shape_of(const cut_heading *headings, size_t count, cut_arena *arena) {
    cut_batch shape = {0, count, CUT_ARRAY(arena, cut_column, count)};
    for (size_t i = 0; i < count; i++)
        shape.columns[i] = (cut_column){.id = (cut_column_id)i, .type = headings[i].type};
    return shape;
}

void cut_wire_add_headings(cut_buffer *out, const cut_headings *headings) {
    CUT_EACH(heading, *headings) {
        cut_wire_add_text(out, heading->name);
        cut_wire_add(out, heading->type);
    }
}

cut_headings cut_wire_headings(cut_wire *wire, cut_arena *arena) {
    cut_headings headings = {0};
    while (wire->rest.size > 0 && !wire->damaged) {
        const char *name = cut_wire_text_in(wire, arena);
        uint64_t type = cut_wire_number(wire);
        wire->damaged |= !cut_is_type(type);
        if (!wire->damaged) CUT_ARENA_PUSH(arena, headings, (cut_heading){name, (cut_type)type});
    }
    return headings;
}
