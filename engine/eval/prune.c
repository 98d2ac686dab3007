/* engine/eval/prune.c: walks a program backwards, from its outputs, to find the columns that
 * each place in it needs. */
#include "engine/eval/side.h"
#include "engine/eval/ties.h"

typedef struct {
    cut_program *program;
    const cut_stage_plan
        *running; /* The stage at hand or, if that is local, the one that runs it. */
} pruner;

static bool *copy_of(cut_program *program, const bool *live) {
    bool *copy = CUT_ZEROED(&program->arena, bool, program->types.count);
    return live ? memcpy(copy, live, program->types.count) : copy;
}

static void set_all(bool *live, const cut_column_ids *ids, bool value) {
    CUT_EACH(id, *ids) live[*id] = value;
}

static void set_if_any(bool *live, cut_column_id id, bool value) {
    if (id != CUT_NO_COLUMN) live[id] = value;
}

/* Changes `needed`. */
static void read_side(const pruner *at, cut_side *side, bool *needed) {
    cut_program *program = at->program;
    cut_scratch *scratch = side->scratch;
    needed[CUT_COLUMN_CUT] = false;
    cut_side_mark_inputs(program, side, needed);
    for (cut_column_id id = 0; (size_t)id < program->types.count; id++) {
        if (needed[id]) CUT_ARENA_PUSH(&program->arena, side->columns, id);
    }
    if (!scratch) return;
    if (!scratch->live) {
        scratch->live = copy_of(program, NULL);
        scratch->last_reader = at->running;
    }
    set_all(scratch->live, &side->columns, true);
}

static void prune_join(const pruner *at, cut_step *step, bool *live) {
    cut_join *join = &step->join;
    CUT_EACH(id, join->offered) {
        if (live[*id]) CUT_ARENA_PUSH(&at->program->arena, join->brought, *id);
        live[*id] = false;
    }
    bool *needed = copy_of(at->program, NULL);
    CUT_EACH(id, join->brought) needed[cut_join_source(join, *id)] = true;
    read_side(at, step->side, needed);
    set_if_any(live, join->marker, false);
    set_if_any(live, join->at, true);
    live[step->key] = true;
}

static void prune_reduction(const pruner *at, cut_step *step, bool *live) {
    const cut_reduction *reduction = &step->reduction;
    CUT_EACH(output, reduction->outputs) live[output->id] = false;
    CUT_EACH(measure, reduction->measures) live[measure->aggregate->id] = false;
    bool *needed = copy_of(at->program, NULL);
    CUT_EACH(argument, reduction->arguments) cut_expression_mark_inputs(*argument, needed);
    set_if_any(needed, reduction->date, true);
    const cut_trace *trace = at->program->trace;
    CUT_EACH(measure, reduction->measures) {
        if (trace && measure->aggregate->id < trace->first_place)
            set_all(needed, &trace->kept[measure->aggregate->id], true);
    }
    read_side(at, step->side, needed);
    live[step->key] = true;
}

static void prune_annotations(const cut_computed_list *annotations, bool *live) {
    for (size_t i = annotations->count; i-- > 0;) {
        live[annotations->items[i].id] = false;
        cut_expression_mark_inputs(annotations->items[i].expression, live);
    }
}

static void prune_hiding(const cut_plan *plan, const cut_step *step, bool *live) {
    const cut_hiding *hiding = &step->hiding;
    live[step->node->revealed_at] = false;
    live[step->node->key.id] = true; /* For a failure to name. */
    CUT_EACH(filter, hiding->filters) cut_expression_mark_inputs(*filter, live);
    CUT_EACH(annotation, hiding->annotations) {
        live[annotation->id] = true;
        cut_expression_mark_inputs(annotation->expression, live);
    }
    CUT_EACH(id, hiding->fields) live[*id] = live[plan->columns.items[*id].known_at] = true;
    set_if_any(live, hiding->at, true);
    if (hiding->filters.count > 0) set_if_any(live, hiding->marker, true);
}

static void prune_post_join(const pruner *at, const cut_step *step, bool *live) {
    const cut_post_join *post_join = &step->post_join;
    live[cut_post_join_key(step)] = true; /* For a failure to name. */
    if (post_join->verdict == CUT_MARK_UNKNOWN) live[at->program->known] = false;
    CUT_EACH(filter, post_join->filters) cut_expression_mark_inputs(*filter, live);
    prune_annotations(&post_join->annotations, live);
    set_all(live, &post_join->markers, true);
}

