#include "engine/eval/flow.h"

#include "engine/eval/side.h"
#include "engine/eval/ties.h"

static cut_side *new_side(cut_program *program) {
    cut_side *side = CUT_ARRAY(&program->arena, cut_side, 1);
    *side = (cut_side){.timing.date = CUT_ALL_TIME,
                       .axis = &program->axis,
                       .most_key_rows = program->limits.block_rows};
    return side;
}

cut_side *cut_side_of_table(cut_program *program, const cut_node *node, cut_table_kind kind,
                            cut_timing timing) {
    cut_side *side = new_side(program);
    side->node = node;
    side->timing = timing;
    side->timing.heeds_known &= node->known_key != CUT_NO_COLUMN;
    side->table = cut_store_table(program->store, program->plan, node, kind, &program->arena);
    side->is_index = kind == CUT_TABLE_INDEX;
    side->is_latest = kind == CUT_TABLE_LATEST;
    CUT_ARENA_PUSH(&program->arena, program->tables, (cut_table_use){side, node, kind});
    return side;
}

cut_side *cut_side_of_scratch(cut_program *program, cut_scratch *scratch) {
    cut_side *side = new_side(program);
    side->scratch = scratch;
    return side;
}

static cut_flow start(cut_program *program, cut_origin_kind origin, cut_side *side,
                      cut_column_id key, cut_form form) {
    cut_stage_plan *stage = CUT_ARRAY(&program->arena, cut_stage_plan, 1);
    *stage = (cut_stage_plan){
        .origin = origin, .index = program->state_count++, .side = side, .key = key, .form = form};
    return (cut_flow){.program = program, .stage = stage, .key = key, .form = form};
}

cut_flow cut_flow_of_rows(cut_program *program, cut_side *side) {
    cut_flow flow =
        start(program, CUT_ORIGIN_ROWS, side, cut_side_layout(side)->key, cut_side_form(side));
    flow.has_ties = side->scratch && side->scratch->has_ties;
    return flow;
}

cut_flow cut_flow_of_keys(cut_program *program, cut_side *side, cut_column_id key) {
    if (!side->scratch) {
        side->node = NULL;
        side->is_index = false;
        side->most_key_rows = program->limits.history_rows;
    }
    return start(program, CUT_ORIGIN_KEYS, side, key,
                 program->axis.cuts ? CUT_TIMELESS : CUT_POINTS);
}

cut_flow cut_flow_of_given(cut_program *program, cut_column_id key) {
    return start(program, CUT_ORIGIN_GIVEN, NULL, key, CUT_TIMELESS);
}

cut_flow cut_flow_of_first_side(cut_program *program, cut_column_id key) {
    return start(program, CUT_ORIGIN_FIRST_SIDE, NULL, key, CUT_TIMELESS);
}

cut_step *cut_flow_add(cut_flow *flow, cut_step_kind kind) {
    cut_stage_plan *stage = flow->stage;
    cut_step *step = CUT_ARRAY(&flow->program->arena, cut_step, 1);
    *step = (cut_step){.kind = kind,
                       .index = flow->program->state_count++,
                       .previous = stage->last,
                       .join = {.at = CUT_NO_COLUMN, .marker = CUT_NO_COLUMN}};
    *(stage->last ? &stage->last->next : &stage->first) = step;
    stage->last = step;
    return step;
}

cut_step *cut_flow_add_match(cut_flow *flow, cut_step_kind kind, cut_column_id key,
                             cut_side *side) {
    CUT_ASSERT(side->broadcast || flow->key == key);
    cut_step *step = cut_flow_add(flow, kind);
    step->key = key;
    step->side = side;
    step->splits = flow->form != CUT_POINTS && side->axis == &flow->program->axis &&
                   cut_side_form(side) != CUT_TIMELESS;
    if (step->splits) flow->form = CUT_INTERVALS;
    flow->was_split |= step->splits;
    return step;
}

void cut_flow_let_split(cut_flow *flow, cut_step *step) {
    step->splits = flow->form != CUT_POINTS && flow->program->axis.count != 1;
    if (step->splits) flow->form = CUT_INTERVALS;
}

cut_column_id cut_flow_add_key_to(cut_flow *flow, const cut_node *node) {
    const cut_key *key = &node->above_key;
    if (flow->key != key->id && !cut_ids_hold(&node->above->stored, key->id))
        cut_flow_add(flow, CUT_STEP_ADD_KEY)->composite = key;
    return key->id;
}

void cut_flow_explode(cut_flow *flow) {
    if (flow->form == CUT_POINTS || flow->program->axis.count == 1) return;
    cut_flow_add(flow, CUT_STEP_EXPLODE);
    flow->form = CUT_POINTS;
}

void cut_flow_end(cut_flow *flow, cut_scratch *scratch) {
    cut_step *step = cut_flow_add(flow, scratch ? CUT_STEP_TO_SCRATCH : CUT_STEP_TO_OUTPUT);
    step->scratch = scratch;
    step->is_placed = scratch && flow->key == scratch->layout.key;
    if (scratch && flow->has_ties) {
        scratch->has_ties = true;
        cut_layout_order_by(&scratch->layout, flow->program->tie);
    }
    CUT_ARENA_PUSH(&flow->program->arena, flow->program->stages, flow->stage);
}

void cut_flow_end_in_table(cut_flow *flow, cut_reduced_table *table) {
    cut_flow_add(flow, CUT_STEP_TO_REDUCED)->reduced = table;
    CUT_ARENA_PUSH(&flow->program->arena, flow->program->stages, flow->stage);
}

cut_scratch *cut_flow_shuffle(cut_flow *flow, cut_column_id key) {
    cut_program *program = flow->program;
    cut_scratch *scratch = cut_program_add_scratch(program, key, flow->form);
    if (flow->form != CUT_TIMELESS) cut_layout_order_by(&scratch->layout, program->from);
    if (flow->form == CUT_INTERVALS) cut_layout_order_by(&scratch->layout, program->to);
    if (cut_rows_carry_turns(program)) cut_layout_order_by(&scratch->layout, program->turn);
    cut_flow_end(flow, scratch);
    cut_flow before = *flow;
    *flow = cut_flow_of_rows(program, cut_side_of_scratch(program, scratch));
    flow->was_shuffled = true;
    flow->was_split = before.was_split;
    flow->grouping = before.grouping;
    return scratch;
}

void cut_flow_order_by(cut_flow *flow, cut_column_id key) {
    if (flow->key != key) cut_flow_shuffle(flow, key);
}
