#include "cluster/packed_report.h"

enum { MOST_DEPTH = 64 };

static void add_members(cut_buffer *out, json_t *object) {
    const char *name = NULL;
    json_t *member = NULL;
    cut_wire_add(out, json_object_size(object));
    json_object_foreach(object, name, member) {
        cut_wire_add_text(out, name);
        cut_wire_add_report(out, member);
    }
}

void cut_wire_add_report(cut_buffer *out, json_t *report) {
    cut_wire_add(out, json_typeof(report));
    if (json_is_object(report)) add_members(out, report);
    if (json_is_array(report)) cut_wire_add(out, json_array_size(report));
    for (size_t i = 0; i < json_array_size(report); i++)
        cut_wire_add_report(out, json_array_get(report, i));
    if (json_is_string(report))
        cut_wire_add_bytes(out, json_string_value(report), json_string_length(report));
    if (json_is_integer(report)) cut_wire_add(out, (uint64_t)json_integer_value(report));
    if (json_is_real(report))
        cut_buffer_add(out, &(double){json_real_value(report)}, sizeof(double));
}

static json_t *read_value(cut_wire *wire, int depth);

static json_t *read_container(cut_wire *wire, json_t *container, int depth) {
    wire->damaged |= depth > MOST_DEPTH;
    for (uint64_t left = cut_wire_number(wire); left > 0 && !wire->damaged; left--) {
        if (json_is_array(container)) {
            json_array_append_new(container, read_value(wire, depth + 1));
            continue;
        }
        cut_bytes name = cut_wire_bytes(wire);
        json_object_setn_new_nocheck(container, name.bytes, name.size, read_value(wire, depth + 1));
    }
    return container;
}

static json_t *read_value(cut_wire *wire, int depth) {
    uint64_t type = cut_wire_number(wire);
    if (type == JSON_OBJECT) return read_container(wire, json_object(), depth);
    if (type == JSON_ARRAY) return read_container(wire, json_array(), depth);
    if (type == JSON_INTEGER) return json_integer((json_int_t)cut_wire_number(wire));
    if (type == JSON_STRING) {
        cut_bytes text = cut_wire_bytes(wire);
        return json_stringn_nocheck(text.bytes, text.size);
    }
    if (type != JSON_REAL) return type == JSON_NULL ? json_null() : json_boolean(type == JSON_TRUE);
    double real = 0;
    cut_wire_copy(wire, &real, sizeof real);
    return json_real(real);
}

json_t *cut_wire_report(cut_wire *wire) { return read_value(wire, 0); }
