#include "cluster/packed_rows.h"

cut_batch cut_shape_of(const cut_heading *headings, size_t count, cut_arena *arena) {
    cut_batch shape = {0, count, CUT_ARRAY(arena, cut_column, count)};
    for (size_t i = 0; i < count; i++)
        shape.columns[i] = (cut_column){.id = (cut_column_id)i, .type = headings[i].type};
    return shape;
}

void cut_wire_add_shape(cut_buffer *out, const cut_batch *rows) {
    cut_wire_add(out, rows->width);
    for (size_t i = 0; i < rows->width; i++) {
        cut_wire_add(out, (uint64_t)rows->columns[i].id);
        cut_wire_add(out, rows->columns[i].type);
    }
}

cut_batch cut_wire_shape(cut_wire *wire, cut_arena *arena) {
    CUT_LIST(cut_column) columns = {0};
    for (uint64_t left = cut_wire_number(wire); left > 0 && !wire->damaged; left--) {
        cut_column_id id = (cut_column_id)cut_wire_number(wire);
        uint64_t type = cut_wire_number(wire);
        wire->damaged |= !cut_is_type(type);
        if (!wire->damaged)
            CUT_ARENA_PUSH(arena, columns, (cut_column){.id = id, .type = (cut_type)type});
    }
    return (cut_batch){0, columns.count, columns.items};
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