static void prune_events(const cut_program *program, const cut_node *node, bool *live) {
    live[program->is_present] = false;
    live[node->key.id] = live[node->date_key] = live[CUT_COLUMN_CHANGE] = true;
    live[CUT_COLUMN_GONE] = !node->above;
    if (program->slice || program->spine) set_all(live, &node->entity.parts, true);
    if (program->orders_ties) live[CUT_COLUMN_STREAM] = live[CUT_COLUMN_POSITION] = true;
}

/* A request that is evaluated by itself needs all of its row, and what is passed through. */
static void prune_requests(const cut_program *program, const cut_step *step, bool *live) {
    const cut_batch *given = &program->spine->layout.shape;
    for (size_t i = 0; i < given->width; i++) live[given->columns[i].id] = true;
    set_if_any(live, step->join.marker, true);
}

/* Turns what is live after a step into what is live before it. */
static void prune_step(const pruner *at, cut_step *step, bool *live) {
    switch (step->kind) {
    case CUT_STEP_ADD_KEY:
    case CUT_STEP_ADD_PARTS:
        live[step->composite->id] = step->kind == CUT_STEP_ADD_PARTS;
        set_all(live, &step->composite->parts, step->kind == CUT_STEP_ADD_KEY);
        break;
    case CUT_STEP_EXPLODE:
    case CUT_STEP_GATHER: break;
    case CUT_STEP_GROUP_CUTS: live[step->key] = true; break;
    case CUT_STEP_SAME_KEY: live[step->node->key.id] = live[step->node->above_key.id] = true; break;
    case CUT_STEP_EVENTS: prune_events(at->program, step->node, live); break;
    case CUT_STEP_REQUESTS: prune_requests(at->program, step, live); break;
    case CUT_STEP_DATE:
        live[step->node->date_key] = false;
        live[step->node->date_in_lookup] = true;
        break;
    case CUT_STEP_HIDE: prune_hiding(at->program->plan, step, live); break;
    case CUT_STEP_COMPUTE: prune_annotations(&step->node->key_annotations, live); break;
    case CUT_STEP_JOIN: prune_join(at, step, live); break;
    case CUT_STEP_REDUCE: prune_reduction(at, step, live); break;
    case CUT_STEP_FROM_REDUCED:
        CUT_EACH(output, step->reduction.outputs) live[output->id] = false;
        live[step->key] = true;
        break;
    case CUT_STEP_TO_REDUCED:
        set_all(live, &at->program->outputs, true);
        live[step->previous->key] = true;
        break;
    case CUT_STEP_POST_JOIN: prune_post_join(at, step, live); break;
    case CUT_STEP_TO_SCRATCH:
        cut_program_set_shape(at->program, step->scratch);
        memcpy(live, step->scratch->live, at->program->types.count);
        live[step->scratch->layout.key] = true;
        break;
    case CUT_STEP_TO_OUTPUT: set_all(live, &at->program->outputs, true); break;
    }
    /* Whoever reads the cut makes it, from the position. */
    live[CUT_COLUMN_CUT] = false;
}

static void prune_stage(cut_program *program, cut_stage_plan *stage) {
    pruner at = {program, stage->is_local ? stage->last->scratch->last_reader : stage};
    bool *live = copy_of(program, NULL);
    for (cut_step *step = stage->last; step; step = step->previous) {
        live[program->from] = live[program->to] = true;
        live[program->turn] = cut_rows_carry_turns(program);
        live[program->cut_list] = !program->axis.cuts;
        step->live = copy_of(program, live);
        prune_step(&at, step, live);
    }
    if (!stage->side) return;
    live[program->cut_list] = !program->axis.cuts;
    stage->live = copy_of(program, live);
    live[program->from] = live[program->to] = live[program->turn] = live[stage->key] = false;
    /* Rows have no ties to tell apart until their first expansion. */
    const cut_scratch *scratch = stage->side->scratch;
    live[program->tie] &= scratch && scratch->has_ties && stage->origin == CUT_ORIGIN_ROWS;
    live[program->cut_list] = scratch && scratch->form == CUT_INTERVALS && !program->axis.cuts;
    read_side(&at, stage->side, live);
}

void cut_program_prune(cut_program *program) {
    for (size_t i = program->stages.count; i-- > 0;) prune_stage(program, program->stages.items[i]);
}
