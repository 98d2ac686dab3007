#include "cluster/part.h"

void cut_wire_add_part_head(cut_buffer *out, const cut_plan *plan, cut_part_head head) {
    cut_wire_add(out, CUT_PROTOCOL);
    cut_wire_add_text(out, plan->digest.text);
    cut_wire_add(out, head.kind);
    cut_wire_add(out, head.store);
    cut_wire_add_need(out, head.need);
}

cut_status cut_wire_part_head(cut_wire *wire, const cut_plan *plan, cut_part_head *out,
                              cut_error *err) {
    cut_status status = cut_check_protocol(wire, err);
    if (status == CUT_OK) status = cut_check_same_plan(wire, plan, err);
    uint64_t kind = cut_wire_number(wire);
    out->kind = (cut_part_kind)kind;
    out->store = (uint32_t)cut_wire_number(wire);
    out->need = cut_wire_need(wire);
    return status == CUT_OK && (wire->damaged || kind >= CUT_PART_KINDS)
               ? cut_refuse_damaged_question(err)
               : status;
}
